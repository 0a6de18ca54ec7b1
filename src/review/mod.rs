//! A second model's opinion: what is asked of it, and how its verdict is read and written down.

mod openai;
mod opinion;
mod schema;
mod verdict;

pub use openai::{Question, Reviewer};
pub use opinion::{Opinion, Verdict};
pub use schema::Schema;
pub use verdict::{Review, not_reviewed};
