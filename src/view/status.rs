//! Where a run stands.

use std::io;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::Serialize;

use crate::journal::RunFolder;
use crate::machine::{AgentState, AskFiles, Phase, Run, Status};

#[derive(Serialize)]
pub struct RunView {
    pub run_id: String,
    pub workflow: String,
    pub status: Status,
    pub result: Option<String>,
    /// Why it failed or paused.
    pub reason: Option<String>,
    pub resumable: bool,
    pub cost_usd: f64,
    pub cost_estimated: bool,
    pub started_at: DateTime<Utc>,
    pub steps: u64,
    pub agents: Vec<AgentView>,
    pub gates: Vec<GateView>,
}

#[derive(Serialize)]
pub struct AgentView {
    pub id: String,
    pub state: String,
    pub session_id: Option<String>,
    pub status: Status,
}

#[derive(Serialize)]
pub struct GateView {
    pub id: String,
    pub agent_id: String,
    pub file: PathBuf,
    pub prompt: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<AskFiles>,
}

impl RunView {
    pub fn of(folder: &RunFolder) -> io::Result<Self> {
        // Before and after, so that a run that starts or ends meanwhile is not taken for killed.
        let was_alive = folder.is_alive();
        let run = folder.replay()?;
        Ok(Self::new(&run, was_alive || folder.is_alive()))
    }

    fn new(run: &Run, alive: bool) -> Self {
        let status = run.status(alive);
        let gates = run.open_gates().map(|gate| GateView {
            id: gate.id.clone(),
            agent_id: gate.agent.clone(),
            file: gate.file.clone(),
            prompt: gate.prompt().to_owned(),
            files: gate.files().cloned(),
        });
        Self {
            run_id: run.id().to_owned(),
            workflow: run.start.workflow.clone(),
            status,
            result: run.result().map(str::to_owned),
            reason: run.ending.as_ref().and_then(|ending| ending.reason.clone()),
            resumable: !alive && !run.is_over(),
            cost_usd: run.cost().rounded_usd(),
            cost_estimated: run.cost().estimated,
            started_at: run.started_at,
            steps: run.steps,
            agents: run
                .agents()
                .iter()
                .map(|agent| AgentView::new(agent, status))
                .collect(),
            gates: gates.collect(),
        }
    }
}

impl AgentView {
    fn new(agent: &AgentState, of_run: Status) -> Self {
        let status = match (&agent.phase, &agent.halt, of_run) {
            (Phase::Ended { ok: true, .. }, ..) => Status::Finished,
            (Phase::Ended { .. }, ..) => Status::Failed,
            (_, Some(halt), _) => halt.status,
            _ if agent.open_gate().is_some() => Status::Waiting,
            (.., Status::Waiting) => Status::Running,
            (.., Status::Failed) => Status::Paused,
            _ => of_run,
        };
        Self {
            id: agent.id.clone(),
            state: agent.state.clone(),
            session_id: agent
                .conversation()
                .anchor
                .as_ref()
                .map(|anchor| anchor.session.clone()),
            status,
        }
    }
}
