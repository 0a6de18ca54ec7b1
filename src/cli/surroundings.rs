//! Where a command was given: its folder, its project and their settings.

use std::path::{Path, PathBuf};

use super::error::{Error, Result};
use super::terminal;
use crate::config::{Config, Flags};
use crate::journal::{Project, RunFolder};
use crate::machine::{AgentState, MAIN, Run};
use crate::workflow::{self, Located};

pub struct Surroundings {
    pub dir: PathBuf,
    pub project: Project,
}

impl Surroundings {
    pub fn find() -> Result<Self> {
        let dir = std::env::current_dir()
            .map_err(|error| Error::failed(format!("the current folder: {error}")))?;
        Ok(Self {
            project: Project::around(&dir),
            dir,
        })
    }

    /// As if the command had been given in the project's root.
    pub fn at_root(project: &Project) -> Self {
        Self {
            dir: project.root.clone(),
            project: project.clone(),
        }
    }

    pub fn config(&self, flags: Flags) -> Result<Config> {
        let config = Config::load(&self.project, &environment, &flags)?;
        config
            .warnings
            .iter()
            .for_each(|warning| terminal::say(&terminal::warning(warning)));
        Ok(config)
    }

    /// For a helper of some other command, which has given the warnings or will.
    pub fn config_without_warnings(&self) -> Result<Config> {
        Ok(Config::load(&self.project, &environment, &Flags::new())?)
    }

    pub fn locate(&self, given: &str) -> Result<Located> {
        workflow::locate(given, &self.dir, &self.project.root).map_err(Error::usage)
    }

    /// A path as the user would type it here.
    pub fn shorten(&self, path: &Path) -> String {
        let inside = path.strip_prefix(&self.dir).ok();
        let inside = inside.filter(|rest| *rest != "");
        inside.unwrap_or(path).display().to_string()
    }

    /// The runs that are not over, newest first. One that cannot be read is passed over.
    pub fn unfinished(&self) -> Result<Vec<(RunFolder, Run)>> {
        let folders = self.project.unfinished_runs()?.into_iter();
        let mut runs: Vec<_> = folders
            .filter_map(|folder| Some((folder.replay().ok()?, folder)))
            .collect();
        runs.retain(|(run, _)| !run.is_over());
        runs.sort_by_key(|(run, _)| std::cmp::Reverse(run.started_at));
        Ok(runs
            .into_iter()
            .map(|(run, folder)| (folder, run))
            .collect())
    }

    /// The run that was named, or else the one that was last written to.
    pub fn named_or_latest(&self, id: Option<&str>) -> Result<RunFolder> {
        if let Some(id) = id {
            return Ok(self.project.find(id)?);
        }
        let written = |folder: &RunFolder| {
            folder
                .journal()
                .metadata()
                .and_then(|file| file.modified())
                .ok()
        };
        let latest = self.project.all_runs()?.into_iter().max_by_key(written);
        latest.ok_or_else(|| {
            Error::failed(format!(
                "there are no runs in {} yet",
                self.project.root.display()
            ))
        })
    }
}

pub fn environment(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// The agent that `--agent` names, which must not have ended.
pub fn living_agent<'a>(run: &'a Run, id: Option<&str>) -> Result<&'a AgentState> {
    let id = id.unwrap_or(MAIN);
    let living = || {
        run.agents()
            .iter()
            .filter(|agent| !agent.has_ended() && !run.is_over())
    };
    living().find(|agent| agent.id == id).ok_or_else(|| {
        let others: Vec<&str> = living().map(|agent| agent.id.as_str()).take(20).collect();
        Error::failed(match others.as_slice() {
            [] => format!("run {} is over", run.id()),
            others => format!(
                "`{id}` is not at work in run {}; name one with --agent: {}",
                run.id(),
                others.join(", ")
            ),
        })
    })
}
