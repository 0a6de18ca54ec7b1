//! `runner cancel`

use clap::Args;

use super::error::{Error, Exit, Result};
use super::surroundings::Surroundings;
use super::terminal::{self, Bystander};
use crate::config::Flags;
use crate::driver;
use crate::machine::Status;

#[derive(Args)]
pub struct CancelArgs {
    /// A run's id, or the start of one
    run: String,
}

pub async fn cancel(here: &Surroundings, args: &CancelArgs) -> Result<Exit> {
    let folder = here.project.find(&args.run)?;
    // A mistake in the config must not keep a run going.
    let config = here.config(Flags::new()).unwrap_or_default();
    driver::cancel(&folder, &config, &mut Bystander).await?;
    match folder.replay()?.status(false) {
        Status::Cancelled => terminal::say(&format!("run {} is cancelled", folder.id)),
        status => {
            return Err(Error::failed(format!(
                "run {} had already ended ({status})",
                folder.id
            )));
        }
    }
    Ok(Exit::OK)
}
