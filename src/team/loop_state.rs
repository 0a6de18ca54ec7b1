//! The state file of one agent's loop. It is the Stop hook's truth, and a mirror of a run's.

use std::fmt;
use std::io;
use std::path::PathBuf;

use chrono::Utc;
use serde::{Deserialize, Serialize};

use super::layout::names_in;
use super::{REVIEWER, Team};
use crate::sys::fs;
use crate::sys::markdown;
use crate::sys::period::timestamp;

const PREFIX: &str = "workflow-agent-";
const SUFFIX: &str = ".local.md";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(expecting = "`key: value` lines")]
pub struct LoopState {
    pub active: bool,
    pub agent_name: String,
    pub feature_name: String,
    /// The turn in progress, from 1.
    pub iteration: u32,
    /// Zero is no limit.
    pub max_iterations: u32,
    pub completion_signal: String,
    #[serde(default)]
    pub check_plan_completion: bool,
    #[serde(default)]
    pub started_at: String,
    #[serde(default)]
    pub transcript_path: Option<String>,
    /// The person's conversation that the hook keeps going.
    #[serde(default)]
    pub session_id: Option<String>,
    #[serde(default)]
    pub outcome: Option<Outcome>,
    /// The run that drives it instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    /// Repeated each turn.
    #[serde(skip)]
    pub prompt: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Completed,
    Waiting,
    MaxIterations,
    Failed,
    Blocked,
    Cancelled,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl LoopState {
    pub fn new(agent: &str, feature: &str, max_iterations: u32, prompt: String) -> Self {
        Self {
            active: true,
            agent_name: agent.to_owned(),
            feature_name: feature.to_owned(),
            iteration: 1,
            max_iterations,
            completion_signal: if agent == REVIEWER {
                "REVIEW_COMPLETE"
            } else {
                "TASKS_COMPLETE"
            }
            .to_owned(),
            check_plan_completion: false,
            started_at: timestamp(Utc::now()),
            transcript_path: None,
            session_id: None,
            outcome: None,
            run_id: None,
            prompt,
        }
    }

    /// Such as `2/10`.
    pub fn progress(&self) -> String {
        match self.max_iterations {
            0 => format!("{}/unlimited", self.iteration),
            max => format!("{}/{max}", self.iteration),
        }
    }
}

impl Team {
    pub fn state_file(&self, agent: &str) -> PathBuf {
        self.project
            .root
            .join(format!(".claude/{PREFIX}{agent}{SUFFIX}"))
    }

    /// The agents that have a state file.
    pub fn loops(&self) -> io::Result<Vec<String>> {
        names_in(&self.project.root.join(".claude"), PREFIX, SUFFIX)
    }

    pub fn loop_state(&self, agent: &str) -> io::Result<Option<LoopState>> {
        let path = self.state_file(agent);
        match fs::optional(markdown::read_with_front_matter::<LoopState>(&path))? {
            // Saving it would overwrite the other agent's file.
            Some((state, _)) if state.agent_name != agent => Err(io::Error::other(format!(
                "{}: `agent_name` must be {agent}, as in the file's name",
                path.display()
            ))),
            read => Ok(read.map(|(state, prompt)| LoopState { prompt, ..state })),
        }
    }

    /// Those that can be read.
    pub fn active_loops(&self) -> io::Result<Vec<LoopState>> {
        let states = self
            .loops()?
            .into_iter()
            .filter_map(|agent| self.loop_state(&agent).ok()?);
        Ok(states.filter(|state| state.active).collect())
    }

    /// An agent serves one loop at a time. That of a run which is no longer alive has given it up.
    pub fn check_free(&self, agent: &str, is_own: impl Fn(&LoopState) -> bool) -> io::Result<()> {
        let Some(state) = self
            .loop_state(agent)?
            .filter(|state| state.active && !is_own(state))
        else {
            return Ok(());
        };
        let place = match (&state.run_id, &state.session_id) {
            (Some(run), _) if self.project.run(run).is_alive() => format!("run {run}"),
            (None, Some(_)) => "a conversation".to_owned(),
            _ => return Ok(()),
        };
        let feature = &state.feature_name;
        Err(io::Error::other(format!(
            "{agent} is already working on `{feature}`, in {place}; wait, or run `runner team cancel {agent}`"
        )))
    }

    /// The caller holds [`Team::hold`] from its read to this.
    pub fn save_loop(&self, state: &LoopState) -> io::Result<()> {
        Self::check_name(&state.agent_name)?;
        let path = self.state_file(&state.agent_name);
        let front = serde_yaml::to_string(state).map_err(io::Error::other)?;
        fs::create_parent(&path)?;
        fs::replace(
            &path,
            format!("---\n{front}---\n\n{}\n", state.prompt.trim()),
        )
    }

    /// A completed loop leaves no file; any other leaves its outcome.
    pub fn end_loop(&self, state: &LoopState, outcome: Outcome) -> io::Result<()> {
        match outcome {
            Outcome::Completed => fs::remove(&self.state_file(&state.agent_name)),
            _ => self.save_loop(&LoopState {
                active: false,
                outcome: Some(outcome),
                ..state.clone()
            }),
        }
    }
}
