//! The `runner` binary, tested from outside with the real Claude Code on a scripted model.
#![allow(clippy::unwrap_used)]

mod answer;
mod ask;
mod attachments;
mod authoring;
mod commands;
mod config;
mod conversation;
mod convert;
mod cost;
mod edges;
mod examples;
mod failures;
mod feat;
mod gate;
mod journal;
mod kill;
mod ledger;
mod manifest;
mod manual;
mod permissions;
mod raymond;
mod reviews;
mod saving;
mod scripts;
mod signals;
mod sources;
mod stored;
mod support;
mod terminal;
mod testing;
mod workflow;
