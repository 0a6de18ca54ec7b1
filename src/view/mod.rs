//! Runs as they are shown. The JSON of these types is part of the command line's contract.

mod board;
mod feature;
mod status;
mod steps;

pub use board::Board;
pub use feature::FeatureView;
pub use status::RunView;
pub use steps::{StepLog, StepView};
