//! The files of an agent team. The team itself is the workflow in `states/team`.

mod agents;
mod briefing;
mod closing;
mod decision;
mod install;
mod layout;
mod loop_state;
mod messages;
mod plan;

pub use agents::{ORCHESTRATOR, REVIEWER, USER, WORKER_NAMES};
pub use briefing::letters;
pub use decision::{Decision, decide, verdict};
pub use install::Change;
pub use layout::{Team, TeamFeature};
pub use loop_state::{LoopState, Outcome};
pub use messages::{Draft, Kind, Message, Priority};
pub use plan::{Plan, Task, TaskStatus};
