//! A team's plan: its tasks, and what they wait for.

mod additions;
mod faults;
#[cfg(test)]
mod fuzz;
mod parse;
#[cfg(test)]
pub mod tests;
mod update;

use std::fmt;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;

use serde::Serialize;

use super::{ORCHESTRATOR, TeamFeature};
use crate::sys::edit::Editable;
use crate::sys::fs;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum TaskStatus {
    Todo,
    InProgress,
    Blocked,
    Done,
}

impl TaskStatus {
    pub const ALL: [Self; 4] = [Self::Todo, Self::InProgress, Self::Blocked, Self::Done];
}

impl fmt::Display for TaskStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for TaskStatus {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let letters: String = text.chars().filter(char::is_ascii_alphanumeric).collect();
        match letters.to_uppercase().as_str() {
            "TODO" => Ok(Self::Todo),
            "INPROGRESS" => Ok(Self::InProgress),
            "BLOCKED" => Ok(Self::Blocked),
            "DONE" => Ok(Self::Done),
            _ => Err(format!(
                "`{text}` is not a status; use TODO, IN_PROGRESS, DONE or BLOCKED"
            )),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Task {
    pub id: String,
    pub description: String,
    pub assignee: String,
    pub status: TaskStatus,
    /// What follows the status, such as why it is blocked.
    pub note: Option<String>,
    pub dependencies: Vec<String>,
    pub line: usize,
    /// Its status and note in the file.
    #[serde(skip)]
    status_span: Range<usize>,
}

pub struct Plan {
    pub tasks: Vec<Task>,
}

impl Plan {
    pub fn task(&self, id: &str) -> Option<&Task> {
        self.tasks
            .iter()
            .find(|task| task.id.eq_ignore_ascii_case(id))
    }

    pub fn open_for<'a>(&'a self, agent: &'a str) -> impl Iterator<Item = &'a Task> {
        self.tasks
            .iter()
            .filter(move |task| task.assignee == agent && task.status != TaskStatus::Done)
    }

    pub fn ready_for<'a>(&'a self, agent: &'a str) -> impl Iterator<Item = &'a Task> {
        self.open_for(agent).filter(|task| self.is_ready(task))
    }

    /// The tasks that it waits for, and that are not done. The orchestrator's are never awaited.
    pub fn blockers<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Task> {
        let declared = task.dependencies.iter().filter_map(|id| self.task(id));
        let noted = self
            .named_in_note(task)
            .filter(|other| !task.dependencies.contains(&other.id));
        declared
            .chain(noted)
            .filter(|other| other.status != TaskStatus::Done && other.assignee != ORCHESTRATOR)
    }

    pub fn is_ready(&self, task: &Task) -> bool {
        task.status != TaskStatus::Done
            && !self.needs_help(task)
            && self.blockers(task).next().is_none()
    }

    /// Whether it is blocked by something that is no task, and so needs a message or a person.
    pub fn needs_help(&self, task: &Task) -> bool {
        let on_a_task = match task.note {
            Some(_) => self.named_in_note(task).next().is_some(),
            None => !task.dependencies.is_empty(),
        };
        task.status == TaskStatus::Blocked && !on_a_task
    }

    /// The tasks in a note such as "waiting for T-002". One that only finds fault with a task waits for nothing.
    fn named_in_note<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Task> {
        let waits = |note: &&str| {
            let lower = note.to_lowercase();
            self.task(note).is_some()
                || ["wait", "depend", "need", "after", "on ", "by "]
                    .iter()
                    .any(|word| lower.starts_with(word))
        };
        let note = task
            .note
            .as_deref()
            .filter(|_| task.status == TaskStatus::Blocked)
            .filter(waits);
        note.into_iter()
            .flat_map(parse::words)
            .filter_map(|word| self.task(word))
            .filter(|other| other.id != task.id)
    }

    /// For the id of the next task that the orchestrator adds.
    fn next_added_number(&self) -> u64 {
        let numbers = self.tasks.iter().filter_map(|task| {
            task.id
                .to_uppercase()
                .strip_prefix("T-NEW-")?
                .parse::<u32>()
                .ok()
        });
        u64::from(numbers.max().unwrap_or(0)) + 1
    }
}

impl TeamFeature {
    fn plan_file(&self) -> PathBuf {
        self.folder.join("plan.md")
    }

    /// The plan, or else all that is wrong with it, a line each.
    pub fn plan(&self) -> io::Result<Plan> {
        self.check_plan(&self.open_plan()?)
    }

    fn open_plan(&self) -> io::Result<Editable> {
        fs::optional(Editable::read(&self.plan_file()))?.ok_or_else(|| {
            let name = &self.name;
            io::Error::other(format!(
                "`{name}` has no plan.md yet; run `runner team feature {name}` first"
            ))
        })
    }

    fn check_plan(&self, file: &Editable) -> io::Result<Plan> {
        let (plan, mut faults) = parse::parse(file.text());
        faults.extend(faults::of(&plan, &self.team.members()?));
        faults.sort();
        let lines: Vec<_> = faults
            .iter()
            .map(|(line, why)| format!("{}:{line}: {why}", self.plan_file().display()))
            .collect();
        if lines.is_empty() {
            Ok(plan)
        } else {
            Err(io::Error::new(io::ErrorKind::InvalidData, lines.join("\n")))
        }
    }
}
