//! What is in flight for each agent: at most one step, and at most one watch on a gate.

use std::collections::HashMap;

use tokio::sync::{mpsc, oneshot};
use tokio::task::AbortHandle;
use tokio_util::sync::CancellationToken;

use crate::machine::Meaning;
use crate::steps::Nudge;

#[derive(Default)]
pub struct Flights {
    steps: HashMap<String, Step>,
    watches: HashMap<String, Watch>,
}

struct Step {
    stop: CancellationToken,
    kind: Kind,
}

pub enum Kind {
    /// With the way back to the turn, while it waits for a decision.
    Turn(Option<oneshot::Sender<Meaning>>),
    Wait(Wait),
    Other,
}

pub struct Wait {
    nudges: mpsc::UnboundedSender<Nudge>,
    /// The last round that it was asked to check in, and the last that it has.
    asked: Option<u64>,
    checked: Option<u64>,
}

struct Watch {
    task: AbortHandle,
    /// The file may hold an answer that has yet to be judged.
    judging: bool,
}

impl Kind {
    pub fn wait() -> (Self, mpsc::UnboundedReceiver<Nudge>) {
        let (nudges, receiver) = mpsc::unbounded_channel();
        (
            Self::Wait(Wait {
                nudges,
                asked: None,
                checked: None,
            }),
            receiver,
        )
    }

    /// Whether it will end without anyone's help. An agent may take its request back.
    fn moves(&self) -> bool {
        match self {
            Self::Turn(request) => request.as_ref().is_none_or(oneshot::Sender::is_closed),
            Self::Wait(_) => false,
            Self::Other => true,
        }
    }
}

impl Flights {
    pub fn has_step(&self, agent: &str) -> bool {
        self.steps.contains_key(agent)
    }

    /// Returns what will stop the step.
    pub fn launch(&mut self, agent: &str, kind: Kind) -> CancellationToken {
        let stop = CancellationToken::new();
        self.steps.insert(
            agent.to_owned(),
            Step {
                stop: stop.clone(),
                kind,
            },
        );
        stop
    }

    pub fn land(&mut self, agent: &str) {
        self.steps.remove(agent);
    }

    pub fn are_moving(&self) -> bool {
        self.steps.values().any(|step| step.kind.moves())
    }

    /// What stops each turn, those that wait for a human aside.
    pub fn busy_turns(&self) -> impl Iterator<Item = &CancellationToken> {
        let busy = |step: &&Step| matches!(step.kind, Kind::Turn(_)) && step.kind.moves();
        self.steps.values().filter(busy).map(|step| &step.stop)
    }

    pub fn stop_all(&self) {
        self.steps.values().for_each(|step| step.stop.cancel());
        self.watches.values().for_each(|watch| watch.task.abort());
    }

    fn kind(&mut self, agent: &str) -> Option<&mut Kind> {
        self.steps.get_mut(agent).map(|step| &mut step.kind)
    }

    pub fn hold_request(&mut self, agent: &str, decision: oneshot::Sender<Meaning>) {
        if let Some(Kind::Turn(request)) = self.kind(agent) {
            *request = Some(decision);
        }
    }

    pub fn deliver(&mut self, agent: &str, meaning: Meaning) {
        if let Some(Kind::Turn(request)) = self.kind(agent) {
            let _ = request.take().map(|decision| decision.send(meaning));
        }
    }

    pub fn fell_idle(&mut self, agent: &str, round: Option<u64>) {
        if let Some(Kind::Wait(wait)) = self.kind(agent) {
            wait.checked = round;
        }
    }

    /// Whether every wait state has run its script in `round`. Those that have not are asked to:
    /// a file event may still be on its way when the last busy agent ends.
    pub fn waits_have_checked(&mut self, round: u64) -> bool {
        let mut all = true;
        for step in self.steps.values_mut() {
            let Kind::Wait(wait) = &mut step.kind else {
                continue;
            };
            if wait.asked.replace(round) != Some(round) {
                let _ = wait.nudges.send(Nudge::Check(round));
            }
            all &= wait.checked == Some(round);
        }
        all
    }

    pub fn stall(&mut self, agent: &str) {
        if let Some(Kind::Wait(wait)) = self
            .kind(agent)
            .map(|kind| std::mem::replace(kind, Kind::Other))
        {
            let _ = wait.nudges.send(Nudge::Stall);
        }
    }

    /// Starts a watch on the agent's gate, unless there is one.
    pub fn watch(&mut self, agent: &str, start: impl FnOnce() -> AbortHandle) {
        self.watches
            .entry(agent.to_owned())
            .or_insert_with(|| Watch {
                task: start(),
                judging: true,
            });
    }

    pub fn judged(&mut self, agent: &str) {
        if let Some(watch) = self.watches.get_mut(agent) {
            watch.judging = false;
        }
    }

    pub fn are_judging(&self) -> bool {
        self.watches.values().any(|watch| watch.judging)
    }

    pub fn end_watch(&mut self, agent: &str) {
        self.watches
            .remove(agent)
            .inspect(|watch| watch.task.abort());
    }
}
