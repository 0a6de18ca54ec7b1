//! The loop: ask the machine what is next, have a step do it, journal what came of it.

mod crew;
mod local;
mod mail;
mod rewind;
mod signals;

pub use local::{AtGate, Attendant, Driver};
pub use mail::{Verdict, answer, bar_stand_ins, cancel, say, send};
pub use rewind::Rewind;

use crate::agent::Progress;
use crate::gate::Notice;
use crate::machine::{Ending, Gate, Record, Run};

pub struct Outcome {
    /// It paused because its attendant left it at a gate state.
    pub left_at_gate: bool,
    pub run: Run,
    pub ending: Ending,
    /// The signal that stopped it, if one did.
    pub signal: Option<i32>,
}

/// Whoever shows a run to a person. It hears of a record only once that is durable.
pub trait Observer {
    /// `run` may be a few records ahead.
    fn record(&mut self, _run: &Run, _record: &Record) {}

    fn progress(&mut self, _run: &Run, _agent: &str, _progress: Progress) {}

    fn notice(&mut self, notice: Notice);

    /// The gate is open, and nobody has answered it yet.
    fn waiting(&mut self, _run: &Run, _gate: &Gate) {}

    /// The driver has nothing to do for now. Called at least once a second.
    fn idle(&mut self, _run: &Run) {}
}
