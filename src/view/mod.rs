//! Runs as they are shown. The JSON of these types is part of the command line's contract.

mod status;
mod steps;

pub use status::RunView;
pub use steps::{StepLog, StepView};
