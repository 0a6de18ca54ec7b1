//! One helper for each thing that the operating system makes hard to get right.

pub mod fs;
pub mod process;
pub mod text;

#[cfg(test)]
pub mod property;
