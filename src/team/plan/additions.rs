//! Appends the tasks that the orchestrator's report proposes, under ids of our choosing.

use std::io;

use super::{Plan, Task, TaskStatus, parse};
use crate::sys::markdown;
use crate::team::TeamFeature;

const SECTION: &str = "Additional Tasks (Added by Orchestrator)";

impl TeamFeature {
    /// Returns their ids. A plan that they would break stays as it is, and none is added twice.
    pub fn add_tasks(&self, report: &str) -> io::Result<Vec<String>> {
        let _held = self.team.hold()?;
        let mut file = self.open_plan()?;
        let plan = self.check_plan(&file)?;
        let (text, ids) = additions(&plan, report);
        if !text.is_empty() {
            let headings = markdown::headings(file.text());
            if headings
                .iter()
                .rfind(|heading| heading.level <= 2)
                .is_none_or(|last| last.text != SECTION)
            {
                file.append(&format!("\n## {SECTION}\n"));
            }
            file.append(&text);
            self.check_plan(&file)?;
            file.save()?;
        }
        Ok(ids)
    }
}

fn additions(plan: &Plan, report: &str) -> (String, Vec<String>) {
    // A model copies the form along with the indent or the fence in which it was shown.
    let lines: Vec<&str> = report
        .lines()
        .map(str::trim_start)
        .filter(|line| !line.starts_with("```"))
        .collect();
    let heading = |task: &Task| lines[task.line - 1].strip_prefix('#');
    let mut proposed = parse::parse(&lines.join("\n")).0.tasks;
    proposed.retain(|task| {
        // A table's row with a known id only reports on that task.
        let is_proposal = heading(task).is_some() || plan.task(&task.id).is_none();
        is_proposal
            && task.id.to_uppercase().starts_with("T-NEW-")
            && task.status != TaskStatus::Done
    });
    // What is DONE and proposed again was not really done.
    let twin = |task: &Task| {
        plan.open_for(&task.assignee)
            .find(|known| known.description == task.description)
            .map(|known| known.id.clone())
    };
    let mut numbers = plan.next_added_number()..;
    let mut fresh = || format!("T-NEW-{:03}", numbers.next().unwrap_or_default());
    let ids: Vec<String> = proposed
        .iter()
        .map(|task| twin(task).unwrap_or_else(&mut fresh))
        .collect();

    let mut text = String::new();
    for (task, id) in proposed
        .iter()
        .zip(&ids)
        .filter(|(task, _)| twin(task).is_none())
    {
        let renamed = |old: &String| {
            proposed
                .iter()
                .position(|other| other.id == *old && other.id != task.id)
                .map_or(old, |index| &ids[index])
                .clone()
        };
        let dependencies: Vec<_> = task.dependencies.iter().map(renamed).collect();
        let own_lines = lines
            .iter()
            .skip(task.line)
            .take_while(|line| !line.starts_with('#'));
        let bullet = |key: &str| {
            let value = |line: &&str| {
                line.split_once(':')
                    .filter(|(label, _)| label.contains(key))
                    .map(|(_, value)| parse::bare(value).to_owned())
            };
            own_lines.clone().find_map(value)
        };
        let title = heading(task)
            .and_then(|heading| heading.split_once(':'))
            .map_or(task.description.as_str(), |(_, title)| parse::bare(title));
        text += &format!("\n### {id}: {title}\n");
        let bullets = [
            ("Status", Some(TaskStatus::Todo.to_string())),
            ("Assignee", Some(task.assignee.clone())),
            ("Priority", bullet("Priority").or(Some("medium".into()))),
            ("Description", Some(task.description.clone())),
            ("Reason", bullet("Reason")),
            (
                "Dependencies",
                Some(dependencies.join(", ")).filter(|list| !list.is_empty()),
            ),
        ];
        for (name, value) in bullets {
            text += &format!("- **{name}**: {}\n", value.as_deref().unwrap_or("-"));
        }
    }
    (text, ids)
}
