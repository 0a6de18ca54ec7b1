//! `runner rewind`

use clap::Args;

use super::error::{Error, Exit, Result};
use super::session::{new_nonce, run_id};
use super::surroundings::Surroundings;
use super::terminal;
use crate::driver::Rewind;

#[derive(Args)]
pub struct RewindArgs {
    /// A run's id, or the start of one
    run: String,
    /// The first step to do again, as `runner log` numbers it
    step: u64,
    /// Also restore the working tree, after saving the present one; the workflow's files stay
    #[arg(long)]
    files: bool,
}

pub fn rewind(here: &Surroundings, args: &RewindArgs) -> Result<Exit> {
    let old = here.project.find(&args.run)?;
    let rewind = Rewind::plan(&old, args.step)?;
    let nonce = new_nonce();
    let new = here.project.run(&run_id(&rewind.run.start.scope, &nonce));
    if args.files {
        rewind.snapshot()?;
        if old.is_alive()
            && !rewind
                .run
                .agents()
                .iter()
                .all(|agent| agent.has_ended() || agent.open_gate().is_some())
        {
            return Err(Error::failed(format!(
                "run {} is at work on those files; stop it first",
                old.id
            )));
        }
        let saved = rewind.restore_files(&new)?;
        terminal::say(&format!(
            "The files are restored. To undo that: git restore --source={saved} --worktree -- :/"
        ));
    }
    rewind.create(&new, nonce)?;
    terminal::print(&new.id)?;
    terminal::say(&format!(
        "It stands just before step {}. To go on:\nrunner resume {}",
        args.step, new.id
    ));
    Ok(Exit::OK)
}
