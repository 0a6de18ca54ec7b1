//! Snapshots and worktrees. Nothing here touches the user's index, HEAD or stash.

mod changes;

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use changes::Changes;

use super::fs::{self, At};

/// One working tree.
#[derive(Clone, Debug)]
pub struct Repository {
    pub root: PathBuf,
}

/// What a snapshot neither records nor restores, as pathspecs.
const NEVER: [&str; 3] = [
    ":(exclude,glob)**/.runner/**",
    ":(exclude,glob)**/HUMAN_PROMPT*.md",
    ":(exclude,glob)**/.runner-*.tmp",
];

impl Repository {
    pub fn around(dir: &Path) -> Option<Self> {
        let root = dir
            .ancestors()
            .find(|folder| folder.join(".git").exists())?;
        Some(Self {
            root: root.to_owned(),
        })
    }

    /// Records every file that git does not ignore as a tree, which `reference` keeps from `gc`.
    pub fn snapshot(&self, reference: &str) -> io::Result<String> {
        let index = self.index_of_working_tree()?;
        let tree = output(self.with_index(&index).arg("write-tree"))?;
        self.git(["update-ref", reference, &tree])?;
        Ok(tree)
    }

    /// Makes the working tree that of `tree`, but for ignored files and the `spared` paths.
    pub fn restore(&self, tree: &str, spared: &[PathBuf]) -> io::Result<()> {
        let index = self.index_of_working_tree()?;
        let spared = spared
            .iter()
            .filter_map(|path| path.strip_prefix(&self.root).ok());
        let spared = spared.map(|path| format!(":(exclude,literal){}", path.display()));
        let paths: Vec<String> = NEVER.into_iter().map(str::to_owned).chain(spared).collect();
        // With nothing on either side to match, `restore` would fail.
        let differences = output(
            self.with_index(&index)
                .args(["diff-index", "--cached", "--name-only", tree, "--", "."])
                .args(&paths),
        )?;
        if !differences.is_empty() {
            output(
                self.with_index(&index)
                    .args(["restore", "--worktree", "--source", tree, "--", "."])
                    .args(&paths),
            )?;
        }
        Ok(())
    }

    /// Deletes the references whose names start with `prefix/`.
    pub fn forget(&self, prefix: &str) -> io::Result<()> {
        let references = self.git(["for-each-ref", "--format=%(refname)", prefix])?;
        references
            .lines()
            .try_for_each(|reference| self.git(["update-ref", "-d", reference]).map(drop))
    }

    /// Checks `branch` out at `path`, creating it from HEAD if it is new.
    pub fn add_worktree(&self, path: &Path, branch: &str) -> io::Result<()> {
        let reference = format!("refs/heads/{branch}");
        if branch.starts_with('-') || self.git(["check-ref-format", &reference]).is_err() {
            return Err(io::Error::other(format!(
                "`{branch}` is not a valid branch name"
            )));
        }
        if self.git(["rev-parse", "--verify", "HEAD"]).is_err() {
            return Err(io::Error::other(
                "a worktree needs a first commit to start from",
            ));
        }
        let mut add = self.command();
        add.args(["worktree", "add", "--quiet"]);
        match self.git(["rev-parse", "--verify", &reference]) {
            Ok(_) => add.arg(path).arg(branch),
            Err(_) => add.args(["-b", branch]).arg(path),
        };
        output(&mut add).map(drop)
    }

    /// Removes the worktree if all its work is committed, and merged into this one's HEAD.
    pub fn remove_merged_worktree(&self, path: &Path) -> io::Result<()> {
        let worktree = Self {
            root: path.to_owned(),
        };
        if !worktree
            .git(["status", "--porcelain", "--untracked-files=all"])?
            .is_empty()
        {
            return Err(io::Error::other("it has uncommitted work"));
        }
        let head = worktree.git(["rev-parse", "HEAD"])?;
        let merged = self.git(["merge-base", "--is-ancestor", &head, "HEAD"]);
        merged.map_err(|_| io::Error::other("its branch is not merged"))?;
        output(self.command().args(["worktree", "remove"]).arg(path)).map(drop)
    }

    /// A scratch index that holds the working tree as it is now.
    fn index_of_working_tree(&self) -> io::Result<tempfile::TempDir> {
        let scratch = tempfile::tempdir()?;
        let (real, copy) = (
            self.root
                .join(self.git(["rev-parse", "--git-path", "index"])?),
            scratch.path().join("index"),
        );
        // The real index spares git hashing every file, and knows which ignored files are tracked.
        if let Some(modified) = fs::optional(real.metadata().and_then(|file| file.modified()))? {
            std::fs::copy(&real, &copy).at(&real)?;
            // Git trusts an entry only if it is older than its index.
            File::options()
                .write(true)
                .open(&copy)?
                .set_modified(modified)?;
        }
        let mut add = self.with_index(&scratch);
        let added = add
            .args(["add", "--all", "--ignore-errors", "--", "."])
            .args(NEVER)
            .output()?;
        // 1 is a path that it had to pass over, such as a nested repository with no commit.
        match added.status.code() {
            Some(0 | 1) => Ok(scratch),
            _ => Err(complaint(&added.stderr)),
        }
    }

    fn with_index(&self, scratch: &tempfile::TempDir) -> Command {
        let mut command = self.command();
        command.env("GIT_INDEX_FILE", scratch.path().join("index"));
        // Files come back byte for byte, and nothing of the scratch index lands in `.git`.
        for setting in [
            "core.autocrlf=false",
            "core.safecrlf=false",
            "core.splitIndex=false",
            "core.hooksPath=/dev/null",
        ] {
            command.args(["-c", setting]);
        }
        command
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        // Set when the runner is started by a git hook.
        command
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_INDEX_FILE");
        command
            .env("GIT_OPTIONAL_LOCKS", "0")
            .current_dir(&self.root)
            .stdin(Stdio::null());
        command
    }

    pub fn git(
        &self,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> io::Result<String> {
        output(self.command().args(arguments))
    }
}

fn output(command: &mut Command) -> io::Result<String> {
    let done = command.output().at(Path::new("git"))?;
    match done.status.success() {
        true => Ok(String::from_utf8_lossy(&done.stdout)
            .trim_end_matches('\n')
            .to_owned()),
        false => Err(complaint(&done.stderr)),
    }
}

fn complaint(stderr: &[u8]) -> io::Error {
    io::Error::other(format!("git: {}", String::from_utf8_lossy(stderr).trim()))
}
