//! The language's tests once more, from the same files. A `Project` made under this module's name
//! runs on Temporal and keeps a worker, which gets every signal that stops one of its runners.
//! What holds for the local driver alone is tested in `local.rs`.
#![allow(clippy::duplicate_mod)]

use crate::support::{ECHO, Project, Temporal};

#[path = "ask.rs"]
mod ask;
#[path = "attachments.rs"]
mod attachments;
#[path = "calls.rs"]
mod calls;
#[path = "conversation.rs"]
mod conversation;
#[path = "cost.rs"]
mod cost;
#[path = "edges.rs"]
mod edges;
#[path = "failures.rs"]
mod failures;
#[path = "feat.rs"]
mod feat;
#[path = "forks.rs"]
mod forks;
#[path = "frontmatter.rs"]
mod frontmatter;
#[path = "gate.rs"]
mod gate;
#[path = "manifest.rs"]
mod manifest;
#[path = "permissions.rs"]
mod permissions;
#[path = "reviews.rs"]
mod reviews;
#[path = "scripts.rs"]
mod scripts;
#[path = "sources.rs"]
mod sources;
#[path = "waits.rs"]
mod waits;
#[path = "workflow.rs"]
mod workflow;
#[path = "worktrees.rs"]
mod worktrees;

#[test]
fn a_run_in_this_module_is_a_temporal_workflow() {
    let project = Project::new().state("START.sh", ECHO);
    project
        .run("flow --run-id witness --input x")
        .ends_with("x");
    let activities = Temporal::shared().events("witness", "ACTIVITY_TASK_COMPLETED");
    assert!(!activities.is_empty());
}
