//! What the workflow and the workers say to each other. Both ends are always the same build.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::gate::inbox::Ticket;
use crate::machine::{Chore, Cue, Event, Letter, News, Record, Run};

/// The workflow's input. The run itself is in its journal.
#[derive(Clone, Serialize, Deserialize)]
pub struct Commission {
    pub run: String,
    pub lease: Duration,
    /// By working tree: the private queue of the worker that has it.
    pub homes: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub run: String,
    pub lease: Duration,
    /// Those that the journal may lack. They are written before the order is carried out.
    pub records: Vec<Record>,
    pub chores: Chores,
    /// The workers whose steps timed out, and whose processes may have outlived them.
    pub lost: Vec<String>,
    pub order: Order,
}

/// What is to be done on disk along with the records.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Chores {
    pub before: Vec<Chore>,
    /// The tickets of the letters that can go once the records are written.
    pub discards: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Order {
    TakeUp,
    /// Take these agents' quick actions, or `only_first` of each.
    Advance {
        agents: Vec<String>,
        only_first: bool,
    },
    Fly {
        flight: u64,
        agent: String,
        task: Task,
    },
    /// `serial` counts up, so that a cue that is sent again is not heard twice.
    Cue {
        flight: u64,
        serial: u64,
        cue: Cue,
    },
    /// The last worker to hear this also marks the run as no longer on Temporal.
    LetGo {
        last: bool,
    },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Task {
    /// The state's turn, script, wait or review.
    Work,
    Snapshot,
    Watch {
        gate: String,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub struct Receipt {
    pub taken_up: Option<(Box<Run>, Vec<Mail>)>,
    pub events: Vec<(String, Event)>,
    /// A flight's last.
    pub bulletin: Bulletin,
    /// What makes it impossible to go on, on any worker.
    pub breakdown: Option<String>,
    /// The worker is shutting down.
    pub retiring: bool,
}

/// News of a flight. A bulletin may come twice, so it says how much went `before`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Bulletin {
    pub flight: u64,
    pub before: usize,
    pub news: Vec<News>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Mail {
    pub ticket: String,
    pub letter: Letter,
}

impl Mail {
    pub fn of(ticket: &Ticket) -> Option<Self> {
        Some(Self {
            letter: ticket.read().ok()?,
            ticket: ticket.name.clone(),
        })
    }
}

impl Chores {
    pub fn is_empty(&self) -> bool {
        self.before.is_empty() && self.discards.is_empty()
    }
}

impl Task {
    pub fn is_step(&self) -> bool {
        !matches!(self, Self::Watch { .. })
    }
}

impl Order {
    /// How long its worker may be silent. A watch does no harm twice, and there may be thousands.
    pub fn silence(&self, lease: Duration) -> Duration {
        match self {
            Self::Fly {
                task: Task::Watch { .. },
                ..
            } => 4 * lease,
            _ => lease,
        }
    }

    pub fn heartbeat(&self, lease: Duration) -> Duration {
        match self.silence(lease) > lease {
            true => 2 * lease,
            false => lease / 10,
        }
    }
}

/// For a task that any worker may take. One that has been cut off or frozen still has polls open at
/// the server, and each of them swallows a task for this long.
pub fn task_timeout(lease: Duration) -> Duration {
    lease.min(Duration::from_secs(10))
}
