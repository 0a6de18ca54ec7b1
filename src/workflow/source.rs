//! Where a workflow's files come from, and how a bare name finds its state.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};

use super::{Problem, State};
use crate::sys::fs::{self, At};
use crate::sys::text;

static BUNDLED: Dir = include_dir!("$CARGO_MANIFEST_DIR/states");

/// The address of a workflow, within which state names mean something.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Folder(PathBuf),
    Bundled(String),
}

impl Scope {
    pub fn bundled_names() -> impl Iterator<Item = &'static str> {
        BUNDLED.dirs().filter_map(|dir| dir.path().to_str())
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Folder(path) => Some(path),
            Self::Bundled(_) => None,
        }
    }

    /// The workflow's short name, such as `feat`.
    pub fn name(&self) -> Cow<'_, str> {
        match self {
            Self::Folder(path) => path.file_name().unwrap_or_default().to_string_lossy(),
            Self::Bundled(name) => name.into(),
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path) => path.display().fmt(f),
            Self::Bundled(name) => name.fmt(f),
        }
    }
}

pub struct Workflow {
    scope: Scope,
    files: Files,
}

enum Files {
    /// Read at each use, so that a state can be fixed while its run waits.
    Disk(PathBuf),
    Memory(BTreeMap<String, Cow<'static, [u8]>>),
}

impl Workflow {
    pub fn open(scope: &Scope) -> Result<Self, Problem> {
        let gone = || Problem::error("no-workflow", scope, "there is no such workflow");
        let files = match scope {
            Scope::Folder(path) if path.is_dir() => Files::Disk(path.clone()),
            Scope::Folder(_) => return Err(gone()),
            Scope::Bundled(name) => {
                let mut files = BTreeMap::new();
                collect(BUNDLED.get_dir(name).ok_or_else(gone)?, name, &mut files);
                Files::Memory(files)
            }
        };
        let scope = scope.clone();
        Ok(Self { scope, files })
    }

    /// The file names of its states, sorted.
    pub fn state_names(&self) -> Vec<String> {
        let mut names: Vec<String> = match &self.files {
            Files::Disk(folder) => (folder.read_dir().into_iter().flatten().flatten())
                .filter_map(|entry| entry.file_name().into_string().ok())
                .collect(),
            Files::Memory(files) => files.keys().cloned().collect(),
        };
        names.retain(|name| is_state_file(name) && !name.starts_with('.') && self.has(name));
        names.retain(|name| !name.contains('/') && !name.eq_ignore_ascii_case("README.md"));
        names.sort();
        names
    }

    /// The file that a target names.
    pub fn resolve(&self, target: &str) -> Result<String, Problem> {
        let problem = |check, message| Problem::error(check, &self.scope, message);
        if target.contains(['/', '\\']) {
            let message = format!("`{target}` is a path; a target is a bare state name");
            return Err(problem("missing-target", message));
        }
        match self.files_named(target).as_slice() {
            [name] => Ok(name.clone()),
            [] => {
                let names = self.state_names();
                let hint = match text::nearest(stem(target), names.iter().map(|name| stem(name))) {
                    Some(near) if near != stem(target) => format!("did you mean `{near}`?"),
                    _ => format!("the states are: {}", names.join(", ")),
                };
                Err(problem(
                    "missing-target",
                    format!("there is no state `{target}`; {hint}"),
                ))
            }
            both => {
                let both = both.join(" and ");
                let message = format!("`{target}` could be {both}; add the extension");
                Err(problem("ambiguous-state-resolution", message))
            }
        }
    }

    /// The file that a wait state's `until` names.
    pub fn script(&self, name: &str) -> Result<String, Problem> {
        let file = format!("{}.sh", name.strip_suffix(".sh").unwrap_or(name));
        let missing =
            || format!("`until` names a script of the workflow, and there is no `{file}`");
        match self.has(&file) && !file.contains("..") {
            true => Ok(file),
            false => Err(Problem::error("missing-target", &self.scope, missing())),
        }
    }

    /// The state that the workflow starts at when none is named.
    pub fn entry(&self) -> Result<String, Problem> {
        let problem = |check, message| Problem::error(check, &self.scope, message);
        match ["1_START", "START"]
            .map(|name| self.files_named(name))
            .concat()
            .as_slice()
        {
            [name] => Ok(name.clone()),
            [] => Err(problem(
                "no-entry-point",
                "there is no 1_START or START state; add one, or name the first state".into(),
            )),
            several => Err(problem(
                "ambiguous-entry-point",
                format!(
                    "it could start at {}; keep one, or name it",
                    several.join(" or ")
                ),
            )),
        }
    }

    /// Reads the state in the file `name`.
    pub fn state(&self, name: &str) -> Result<State, Problem> {
        State::parse(name, self.label(name), &self.read(name)?)
    }

    /// Reads any file of the workflow as text.
    pub fn text(&self, name: &str) -> Result<String, Problem> {
        text::decode(&self.read(name)?)
            .map_err(|e| Problem::error("unreadable", self.label(name), e))
    }

    /// A folder where its scripts can run and find their siblings: its own, or a copy under `cache`.
    pub fn on_disk(&self, cache: &Path) -> io::Result<PathBuf> {
        let files = match &self.files {
            Files::Disk(folder) => return Ok(folder.clone()),
            Files::Memory(files) => files,
        };
        let folder = cache.join(&text::sha256(self.scope.to_string())[..12]);
        for (name, content) in files {
            let path = folder.join(name);
            if fs::optional(std::fs::read(&path))?.as_deref() != Some(content) {
                fs::private_folder(fs::parent(&path))?;
                fs::replace(&path, content)?;
                // Scripts call their helpers directly, and no source here keeps a run bit.
                let runnable = std::os::unix::fs::PermissionsExt::from_mode(0o700);
                std::fs::set_permissions(&path, runnable).at(&path)?;
            }
        }
        Ok(folder)
    }

    fn label(&self, name: &str) -> String {
        format!("{}/{name}", self.scope)
    }

    fn files_named(&self, target: &str) -> Vec<String> {
        let mut names = if is_state_file(target) {
            vec![target.to_owned()]
        } else {
            vec![format!("{target}.md"), format!("{target}.sh")]
        };
        names.retain(|name| self.has(name));
        names
    }

    fn has(&self, name: &str) -> bool {
        match &self.files {
            Files::Disk(folder) => folder.join(name).is_file(),
            Files::Memory(files) => files.contains_key(name),
        }
    }

    fn read(&self, name: &str) -> Result<Cow<'_, [u8]>, Problem> {
        let bytes = match &self.files {
            Files::Disk(folder) => std::fs::File::open(folder.join(name))
                .and_then(|file| fs::read_within(file, text::LIMIT))
                .map(Cow::Owned),
            Files::Memory(files) => (files.get(name).map(|bytes| Cow::Borrowed(&**bytes)))
                .ok_or_else(|| io::ErrorKind::NotFound.into()),
        };
        bytes.map_err(|error| Problem::error("unreadable", self.label(name), error))
    }
}

fn collect(dir: &'static Dir, root: &str, files: &mut BTreeMap<String, Cow<'static, [u8]>>) {
    for file in dir.files() {
        let name = file.path().strip_prefix(root).unwrap_or(file.path());
        files.insert(name.to_string_lossy().into_owned(), file.contents().into());
    }
    for dir in dir.dirs() {
        collect(dir, root, files);
    }
}

fn is_state_file(name: &str) -> bool {
    name.ends_with(".md") || name.ends_with(".sh")
}

/// A state's name without its extension.
pub fn stem(name: &str) -> &str {
    [".md", ".sh", ".bat", ".ps1"]
        .into_iter()
        .find_map(|extension| name.strip_suffix(extension))
        .unwrap_or(name)
}
