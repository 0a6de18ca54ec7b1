//! Runs on Temporal. `docs/temporal.md` says how it behaves.
//!
//! The `conductor` is the loop, inside a `workflow`. It hands each `job` to a `worker`, where the
//! run's `station` has a crew carry it out. Commands speak to the run through a `server`, and from a
//! machine without the project's folder through a `mirror`, which sends a worker on an `errand`.

mod activities;
mod conductor;
mod dispatch;
mod errand;
mod follow;
mod job;
mod mirror;
mod payloads;
mod refusal;
mod server;
mod station;
mod worker;
mod workflow;

pub use server::Server;
pub use worker::work;
