//! A feature's tasks, which are defined outside the ledger.

use pulldown_cmark::{Event, Options, Parser};
use serde_yaml::Value;

use super::FOLDER;
use super::fields::text_of;
use crate::feature::{Artifact, Feature};
use crate::sys::{markdown, text, yaml};

/// Their ids in order. Where no file names any, they are `task-1` and so on.
pub struct Tasks(Vec<String>);

pub fn task_id(number: impl std::fmt::Display) -> String {
    format!("task-{number}")
}

impl Tasks {
    /// From the first source that yields any. One that cannot be read yields none.
    pub fn of(feature: &Feature) -> Self {
        let folder = feature.project.root.join(FOLDER).join(&feature.id);
        let read = |name: &str| text::read(&folder.join(name)).unwrap_or_default();
        let numbered = |count: usize| (1..=count).map(task_id).collect();
        let phases: Vec<_> = feature
            .phases()
            .unwrap_or_default()
            .iter()
            .map(|phase| task_id(phase.number))
            .collect();
        // The pipeline builds phases, whatever else lies beside the ledger.
        let built = if feature.path(Artifact::Status).exists() {
            phases.clone()
        } else {
            Vec::new()
        };
        let notes = read("tasks.md");
        let sources = [
            built,
            listed(&read("tasks.yaml")),
            numbered(headings(&notes)),
            phases,
            numbered(checkboxes(&notes)),
        ];
        Self(
            sources
                .into_iter()
                .find(|ids| !ids.is_empty())
                .unwrap_or_default(),
        )
    }

    /// `None` where there is no source.
    pub fn count(&self) -> Option<u32> {
        u32::try_from(self.0.len()).ok().filter(|count| *count > 0)
    }

    /// The one that comes after `completed` of `total`.
    pub fn next(&self, completed: u32, total: u32) -> Option<String> {
        match self.count() {
            _ if completed >= total => None,
            Some(_) => self.0.get(completed as usize).cloned(),
            None => Some(task_id(completed + 1)),
        }
    }

    /// How many come before it.
    pub fn position(&self, id: &str) -> Option<u32> {
        match self.count() {
            Some(_) => self.0.iter().position(|task| task == id)?.try_into().ok(),
            None => id
                .strip_prefix("task-")?
                .parse::<u32>()
                .ok()?
                .checked_sub(1),
        }
    }
}

fn listed(source: &str) -> Vec<String> {
    let file: Value = yaml::parse(source).unwrap_or_default();
    file["tasks"]
        .as_sequence()
        .into_iter()
        .flatten()
        .filter_map(|task| text_of(&task["id"]))
        .collect()
}

fn headings(notes: &str) -> usize {
    let is_task = |title: &str| {
        title
            .strip_prefix("Task ")
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    markdown::headings(notes)
        .iter()
        .filter(|heading| heading.level == 2 && is_task(&heading.text))
        .count()
}

fn checkboxes(notes: &str) -> usize {
    Parser::new_ext(notes, Options::ENABLE_TASKLISTS)
        .filter(|event| matches!(event, Event::TaskListMarker(_)))
        .count()
}
