//! How other processes speak to a run: they leave a letter, and the run's driver journals it.

use std::io;
use std::path::PathBuf;

use chrono::Utc;
use serde::{Deserialize, Serialize};

use crate::journal::RunFolder;
use crate::machine::{Anchor, Answer, Channel};
use crate::sys::fs::{self, At};

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Letter {
    Answer {
        gate: String,
        answer: Answer,
        channel: Channel,
    },
    Cancel,
    Say {
        agent: String,
        text: String,
    },
    /// The user carried the conversation on `from` there.
    Attach {
        agent: String,
        from: Anchor,
        anchor: Anchor,
    },
    Retry {
        agent: String,
    },
}

/// A letter's place in the inbox, which it keeps until what it says is in the journal.
pub struct Ticket {
    /// Sorts by the time of posting.
    pub name: String,
    path: PathBuf,
}

impl Ticket {
    fn new(folder: &RunFolder, name: String) -> Self {
        Self {
            path: folder.inbox().join(format!("{name}.json")),
            name,
        }
    }

    pub fn is_pending(&self) -> bool {
        self.path.exists()
    }

    pub fn read(&self) -> io::Result<Letter> {
        let letter = serde_json::from_slice(&std::fs::read(&self.path).at(&self.path)?);
        letter.map_err(io::Error::from).at(&self.path)
    }

    pub fn discard(&self) -> io::Result<()> {
        fs::remove(&self.path)
    }

    /// Takes a letter that cannot be read out of the queue, without destroying it.
    pub fn set_aside(&self) -> io::Result<()> {
        std::fs::rename(&self.path, self.path.with_extension("unread")).at(&self.path)
    }
}

pub fn post(folder: &RunFolder, letter: &Letter) -> io::Result<Ticket> {
    fs::private_folder(&folder.inbox())?;
    fs::sync_folder(&folder.path)?;
    let name = format!(
        "{}-{}",
        Utc::now().format("%Y%m%dT%H%M%S%9f"),
        std::process::id()
    );
    let ticket = Ticket::new(folder, name);
    fs::create(&ticket.path, serde_json::to_vec(letter)?)?;
    folder.ring();
    Ok(ticket)
}

/// Oldest first.
pub fn pending(folder: &RunFolder) -> io::Result<Vec<Ticket>> {
    let entries = fs::optional(folder.inbox().read_dir().at(&folder.inbox()))?;
    let mut names: Vec<String> = (entries.into_iter().flatten().flatten())
        .filter_map(|entry| {
            Some(
                entry
                    .file_name()
                    .to_str()?
                    .strip_suffix(".json")?
                    .to_owned(),
            )
        })
        .collect();
    names.sort();
    Ok(names
        .into_iter()
        .map(|name| Ticket::new(folder, name))
        .collect())
}
