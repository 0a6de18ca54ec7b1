//! A run as a pure function of its journal.

mod gate;
mod turn;

pub use gate::*;
pub use turn::*;
