//! The workflow language: where states live, what they say, and the tags that join them.

mod access;
mod check;
mod frontmatter;
pub mod graph;
mod locate;
mod policy;
mod problem;
mod settings;
mod source;
mod state;
pub mod tags;
pub mod template;

pub use access::{Permissions, Tools};
pub use check::preflight;
pub use locate::{locate, locate_from};
pub use policy::{Choice, Policy};
pub use problem::{Problem, Severity};
pub use settings::{GateSettings, Settings, TurnSettings, WaitSettings};
pub use source::{Scope, Workflow, stem};
pub use state::State;
