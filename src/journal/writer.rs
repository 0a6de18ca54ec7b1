//! Appends to a journal, and keeps the run that it describes.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use chrono::{SubsecRound, Utc};

use super::line::{self, Stub};
use super::{Lock, Reader, RunFolder};
use crate::machine::{Event, Record, Run};
use crate::sys::fs::{self, At};

/// Records count for the run at once, and for the world only after [`Journal::commit`].
pub struct Journal {
    folder: RunFolder,
    file: File,
    /// Of the committed lines.
    length: u64,
    run: Run,
    seq: u64,
    uncommitted: Vec<Record>,
    _lock: Lock,
}

impl Journal {
    /// Starts a journal with the records of its `past`, if it has one, and then these events.
    pub fn create(
        folder: &RunFolder,
        mut past: Vec<Record>,
        events: impl IntoIterator<Item = Event>,
    ) -> io::Result<Self> {
        folder.project.prepare()?;
        fs::private_folder(&folder.path)?;
        let lock = folder.lock()?;
        if folder.exists() {
            let id = &folder.id;
            let message =
                format!("there is already a run `{id}`; `runner resume {id}` goes on with it");
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, message));
        }
        for event in events {
            past.push(stamp(past.len() as u64 + 1, None, event));
        }
        // Whole or not at all, so that every journal has its beginning.
        let lines = past.iter().map(|record| line_for(folder, record));
        fs::replace(&folder.journal(), lines.collect::<io::Result<String>>()?)?;
        fs::sync_folder(fs::parent(&folder.path))?;
        Self::open(folder, lock)
    }

    pub fn open(folder: &RunFolder, lock: Lock) -> io::Result<Self> {
        let mut reader = Reader::open(folder)?;
        let run = reader.replay(|_, _| {})?;
        if !run.is_over() {
            fs::remove(&folder.over_mark())?;
        }
        let path = folder.journal();
        let file = File::options().write(true).open(&path).at(&path)?;
        if file.metadata()?.len() > reader.length {
            file.set_len(reader.length).at(&path)?;
        }
        Ok(Self {
            folder: folder.clone(),
            file,
            length: reader.length,
            run,
            seq: reader.seq,
            uncommitted: Vec::new(),
            _lock: lock,
        })
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The number of its last record.
    pub fn seq(&self) -> u64 {
        self.seq
    }

    pub fn into_run(self) -> Run {
        self.run
    }

    pub fn folder(&self) -> &RunFolder {
        &self.folder
    }

    /// Returns the agents whose next action may have changed.
    pub fn record(&mut self, agent: Option<&str>, event: Event) -> Vec<String> {
        self.seq += 1;
        let record = stamp(self.seq, agent, event);
        let stirred = self.run.apply(&record);
        self.uncommitted.push(record);
        stirred
    }

    /// Makes the new records durable with one sync, and returns them. One that fails saves as
    /// many as it can, and may be tried again: that writes the same bytes to the same place.
    pub fn commit(&mut self) -> io::Result<Vec<Record>> {
        if !self.uncommitted.is_empty() {
            let mut lines = String::new();
            let encoded = self.uncommitted.iter().try_for_each(|record| {
                line_for(&self.folder, record).map(|line| lines.push_str(&line))
            });
            let written = self
                .file
                .write_all_at(lines.as_bytes(), self.length)
                .and_then(|()| self.file.sync_data());
            written.at(&self.folder.journal()).and(encoded)?;
            self.length += lines.len() as u64;
            if self.run.is_over() {
                let _ = File::create(self.folder.over_mark());
            }
        }
        Ok(std::mem::take(&mut self.uncommitted))
    }
}

fn stamp(seq: u64, agent: Option<&str>, event: Event) -> Record {
    Record {
        seq,
        at: Utc::now().trunc_subsecs(3),
        agent: agent.map(str::to_owned),
        event,
    }
}

fn line_for(folder: &RunFolder, record: &Record) -> io::Result<String> {
    let line = line::encode(record)?;
    if line.len() <= line::LONGEST {
        return Ok(line);
    }
    let path = folder.large_record(record.seq);
    fs::private_folder(fs::parent(&path))?;
    fs::replace(&path, line)?;
    fs::sync_folder(&folder.path)?;
    Ok(line::encode(&Stub { large: record.seq })?)
}
