//! Carries out one action of the machine, and says in events what came of it.

mod capture;
mod enter;
pub mod gate;
mod history;
mod host;
mod review;
mod route;
mod script;
mod snapshot;
mod stand_ins;
mod turn;
mod variables;
mod wait;
pub mod worktree;

use std::io;
use std::sync::OnceLock;

use tokio::sync::{mpsc, oneshot};

pub use enter::{enter, prompt_after_wait};
pub use host::for_watchers;
pub use review::{ReviewStep, file_review};
pub use route::route;
pub use script::ScriptStep;
pub use snapshot::snapshot;
pub use stand_ins::StandIns;
pub use turn::{TurnStep, setup};
pub use wait::WaitStep;

use crate::agent::Progress;
use crate::config::Config;
use crate::gate::{Claims, Desk, Notice};
use crate::journal::RunFolder;
use crate::machine::{AgentState, Event, Failure, Meaning, News, Request, Run, Visit};
use crate::review::Reviewer;
use crate::sys::process::Keeper;

/// What all the steps of a run share.
pub struct Context {
    pub folder: RunFolder,
    pub config: Config,
    pub keeper: Keeper,
    pub desk: Desk,
    pub claims: Claims,
    pub reviewer: Reviewer,
    pub reports: mpsc::UnboundedSender<Report>,
    /// Set in a workflow test.
    pub stand_ins: OnceLock<Box<dyn StandIns>>,
}

/// What a step says while it is still at work.
pub enum Report {
    News {
        agent: String,
        news: News,
    },
    Progress {
        agent: String,
        progress: Progress,
    },
    Request {
        agent: String,
        request: Request,
        decision: oneshot::Sender<Meaning>,
    },
    Desk(Notice),
}

impl Context {
    /// Makes sure of the agent's gate file, and says so if that is not the one it had.
    fn claim(&self, run: &Run, agent: &AgentState) -> io::Result<Option<Event>> {
        let file = self.claims.claim(run, agent)?;
        if let Some(text) = &agent.gate_text {
            crate::sys::fs::replace(&file, format!("{text}\n"))?;
        }
        Ok((agent.gate_file.as_ref() != Some(&file)).then_some(Event::Claimed { file }))
    }

    fn report(&self, report: Report) {
        // Only a driver that has ended no longer listens.
        let _ = self.reports.send(report);
    }

    fn announce(&self, agent: &str, news: News) {
        self.report(Report::News {
            agent: agent.to_owned(),
            news,
        });
    }

    fn record(&self, agent: &str, event: Event) {
        self.announce(agent, News::Event(event));
    }

    /// Has the user told.
    pub fn tell(&self, message: String) {
        self.report(Report::Desk(Notice::Message(message)));
    }

    fn progress(&self, agent: &str, progress: Progress) {
        self.report(Report::Progress {
            agent: agent.to_owned(),
            progress,
        });
    }
}

/// What is left of a state's `deadline`.
#[derive(Clone, Copy)]
struct Deadline {
    total: crate::sys::period::Period,
    left: std::time::Duration,
}

impl Deadline {
    fn of(visit: &Visit) -> Option<Self> {
        let total = visit.entry.deadline?;
        Some(Self {
            total,
            left: total.limit()?.saturating_sub(visit.tries.worked),
        })
    }

    /// Resolves when the time is up; without a deadline, never.
    async fn pass(deadline: Option<Self>) -> Failure {
        let Some(deadline) = deadline else {
            return std::future::pending().await;
        };
        tokio::time::sleep(deadline.left).await;
        deadline.passed()
    }

    fn passed(self) -> Failure {
        Failure::fatal(format!(
            "it passed its deadline of {}; raise `deadline:`, or resume for as long again",
            self.total
        ))
    }
}
