//! Finds what is wrong with a ledger by mending it in memory, so `check` and `repair` agree.

mod rules;

use std::{fmt, io};

use serde::Serialize;

use super::document::Ledger;
use super::fields::FIXES;
use super::follow::align;
use super::status_of;
use super::tasks::Tasks;
use crate::feature::{Feature, StatusFile};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Warning,
    Error,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A repair's name in `autoFixesApplied`; `None` where a person has to look.
type Repair = Option<&'static str>;

#[derive(Debug)]
pub struct Finding {
    pub level: Level,
    pub key: &'static str,
    pub message: String,
    pub repair: Repair,
}

/// Never writes.
pub fn check(feature: &Feature) -> io::Result<Vec<Finding>> {
    Ok(Examination::of(feature)?.findings)
}

/// Returns all that was found, mended or not.
pub fn repair(feature: &Feature) -> io::Result<Vec<Finding>> {
    let _held = feature.hold()?;
    let Examination {
        mut ledger,
        findings,
    } = Examination::of(feature)?;
    let repairs: Vec<_> = findings
        .iter()
        .filter_map(|finding| finding.repair)
        .collect();
    if !repairs.is_empty() {
        repairs
            .iter()
            .for_each(|repair| ledger.include(FIXES, repair, true));
        ledger.save()?;
    }
    Ok(findings)
}

struct Examination {
    ledger: Ledger,
    findings: Vec<Finding>,
}

impl Examination {
    fn of(feature: &Feature) -> io::Result<Self> {
        let status = status_of(feature)?;
        let Some(ledger) = Ledger::open(feature, "repair")? else {
            return Self::of_missing(feature, status.as_ref());
        };
        let mut this = Self {
            ledger,
            findings: Vec::new(),
        };
        let tasks = Tasks::of(feature);
        this.layout();
        this.required(feature, status.as_ref());
        this.phase(status.is_some());
        this.errors();
        this.checkpoints();
        this.progress(&tasks);
        this.current_task(&tasks);
        if let Some(status) = status.filter(|status| align(&mut this.ledger, feature, status)) {
            let message = format!(
                "disagrees with the status file, which says {}",
                status.stage
            );
            this.error("status", message, Some("followed-status-file"));
        }
        Ok(this)
    }

    fn of_missing(feature: &Feature, status: Option<&StatusFile>) -> io::Result<Self> {
        let mut ledger = Ledger::new(
            feature,
            status.and_then(|status| status.name.as_deref()),
            "repair",
        )?;
        if let Some(status) = status {
            align(&mut ledger, feature, status);
        }
        let mut this = Self {
            ledger,
            findings: Vec::new(),
        };
        this.error(
            "feature",
            "the file is missing",
            Some("created-feature-yaml"),
        );
        Ok(this)
    }

    fn found(
        &mut self,
        level: Level,
        key: &'static str,
        message: impl Into<String>,
        repair: Repair,
    ) {
        self.findings.push(Finding {
            level,
            key,
            message: message.into(),
            repair,
        });
    }

    fn error(&mut self, key: &'static str, message: impl Into<String>, repair: Repair) {
        self.found(Level::Error, key, message, repair);
    }

    fn warn(&mut self, key: &'static str, message: impl Into<String>, repair: Repair) {
        self.found(Level::Warning, key, message, repair);
    }
}
