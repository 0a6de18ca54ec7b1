//! How other processes speak to a run: they leave a letter, and the run's driver journals it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use chrono::Utc;

use super::attachments::{self, Upload};
use crate::journal::RunFolder;
use crate::machine::Letter;
use crate::sys::fs::{self, At};

/// A letter's place in the inbox, which it keeps until what it says is in the journal.
pub struct Ticket {
    /// Sorts by the time of posting.
    pub name: String,
    path: PathBuf,
}

impl Ticket {
    pub fn new(folder: &RunFolder, name: String) -> Self {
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

    /// Where the files that came with the letter wait, until it is known to have won.
    fn parcel(&self) -> PathBuf {
        self.path.with_extension("files")
    }

    /// Copies the files that came with the letter into `folder`, and says whether there were any.
    pub fn deliver(&self, folder: &Path) -> io::Result<bool> {
        let Some(files) = fs::optional(self.parcel().read_dir().at(&self.parcel()))? else {
            return Ok(false);
        };
        fs::private_folder(folder)?;
        for file in files {
            let file = file?;
            attachments::copy(&file.path(), &folder.join(file.file_name()))?;
        }
        Ok(true)
    }

    #[cfg(feature = "temporal")]
    pub fn uploads(&self) -> io::Result<Vec<Upload>> {
        let read = |file: io::Result<std::fs::DirEntry>| {
            let file = file?;
            let name = file.file_name().to_string_lossy().into_owned();
            Ok(Upload {
                name,
                bytes: std::fs::read(file.path())?,
            })
        };
        self.parcel()
            .read_dir()
            .into_iter()
            .flatten()
            .map(read)
            .collect()
    }

    pub fn discard(&self) -> io::Result<()> {
        fs::remove(&self.path)?;
        fs::optional(std::fs::remove_dir_all(self.parcel()).at(&self.parcel())).map(drop)
    }

    /// Takes a letter that cannot be read out of the queue, without destroying it.
    pub fn set_aside(&self) -> io::Result<()> {
        std::fs::rename(&self.path, self.path.with_extension("unread")).at(&self.path)
    }
}

pub fn post(folder: &RunFolder, letter: &Letter) -> io::Result<Ticket> {
    post_with(folder, letter, &[])
}

/// The uploads must have passed [`attachments::check`].
pub fn post_with(folder: &RunFolder, letter: &Letter, uploads: &[Upload]) -> io::Result<Ticket> {
    // A server posts from several threads.
    static POSTED: AtomicU64 = AtomicU64::new(0);
    let name = format!(
        "{}-{}-{}",
        Utc::now().format("%Y%m%dT%H%M%S%9f"),
        std::process::id(),
        POSTED.fetch_add(1, Ordering::Relaxed)
    );
    post_as(folder, name, letter, uploads)
}

/// For a letter that already has its ticket's name.
pub fn post_as(
    folder: &RunFolder,
    name: String,
    letter: &Letter,
    uploads: &[Upload],
) -> io::Result<Ticket> {
    fs::private_folder(&folder.inbox())?;
    fs::sync_folder(&folder.path)?;
    let ticket = Ticket::new(folder, name);
    for upload in uploads {
        fs::private_folder(&ticket.parcel())?;
        fs::create(&ticket.parcel().join(&upload.name), &upload.bytes)?;
    }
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
