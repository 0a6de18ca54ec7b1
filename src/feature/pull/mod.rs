//! A feature's pull request: its branch, what GitHub says of it, and its review comments.

mod branch;
mod comments;
mod github;

pub use branch::{Checkout, Pushed};
pub use comments::{Comment, chosen};
pub use github::{GitHub, PullRequest};
