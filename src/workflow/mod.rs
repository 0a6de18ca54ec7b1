//! The workflow language.

mod access;

pub use access::{Permissions, Tools};
