//! Runs as they are shown. The JSON of these types is part of the command line's contract.

mod board;
mod feature;
mod graph;

mod steps;

pub use board::Board;
pub use feature::{FeatureView, is_run_of, works_on};
pub use graph::GraphView;

pub use steps::{StepLog, StepView};
