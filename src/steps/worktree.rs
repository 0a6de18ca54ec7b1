//! The git worktrees that `<fork worktree="…">` gives to workers.

use std::io;
use std::path::{Path, PathBuf};

use crate::journal::RunFolder;
use crate::sys::fs;
use crate::sys::git::Repository;

/// The counterpart of `dir` in the run's worktree for `branch`, which is made if need be.
pub fn enter(folder: &RunFolder, dir: &Path, branch: &str) -> io::Result<PathBuf> {
    let repository =
        Repository::around(dir).ok_or_else(|| io::Error::other("this is not a git repository"))?;
    let path = folder
        .worktrees()
        .join(RunFolder::file_name(&branch.replace('/', "+")));
    if !path.join(".git").exists() {
        fs::private_folder(&folder.worktrees())?;
        repository.add_worktree(&path, branch)?;
    }
    let inside = path.join(dir.strip_prefix(&repository.root).unwrap_or(Path::new("")));
    Ok(fs::resolve(if inside.is_dir() { &inside } else { &path }))
}

/// Removes the worktrees that hold no work of their own, and says why each of the others stays.
pub fn tidy(folder: &RunFolder, dir: &Path) -> Vec<String> {
    let Some(repository) = Repository::around(dir) else {
        return Vec::new();
    };
    let paths = folder
        .worktrees()
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let kept = paths.filter_map(|path| {
        let why = repository.remove_merged_worktree(&path).err()?;
        Some(format!("the worktree {} stays: {why}", path.display()))
    });
    let kept = kept.collect();
    let _ = std::fs::remove_dir(folder.worktrees());
    kept
}
