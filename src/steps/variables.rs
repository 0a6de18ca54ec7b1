//! What an agent's variables are, in templates and in the environment.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::config::Config;
use crate::journal::RunFolder;
use crate::machine::AgentState;
use crate::sys::{process, text};
use crate::workflow::template;

pub struct Variables<'a> {
    pub folder: &'a RunFolder,
    pub agent: &'a AgentState,
}

impl Variables<'_> {
    pub fn get(&self, name: &str) -> Option<String> {
        let Self { folder, agent } = self;
        let fixed = match name {
            "input" | "result" => agent.arrival.input.clone(),
            "workflow_id" => Some(folder.id.clone()),
            "agent_id" => Some(agent.id.clone()),
            "task_folder" => Some(self.task_folder().display().to_string()),
            "ask_id" => agent.arrival.ask_id.clone(),
            "verdict" => agent.arrival.verdict.map(|verdict| verdict.to_string()),
            _ => None,
        };
        // Raymond's workflows are free to use the remaining names for their own ends.
        fixed
            .or_else(|| agent.vars.get(name).cloned())
            .or_else(|| match name {
                "gate_file" => Some(
                    agent
                        .gate_file
                        .as_ref()?
                        .file_name()?
                        .to_string_lossy()
                        .into_owned(),
                ),
                "edits" => agent.arrival.edits.clone(),
                "output" => {
                    let whole = agent
                        .output_file
                        .as_ref()
                        .and_then(|file| text::read_lossy(file).ok());
                    Some(whole.unwrap_or_else(|| agent.output.clone()))
                }
                _ => None,
            })
    }

    pub fn render(&self, text: &str) -> String {
        template::render(text, &|name| self.get(name))
    }

    pub fn task_folder(&self) -> PathBuf {
        self.folder.task_folder(&self.agent.place.task)
    }

    /// What holds for as long as a conversation does, and so suits the agent's process too.
    pub fn lasting_environment(&self, config: &Config) -> BTreeMap<String, String> {
        let mut env = config.environment.clone();
        for name in ["workflow_id", "agent_id", "task_folder"] {
            for prefix in ["RUNNER", "RAYMOND"] {
                let value = self.get(name).unwrap_or_default();
                env.insert(format!("{prefix}_{}", name.to_uppercase()), value);
            }
        }
        env.insert(
            "RUNNER_BIN".into(),
            process::own_program().display().to_string(),
        );
        env
    }
}
