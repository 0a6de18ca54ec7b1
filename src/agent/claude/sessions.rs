//! Claude Code's stored sessions, and its own interface to them.

use std::path::{Path, PathBuf};

use tokio::process::Command;
use uuid::Uuid;

use super::launch;
use crate::machine::Anchor;

pub struct Sessions {
    /// Holds a folder of transcripts for each working directory.
    projects: PathBuf,
}

impl Sessions {
    pub fn find(env: &dyn Fn(&str) -> Option<String>) -> Self {
        let home = || env("HOME").unwrap_or_default() + "/.claude";
        Self {
            projects: Path::new(&env("CLAUDE_CONFIG_DIR").unwrap_or_else(home)).join("projects"),
        }
    }

    /// The end of the latest conversation that was held in `dir`.
    pub fn latest(&self, dir: &Path) -> Option<Anchor> {
        let dashed = |unit| {
            u8::try_from(unit)
                .ok()
                .filter(u8::is_ascii_alphanumeric)
                .map_or('-', char::from)
        };
        let name: String = dir.to_string_lossy().encode_utf16().map(dashed).collect();
        let transcripts = self
            .projects
            .join(name)
            .read_dir()
            .ok()?
            .flatten()
            .filter_map(|entry| {
                let session = entry
                    .file_name()
                    .to_str()?
                    .strip_suffix(".jsonl")?
                    .to_owned();
                Uuid::try_parse(&session).ok()?;
                Some((entry.metadata().ok()?.modified().ok()?, session))
            });
        transcripts.max().map(|(_, session)| Anchor {
            session,
            message: None,
        })
    }

    pub fn has(&self, session: &str) -> bool {
        let mut folders = self.projects.read_dir().into_iter().flatten().flatten();
        folders.any(|folder| folder.path().join(format!("{session}.jsonl")).is_file())
    }
}

/// Opens a branch of the conversation for a person. Also returns where that branch will end.
pub fn interactive(program: &Path, from: &Anchor) -> (Command, Anchor) {
    let session = Uuid::new_v4().to_string();
    let mut command = launch::command(program);
    command.args([
        "--resume",
        &from.session,
        "--fork-session",
        "--session-id",
        &session,
    ]);
    if let Some(message) = &from.message {
        command.args([launch::RESUME_AT, message]);
    }
    (
        command,
        Anchor {
            session,
            message: None,
        },
    )
}
