//! Where a feature's files lie, and the one way in which its status changes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::PathBuf;

use super::{Entry, Stage, StatusFile, ledger, request};
use crate::journal::Project;
use crate::sys::fs::{self, At};
use crate::sys::{staging, text};

const BUILT: &str = "built.json";
const FOLDER: &str = "docs/features";

#[derive(Clone, Debug)]
pub struct Feature {
    pub project: Project,
    pub id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Artifact {
    Status,
    Request,
    Spec,
    SpecReview,
    Plan,
    PlanReview,
    CodeReview,
}

impl Artifact {
    pub const ALL: [Self; 7] = [
        Self::Status,
        Self::Request,
        Self::Spec,
        Self::SpecReview,
        Self::Plan,
        Self::PlanReview,
        Self::CodeReview,
    ];

    /// What stands between the id and `.md`.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Status => "status",
            Self::Request => "request",
            Self::Spec => "spec",
            Self::SpecReview => "spec.review",
            Self::Plan => "plan",
            Self::PlanReview => "plan.review",
            Self::CodeReview => "code.review",
        }
    }
}

impl Feature {
    pub fn new(project: &Project, id: &str) -> io::Result<Self> {
        let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        if id.is_empty() || id.len() > 80 || !id.chars().all(plain) {
            return Err(io::Error::other(format!(
                "`{id}` is not a feature id: use up to 80 of a-z, 0-9 and `-`"
            )));
        }
        Ok(Self {
            project: project.clone(),
            id: id.to_owned(),
        })
    }

    /// Those that have a status file, by id.
    pub fn all(project: &Project) -> io::Result<Vec<Self>> {
        let folder = project.root.join(FOLDER);
        let entries = fs::optional(folder.read_dir().at(&folder))?
            .into_iter()
            .flatten()
            .flatten();
        let ids = entries.filter_map(|entry| {
            Some(
                entry
                    .file_name()
                    .to_str()?
                    .strip_suffix(".status.md")?
                    .to_owned(),
            )
        });
        let mut features: Vec<Self> = ids
            .map(|id| Self {
                project: project.clone(),
                id,
            })
            .collect();
        features.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(features)
    }

    /// The folders that hold the files of a project's features.
    pub fn folders(project: &Project) -> Vec<PathBuf> {
        [FOLDER, super::ledger::FOLDER]
            .map(|folder| project.root.join(folder))
            .into()
    }

    /// The id in Title Case.
    pub fn default_name(&self) -> String {
        let title = |word: &str| {
            word.chars()
                .take(1)
                .flat_map(char::to_uppercase)
                .chain(word.chars().skip(1))
                .collect::<String>()
        };
        self.id
            .split('-')
            .filter(|word| !word.is_empty())
            .map(title)
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// From the project's root.
    pub fn relative(&self, artifact: Artifact) -> String {
        format!("{FOLDER}/{}.{}.md", self.id, artifact.suffix())
    }

    pub fn path(&self, artifact: Artifact) -> PathBuf {
        self.project.root.join(self.relative(artifact))
    }

    /// The pipeline's own writing, which no code review sees, as git's globs.
    pub fn paperwork() -> [String; 2] {
        [format!("{FOLDER}/**"), "specs/*/feature.yaml".into()]
    }

    /// A file in the folder where this machine keeps what it knows of the feature.
    pub fn local(&self, name: &str) -> io::Result<PathBuf> {
        self.project.prepare()?;
        let folder = self.project.home().join("features").join(&self.id);
        fs::private_folder(&folder).map(|()| folder.join(name))
    }

    /// The git reference to the working tree as it was when the build began.
    pub fn baseline(&self) -> String {
        format!("refs/runner/features/{}", self.id)
    }

    /// The paths that BUILDER has changed, from the repository's root, and whether it left each there.
    pub fn built_files(&self) -> io::Result<BTreeMap<String, bool>> {
        let path = self.local(BUILT)?;
        let stored = fs::optional(text::read(&path))?.map(|json| serde_json::from_str(&json));
        stored
            .unwrap_or(Ok(BTreeMap::new()))
            .map_err(io::Error::from)
            .at(&path)
    }

    pub fn note_built(&self, paths: impl Iterator<Item = (String, bool)>) -> io::Result<()> {
        let mut built = self.built_files()?;
        built.extend(paths);
        fs::replace(&self.local(BUILT)?, serde_json::to_vec(&built)?)
    }

    /// Makes updates of its files take turns, for as long as the result is held.
    pub fn hold(&self) -> io::Result<File> {
        let held = fs::lock(&self.local("files.lock")?)?;
        // The last holder may have been killed in a write that nobody will repeat.
        for file in [self.path(Artifact::Status), ledger::path(self)] {
            staging::remove_abandoned(fs::parent(&file));
        }
        Ok(held)
    }

    pub fn status(&self) -> io::Result<StatusFile> {
        fs::optional(StatusFile::read(&self.path(Artifact::Status)))?.ok_or_else(|| {
            let id = &self.id;
            io::Error::new(
                io::ErrorKind::NotFound,
                format!("there is no feature `{id}`; `runner feature new {id}` creates it"),
            )
        })
    }

    /// Writes the request, unless one is there already, and then the status file.
    pub fn create(&self, name: &str, request: Option<&str>) -> io::Result<()> {
        let _held = self.hold()?;
        let (status_file, request_file) =
            (self.path(Artifact::Status), self.path(Artifact::Request));
        let taken = |path: &PathBuf| {
            io::Error::other(format!(
                "{} already exists, and is left as it is",
                path.display()
            ))
        };
        if status_file.exists() {
            return Err(taken(&status_file));
        }
        fs::create_parent(&status_file)?;
        match request {
            Some(_) if request_file.exists() => return Err(taken(&request_file)),
            None if request_file.exists() => {}
            Some(text) => fs::create(&request_file, text)?,
            None => fs::create(&request_file, request::skeleton(name))?,
        }
        fs::create(&status_file, StatusFile::text_of_new(&self.id, name))?;
        self.update_ledger()
    }

    /// Adds a line to the history, with the status that it brings, in one write.
    pub fn record(&self, entry: &Entry, stage: Option<Stage>) -> io::Result<()> {
        let _held = self.hold()?;
        self.status()?.add(entry, stage)?;
        self.update_ledger()
    }

    /// Does the second half of a [`Feature::record`] that may have been cut short.
    pub fn finish_recording(&self) -> io::Result<()> {
        let _held = self.hold()?;
        self.update_ledger()
    }

    /// A broken ledger interrupts no work under way: the next command reports it as it starts.
    fn update_ledger(&self) -> io::Result<()> {
        match ledger::follow_while_held(self) {
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Ok(()),
            result => result.map(drop),
        }
    }
}
