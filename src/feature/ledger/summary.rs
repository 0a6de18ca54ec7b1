//! What a ledger says, in one shape whatever its layout.

use std::{fmt, io};

use serde::Serialize;

use super::document::{Ledger, percentage};
use super::fields::*;
use super::phase::{Lifecycle, Phase};
use crate::feature::Feature;

#[derive(Debug, Serialize)]
pub struct Summary {
    pub name: Option<String>,
    pub branch: Option<String>,
    /// Known variants go by their proper names, and unknown ones as they are written.
    pub lifecycle: String,
    pub phase: String,
    pub completed: u32,
    pub total: u32,
    pub percentage: u64,
    pub current_task: Option<String>,
    pub error: Option<Failure>,
    pub pr_url: Option<String>,
    pub merged_at: Option<String>,
    pub review_loop: Option<ReviewLoop>,
    pub last_updated: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    pub task: Option<String>,
    pub attempt: u32,
    pub message: String,
}

#[derive(Debug, Serialize)]
pub struct ReviewLoop {
    pub status: String,
    pub iteration: u32,
    pub max_iterations: u32,
    pub addressed: Vec<String>,
    pub remaining: Vec<String>,
}

pub fn summary(feature: &Feature) -> io::Result<Summary> {
    Ok(Ledger::read(feature, "show")?.summary())
}

impl Ledger {
    pub(super) fn summary(&self) -> Summary {
        let written = |field| self.text(field).unwrap_or_else(|| "unknown".into());
        let lifecycle = self
            .phase()
            .map(Phase::lifecycle)
            .or_else(|| Lifecycle::read(&written(LIFECYCLE)));
        let (completed, total, error) = (self.count(COMPLETED), self.count(TOTAL), self.get(ERROR));
        let message = text_of(&error["error"])
            .or_else(|| text_of(&error["message"]))
            .unwrap_or_default();
        Summary {
            name: self.text(NAME),
            branch: self.text(BRANCH),
            lifecycle: lifecycle.map_or_else(|| written(LIFECYCLE), |known| known.to_string()),
            phase: self
                .phase()
                .map_or_else(|| written(PHASE), |known| known.to_string()),
            completed,
            total,
            percentage: percentage(completed, total),
            current_task: self.text(CURRENT_TASK),
            error: self.failure().map(|(task, attempt)| Failure {
                task,
                attempt,
                message,
            }),
            pr_url: self.text(PR_URL),
            merged_at: self.text(MERGED_AT),
            review_loop: self.text(REVIEW_STATUS).map(|status| ReviewLoop {
                status: if status == "clean" {
                    "approved".into()
                } else {
                    status
                },
                iteration: self.count(ITERATION),
                max_iterations: count_of(self.get(MAX_ITERATIONS))
                    .unwrap_or(super::step::REVIEW_ROUNDS),
                addressed: self.texts(ADDRESSED),
                remaining: self.texts(REMAINING),
            }),
            last_updated: self.text(LAST_UPDATED),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            lifecycle,
            phase,
            completed,
            total,
            percentage,
            ..
        } = self;
        write!(
            f,
            "{lifecycle} / {phase}, {completed} of {total} tasks ({percentage}%)"
        )
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} failed at attempt {}: {}",
            self.task.as_deref().unwrap_or("a task"),
            self.attempt,
            self.message
        )
    }
}
