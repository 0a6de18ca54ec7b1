//! The end of a feature.

use std::io;

use chrono::Utc;

use super::layout::names_in;
use super::{Plan, TaskStatus, TeamFeature};
use crate::sys::fs::{self, At};

impl TeamFeature {
    /// Marks all the member's tasks DONE, as for the reviewer's once it has approved.
    pub fn finish_tasks_of(&self, member: &str) -> io::Result<()> {
        self.plan()?
            .open_for(member)
            .try_for_each(|task| self.set_status(&task.id, TaskStatus::Done, None, None))
    }

    /// Writes `completion.md`, archives the messages, and removes this feature's state files.
    pub fn clean_up(&self, plan: &Plan) -> io::Result<()> {
        let _held = self.team.hold()?;
        let agents: String = plan
            .assignees()
            .iter()
            .map(|name| format!("- {name}: {}\n", plan.counts(Some(name))))
            .collect();
        let done = plan
            .tasks
            .iter()
            .filter(|task| task.status == TaskStatus::Done);
        let deliverables: String = done
            .map(|task| format!("- {}: {}\n", task.id, task.description))
            .collect();
        let (name, day, counts) = (&self.name, Utc::now().format("%Y-%m-%d"), plan.counts(None));
        let report = format!(
            "# {name}: completed on {day}\n\nTasks: {counts}.\n\n## Agents\n\n{agents}\n## Deliverables\n\n{deliverables}"
        );
        fs::replace(&self.folder.join("completion.md"), report)?;

        let (messages, archive) = (
            self.messages_folder(),
            self.messages_folder().join("archive"),
        );
        fs::create_folder(&archive)?;
        for name in names_in(&messages, "", ".md")?
            .iter()
            .map(|name| format!("{name}.md"))
        {
            std::fs::rename(messages.join(&name), archive.join(&name)).at(&messages.join(&name))?;
        }
        let is_ours = |agent: &String| matches!(self.team.loop_state(agent), Ok(Some(state)) if state.feature_name == self.name);
        self.team
            .loops()?
            .into_iter()
            .filter(is_ours)
            .try_for_each(|agent| fs::remove(&self.team.state_file(&agent)))
    }
}
