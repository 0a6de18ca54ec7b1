//! The files of an agent team. The team itself is the workflow in `states/team`.

mod agents;
mod decision;
mod layout;
mod loop_state;
mod messages;
mod plan;

pub use agents::{Member, ORCHESTRATOR, REVIEWER, WORKER_NAMES};
pub use decision::{Decision, decide, signal};
pub use layout::{Team, TeamFeature};
pub use loop_state::{LoopState, Outcome};
pub use messages::{Draft, Kind, Mail, Message, Priority};
pub use plan::{Plan, Task, TaskStatus};
