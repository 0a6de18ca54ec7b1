//! Where a team's files lie.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::journal::Project;
use crate::sys::fs::{self, At};

const HOME: &str = ".workflow-adapter";

#[derive(Clone, Debug)]
pub struct Team {
    pub project: Project,
}

/// The folder of one feature that the team works on.
#[derive(Clone, Debug)]
pub struct TeamFeature {
    pub team: Team,
    pub name: String,
    pub folder: PathBuf,
}

impl Team {
    /// The nearest folder that has a team installed, or else the project around `dir`.
    pub fn around(dir: &Path) -> Self {
        let root = dir.ancestors().find(|folder| folder.join(HOME).is_dir());
        Self {
            project: root.map_or_else(
                || Project::around(dir),
                |root| Project {
                    root: root.to_owned(),
                },
            ),
        }
    }

    pub fn home(&self) -> PathBuf {
        self.project.root.join(HOME)
    }

    pub fn principles(&self) -> PathBuf {
        self.home().join("doc/principle.md")
    }

    pub fn check_name(name: &str) -> io::Result<()> {
        let plain =
            |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || ['_', '-'].contains(&c);
        match !name.is_empty() && name.len() <= 80 && name.chars().all(plain) {
            true => Ok(()),
            false => Err(io::Error::other(format!(
                "`{name}` is not a name: use up to 80 of a-z, 0-9, `_` and `-`"
            ))),
        }
    }

    /// Sorted.
    pub fn feature_names(&self) -> io::Result<Vec<String>> {
        names_in(&self.home().join("doc"), "feature_", "")
    }

    /// It need not exist yet.
    pub fn new_feature(&self, name: &str) -> io::Result<TeamFeature> {
        Self::check_name(name)?;
        Ok(TeamFeature {
            team: self.clone(),
            name: name.to_owned(),
            folder: self.home().join(format!("doc/feature_{name}")),
        })
    }

    /// The feature of that name, or without a name the only one.
    pub fn feature(&self, name: Option<&str>) -> io::Result<TeamFeature> {
        self.members()?;
        let known = self.feature_names()?;
        let why = match (name, known.as_slice()) {
            (Some(name), _) if known.iter().any(|known| known == name) => {
                return self.new_feature(name);
            }
            (None, [only]) => return self.new_feature(only),
            (_, []) => format!(
                "there is no feature yet; run `runner team feature {}` first",
                name.unwrap_or("NAME")
            ),
            (Some(name), _) => format!(
                "there is no feature `{name}`; run `runner team feature {name}` first, or pick one of: {}",
                known.join(", ")
            ),
            (None, _) => format!("name a feature: {}", known.join(", ")),
        };
        Err(io::Error::other(why))
    }

    /// Makes changes to the team's files take turns, for as long as the result is held.
    pub fn hold(&self) -> io::Result<File> {
        self.project.prepare()?;
        fs::lock(&self.project.home().join("team.lock"))
    }
}

/// What stands between `prefix` and `suffix` in the names of a folder's entries, sorted.
pub(super) fn names_in(folder: &Path, prefix: &str, suffix: &str) -> io::Result<Vec<String>> {
    let entries = fs::optional(folder.read_dir().at(folder))?
        .into_iter()
        .flatten()
        .flatten();
    let middle = |name: &str| Some(name.strip_prefix(prefix)?.strip_suffix(suffix)?.to_owned());
    let mut names: Vec<String> = entries
        .filter_map(|entry| middle(entry.file_name().to_str()?))
        .collect();
    names.sort();
    Ok(names)
}
