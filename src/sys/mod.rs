//! One helper for each thing that the operating system makes hard to get right.

pub mod changes;
pub mod edit;
pub mod fs;
pub mod git;
pub mod markdown;
pub mod period;
pub mod process;
pub mod secret;
pub mod text;
pub mod yaml;

#[cfg(test)]
pub mod property;
