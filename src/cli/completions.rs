//! `runner completions`

use clap::Args;
use clap_complete::Shell;

use super::error::{Exit, Result};
use super::{args, terminal};

#[derive(Args)]
pub struct CompletionsArgs {
    /// The shell to write them for
    shell: Shell,
}

pub fn completions(CompletionsArgs { shell }: &CompletionsArgs) -> Result<Exit> {
    // The generator panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(*shell, &mut args::command(), "runner", &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end())?;
    Ok(Exit::OK)
}
