//! The `runner` program. Its interface is the command line; `docs/architecture.md` maps the code.

mod agent;
mod gate;
mod machine;
mod sys;
mod workflow;
