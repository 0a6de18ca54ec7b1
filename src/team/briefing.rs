//! What a member is told at the start of a turn, and what a person is told of a team's state.

use std::fmt::Write;
use std::io;

use super::{Message, ORCHESTRATOR, Outcome, Plan, REVIEWER, Task, TaskStatus, TeamFeature};

impl Plan {
    /// The member's open tasks, the ready ones first.
    pub fn briefing(&self, member: &str) -> String {
        let (ready, waiting): (Vec<_>, Vec<_>) =
            self.open_for(member).partition(|task| self.is_ready(task));
        let mut text = String::new();
        for (title, tasks) in [("Ready now", ready), ("Open, but not ready", waiting)] {
            if !tasks.is_empty() {
                let _ = writeln!(text, "## {title}\n");
                for task in tasks {
                    let why = self
                        .hold_up(task)
                        .map_or(String::new(), |why| format!(" ({why})"));
                    let _ = writeln!(
                        text,
                        "- {} [{}]: {}{why}",
                        task.id, task.status, task.description
                    );
                }
                text += "\n";
            }
        }
        if text.is_empty() {
            "You have no open tasks.\n\n".into()
        } else {
            text
        }
    }

    /// Why an open task is not ready.
    pub fn hold_up(&self, task: &Task) -> Option<String> {
        let awaited: Vec<_> = self
            .blockers(task)
            .map(|other| format!("{} of {}", other.id, other.assignee))
            .collect();
        match task.status {
            TaskStatus::Done => None,
            _ if !awaited.is_empty() => Some(format!("waits for {}", awaited.join(", "))),
            _ => self.needs_help(task).then(|| {
                format!(
                    "blocked: {}",
                    task.note.as_deref().unwrap_or("no reason is given")
                )
            }),
        }
    }

    /// Such as `2 TODO, 1 DONE`, for one member or for all.
    pub fn counts(&self, member: Option<&str>) -> String {
        let tasks = || {
            self.tasks
                .iter()
                .filter(|task| member.is_none_or(|member| task.assignee == member))
        };
        let counts = TaskStatus::ALL
            .map(|status| (tasks().filter(|task| task.status == status).count(), status));
        let shown: Vec<_> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, status)| format!("{count} {status}"))
            .collect();
        shown.join(", ")
    }

    /// Those who have tasks, in the plan's order.
    pub fn assignees(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for task in &self.tasks {
            if !names.contains(&task.assignee.as_str()) {
                names.push(task.assignee.as_str());
            }
        }
        names
    }
}

pub fn letters(messages: &[&Message]) -> String {
    let letter = |message: &&Message| {
        let Message {
            name,
            from,
            kind,
            priority,
            body,
            ..
        } = message;
        let body = body.replace("</message", "‹/message");
        format!(
            "<message file=\"{name}\" from=\"{from}\" type=\"{kind}\" priority=\"{priority}\">\n{body}\n</message>\n\n"
        )
    };
    messages.iter().map(letter).collect()
}

impl TeamFeature {
    /// What stands between the feature and its end, as far as that can be told without a model.
    pub fn shortfalls(&self, plan: &Plan) -> io::Result<Vec<String>> {
        let mut found = Vec::new();
        // The tasks of these two are done by the very checks that follow.
        let counts = |task: &&Task| task.assignee != ORCHESTRATOR && task.assignee != REVIEWER;
        for task in plan.tasks.iter().filter(counts) {
            let Task {
                id,
                status,
                assignee,
                ..
            } = task;
            match (status, plan.blockers(task).find(counts)) {
                (TaskStatus::Done, Some(open)) => found.push(format!(
                    "{id} is DONE, but its dependency {} is {}",
                    open.id, open.status
                )),
                (TaskStatus::Done, None) => {}
                _ => found.push(format!("{id} of {assignee} is {status}")),
            }
        }
        let mail = self.mail()?;
        found.extend(
            mail.unanswered()
                .map(|request| format!("{} has not answered {}", request.to, request.name)),
        );
        for agent in self.team.loops()? {
            match self.team.loop_state(&agent) {
                Ok(Some(state)) if state.feature_name == self.name => {
                    let badly = state.outcome.filter(|outcome| *outcome != Outcome::Waiting);
                    found.extend(badly.map(|outcome| {
                        format!(
                            "{agent} ended as {outcome}; run `runner team execute {}` again",
                            self.name
                        )
                    }));
                }
                Ok(_) => {}
                Err(error) => found.push(error.to_string()),
            }
        }
        Ok(found)
    }
}
