//! `specs/<id>/feature.yaml`: where a feature stands, for other tools to read and to write.
//!
//! A change is made to the parsed [`Ledger`], and `splice` carries the difference into the text.

mod check;
mod document;
mod fields;
mod follow;
mod phase;
mod spell;
mod splice;
mod step;
mod summary;
mod tasks;
#[cfg(test)]
mod tests;

use std::io;
use std::path::PathBuf;

pub use check::{Finding, Level, check, repair};
pub use follow::follow;
pub(super) use follow::follow_while_held;
pub use step::{REVIEW_ROUNDS, Step, check_unblocked, record, task_failed};
pub use summary::{ReviewLoop, Summary, summary};

use super::{Feature, StatusFile};
use crate::journal::Project;
use crate::sys::fs::{self, At};

pub(super) const FOLDER: &str = "specs";

/// The ledger's path from the project's root.
pub fn relative(feature: &Feature) -> String {
    format!("{FOLDER}/{}/feature.yaml", feature.id)
}

pub fn path(feature: &Feature) -> PathBuf {
    feature.project.root.join(relative(feature))
}

/// The features that have a ledger, a status file or both, by id.
pub fn features(project: &Project) -> io::Result<Vec<Feature>> {
    let folder = project.root.join(FOLDER);
    let entries = folder
        .is_dir()
        .then(|| folder.read_dir().at(&folder))
        .transpose()?;
    let ids = entries
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let mut features = Feature::all(project)?;
    features.extend(
        ids.map(|id| Feature {
            project: project.clone(),
            id,
        })
        .filter(|feature| path(feature).exists()),
    );
    features.sort_by(|a, b| a.id.cmp(&b.id));
    features.dedup_by(|a, b| a.id == b.id);
    Ok(features)
}

/// `None` for a feature outside the pipeline.
fn status_of(feature: &Feature) -> io::Result<Option<StatusFile>> {
    fs::optional(feature.status())
}
