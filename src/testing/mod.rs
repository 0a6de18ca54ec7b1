//! Workflow tests: a real run, in which a file plays the agent and the human.
//!
//! `suite` reads the files (`format`, `shapes`, `pattern`). `trial` drives one in a `scratch`
//! repository, with a `cast` to play its parts. A `trace` of the journal then serves `verdict`,
//! `coverage`, and `recall`, which goes the other way: from a run to its test.

mod cast;
mod coverage;
mod format;
mod pattern;
mod recall;
mod scratch;
mod shapes;
mod suite;
mod trace;
mod trial;
mod verdict;

pub use coverage::Coverage;
pub use recall::recall;
pub use scratch::blinded;
pub use suite::{Case, Suite};
pub use trial::{Report, Trial};
