//! Runs on disk: finding them, locking them, and writing and replaying their journals.

mod folder;
mod line;
mod lock;
mod project;
mod reader;
mod removal;
mod writer;

pub use folder::RunFolder;
pub use line::encode;
pub use lock::Lock;
pub use project::Project;
pub use reader::Reader;
pub use writer::Journal;

#[cfg(test)]
mod tests;
