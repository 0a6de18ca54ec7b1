//! The lines of a feature's history, and the facts that the pipeline reads back from them.

use std::collections::BTreeSet;
use std::fmt;

use chrono::{DateTime, SubsecRound, Utc};

use super::StatusFile;
use crate::sys::period::timestamp;
use crate::sys::text;

/// How the lines start that say where a build stands. `states/feature` writes them.
const REJECTED: &str = "Build rejected";
const REWORKED: &str = "Rework finished";
const TESTS_PASSED: &str = "Tests passed";
const TESTS_FAILED: &str = "Tests failed";

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub at: DateTime<Utc>,
    pub source: String,
    pub text: String,
}

impl Entry {
    pub fn now(source: &str, text: &str) -> Self {
        let text = text::one_line(text);
        Self {
            at: Utc::now().trunc_subsecs(0),
            source: source.to_owned(),
            text,
        }
    }

    pub(super) fn parse(line: &str) -> Option<Self> {
        let (at, rest) = line
            .trim()
            .trim_start_matches(['-', '*', ' '])
            .split_once('[')?;
        let (source, text) = rest.split_once(']')?;
        Some(Self {
            at: at.trim().parse().ok()?,
            source: source.to_owned(),
            text: text.trim().to_owned(),
        })
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}  [{}]  {}",
            timestamp(self.at),
            self.source,
            self.text
        )
    }
}

impl StatusFile {
    /// The newest line that starts in one of these ways.
    fn latest(&self, starts: &[&str]) -> Option<&Entry> {
        self.history
            .iter()
            .find(|entry| starts.iter().any(|start| entry.text.starts_with(start)))
    }

    pub fn finished_phases(&self) -> BTreeSet<u32> {
        let number = |entry: &Entry| {
            entry
                .text
                .strip_prefix("Phase ")?
                .split_once(" finished")?
                .0
                .parse()
                .ok()
        };
        self.history.iter().filter_map(number).collect()
    }

    pub fn rejections(&self) -> usize {
        self.history
            .iter()
            .filter(|entry| entry.text.starts_with(REJECTED))
            .count()
    }

    /// The rejection that still waits for its rework.
    pub fn open_rejection(&self) -> Option<&Entry> {
        self.latest(&[REJECTED, REWORKED])
            .filter(|entry| entry.text.starts_with(REJECTED))
    }

    /// Whether the last tests passed, and when they ran. A rejection voids those before it.
    pub fn last_tests(&self) -> Option<(bool, DateTime<Utc>)> {
        let entry = self.latest(&[TESTS_PASSED, TESTS_FAILED, REJECTED])?;
        (!entry.text.starts_with(REJECTED))
            .then(|| (entry.text.starts_with(TESTS_PASSED), entry.at))
    }
}
