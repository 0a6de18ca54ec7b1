//! The files of the feature pipeline. The pipeline itself is the workflow in `states/feature`.

mod files;
#[cfg(test)]
mod fuzz;
mod history;
pub mod ledger;
mod once;
mod overrides;
mod plan;
pub mod pull;
mod request;
mod stage;
mod status;

pub use files::{Artifact, Feature};
pub use history::Entry;
pub use once::Once;
pub use overrides::Overrides;
pub use plan::PHASE_FORM;
pub use stage::{Stage, Verb};
pub use status::StatusFile;
