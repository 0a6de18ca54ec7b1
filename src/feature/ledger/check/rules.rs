//! What a ledger must satisfy. Each rule notes what it finds, and mends that in memory.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde_yaml::Value;

use super::{Examination, Level};
use crate::feature::ledger::document::percentage;
use crate::feature::ledger::fields::{self, *};
use crate::feature::ledger::phase::{Lifecycle, Phase};
use crate::feature::ledger::step::ATTEMPTS;
use crate::feature::ledger::tasks::Tasks;
use crate::feature::{Feature, StatusFile};

impl Examination {
    pub(super) fn layout(&mut self) {
        let ledger = &mut self.ledger;
        if [ID, LIFECYCLE]
            .iter()
            .all(|field| ledger.place(*field) == field.path)
        {
            return;
        }
        // The progress moves whole, with any keys of its own.
        let progress = ledger
            .at("progress")
            .filter(|_| ledger.at("status.progress").is_none())
            .filter(|value| value.is_mapping());
        let progress = progress.map(|value| ("progress", "status.progress", value.clone()));
        let flat = fields::ALL.iter().filter(|field| {
            ledger.place(**field) != field.path && !ledger.place(**field).contains('.')
        });
        let moves: Vec<_> = flat
            .map(|field| (ledger.place(*field), field.path, ledger.get(*field).clone()))
            .chain(progress)
            .collect();
        for (from, to, value) in moves {
            ledger.put(to, value);
            ledger
                .root
                .as_mapping_mut()
                .map(|top| top.shift_remove(from));
        }
        ledger.change_list(CHECKPOINTS, |checkpoints| {
            for checkpoint in checkpoints.iter_mut().filter_map(Value::as_mapping_mut) {
                for [usual, flat] in [CHECKPOINT_NAME, CHECKPOINT_TIME] {
                    if let Some(value) = (!checkpoint.contains_key(usual))
                        .then(|| checkpoint.shift_remove(flat))
                        .flatten()
                    {
                        checkpoint.insert(usual.into(), value);
                    }
                }
            }
        });
        self.warn(
            "feature",
            "the fields are at the top level, not in their sections",
            Some("converted-flat-layout"),
        );
    }

    pub(super) fn required(&mut self, feature: &Feature, status: Option<&StatusFile>) {
        let unstated = self
            .ledger
            .text(PHASE)
            .or(self.ledger.text(LIFECYCLE))
            .is_none();
        let phase = self
            .ledger
            .phase()
            .or((status.is_some() || unstated).then_some(Phase::Research));
        let fillings = [
            (ID, Some(feature.id.clone())),
            (
                NAME,
                status
                    .and_then(|status| status.name.clone())
                    .or_else(|| Some(feature.default_name())),
            ),
            (BRANCH, Some(format!("feat/{}", feature.id))),
            (LIFECYCLE, phase.map(|phase| phase.lifecycle().to_string())),
            (PHASE, phase.map(|phase| phase.to_string())),
            (LAST_UPDATED, Some(self.ledger.now.clone())),
        ];
        for (field, filling) in fillings {
            if self.ledger.text(field).is_none() {
                self.error(
                    field.path,
                    "is missing",
                    filling.as_ref().map(|_| "filled-required-fields"),
                );
                self.ledger
                    .set(field, filling.map_or(Value::Null, Value::from));
            }
        }
        if let Some(id) = self.ledger.text(ID).filter(|id| *id != feature.id) {
            self.warn(ID.path, format!("`{id}` is not the folder's name"), None);
        }
    }

    pub(super) fn phase(&mut self, has_status: bool) {
        let (phase, repair) = (self.ledger.phase(), "corrected-lifecycle-and-phase");
        match (self.ledger.text(PHASE), phase) {
            (Some(written), None) => {
                let repair = has_status.then_some("followed-status-file");
                self.error(PHASE.path, format!("`{written}` is not a phase"), repair);
            }
            (Some(written), Some(phase)) if written != phase.to_string() => {
                self.warn(
                    PHASE.path,
                    format!("`{written}` is read as `{phase}`"),
                    Some(repair),
                );
                self.ledger.set(PHASE, phase.to_string());
            }
            _ => {}
        }
        let Some(written) = self.ledger.text(LIFECYCLE) else {
            return;
        };
        let proper = phase.map(Phase::lifecycle);
        let (level, message, proper) = match (Lifecycle::read(&written), phase) {
            (None, _) => (
                Level::Error,
                format!("`{written}` is not a lifecycle"),
                proper,
            ),
            (Some(read), Some(phase)) if !read.admits(phase) => {
                // Tools often leave the lifecycle behind; one that is ahead has no such excuse.
                let level = if read < phase.lifecycle() {
                    Level::Warning
                } else {
                    Level::Error
                };
                (
                    level,
                    format!("`{written}` does not have the phase `{phase}`"),
                    proper,
                )
            }
            (Some(read), _) if written != read.to_string() => (
                Level::Warning,
                format!("`{written}` is read as `{read}`"),
                Some(read),
            ),
            _ => return,
        };
        self.found(
            level,
            LIFECYCLE.path,
            message,
            (proper.is_some() || has_status).then_some(repair),
        );
        if let Some(proper) = proper {
            self.ledger.set(LIFECYCLE, proper.to_string());
        }
    }

    pub(super) fn errors(&mut self) {
        if let Some((_, attempt)) = self.ledger.failure() {
            if attempt > ATTEMPTS {
                self.warn(
                    ERROR.path,
                    format!("attempt {attempt} is past the limit of {ATTEMPTS}"),
                    None,
                );
            }
            if self.ledger.get(ERROR)["resolved"] == true {
                self.warn(
                    ERROR.path,
                    "is marked resolved",
                    Some("moved-resolved-error"),
                );
                self.ledger.retire_error();
            } else if attempt >= ATTEMPTS && self.ledger.phase() != Some(Phase::Blocked) {
                let message =
                    format!("attempt {attempt} has failed, but the phase is not `blocked`");
                self.warn(ERROR.path, message, Some("set-blocked"));
                self.ledger.enter(Phase::Blocked);
            }
        }
        let failed = self.ledger.texts(TASKS_FAILED);
        if !failed.is_empty() {
            self.warn(
                TASKS_FAILED.path,
                format!("holds {}", failed.join(", ")),
                None,
            );
        }
    }

    pub(super) fn checkpoints(&mut self) {
        let name = |checkpoint: &Value| text_in(checkpoint, CHECKPOINT_NAME);
        let time = |checkpoint: &Value| text_in(checkpoint, CHECKPOINT_TIME);
        let mut checkpoints = self.ledger.items(CHECKPOINTS).to_vec();
        let mut by_name: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for (index, checkpoint) in checkpoints.iter().enumerate() {
            if let Some(name) = name(checkpoint) {
                by_name.entry(name).or_default().push((
                    time(checkpoint).and_then(|time| time.parse::<DateTime<Utc>>().ok()),
                    index,
                ));
            }
        }
        let mut superseded = Vec::new();
        for (name, mut copies) in by_name.into_iter().filter(|(_, copies)| copies.len() > 1) {
            let message = format!("`{name}` is there {} times", copies.len());
            self.error(
                CHECKPOINTS.path,
                message,
                Some("removed-repeated-checkpoints"),
            );
            copies.sort();
            copies.pop();
            superseded.extend(copies.into_iter().map(|(_, index)| index));
        }
        let mut indices = 0..;
        checkpoints.retain(|_| {
            indices
                .next()
                .is_some_and(|index| !superseded.contains(&index))
        });
        for checkpoint in checkpoints
            .iter()
            .filter(|checkpoint| time(checkpoint).is_none())
        {
            let which = name(checkpoint).map_or_else(
                || "one without a name".to_owned(),
                |name| format!("`{name}`"),
            );
            self.error(
                CHECKPOINTS.path,
                format!("{which} has no `completedAt`"),
                None,
            );
        }
        self.ledger
            .change_list(CHECKPOINTS, |stored| *stored = checkpoints);
    }

    pub(super) fn progress(&mut self, tasks: &Tasks) {
        let (completed, total) = (self.ledger.count(COMPLETED), self.ledger.count(TOTAL));
        let right = percentage(completed, total).to_string();
        if completed > total {
            self.error(
                COMPLETED.path,
                format!("{completed} is more than the total of {total}"),
                Some("recounted-tasks"),
            );
            let total = tasks.count().unwrap_or(total);
            self.ledger.set(TOTAL, total);
            self.ledger.set(COMPLETED, completed.min(total));
        } else if let Some(written) = self
            .ledger
            .text(PERCENTAGE)
            .filter(|written| *written != right)
        {
            // Saving recomputes it.
            let message = format!("{completed} of {total} is {right}, not {written}");
            self.error(PERCENTAGE.path, message, Some("recomputed-percentage"));
        }
    }

    pub(super) fn current_task(&mut self, tasks: &Tasks) {
        let ledger = &mut self.ledger;
        let message = match (ledger.text(CURRENT_TASK), ledger.text(TASKS_CURRENT)) {
            (Some(task), _) if tasks.count().is_some() && tasks.position(&task).is_none() => {
                format!("`{task}` is not among the tasks")
            }
            (one, other) if one != other => format!("differs from `{}`", TASKS_CURRENT.path),
            _ => return,
        };
        let is_building = matches!(ledger.phase(), Some(Phase::Implementation | Phase::Blocked));
        ledger.set_current_task(
            tasks
                .next(ledger.count(COMPLETED), ledger.count(TOTAL))
                .filter(|_| is_building),
        );
        self.error(CURRENT_TASK.path, message, Some("reset-current-task"));
    }
}
