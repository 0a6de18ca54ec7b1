//! `runner say`

use clap::Args;

use super::error::{Error, Exit, Result};
use super::surroundings::{Surroundings, living_agent};
use super::terminal::{self, Bystander};
use crate::config::Flags;
use crate::driver;
use crate::gate::inbox::Letter;

#[derive(Args)]
pub struct SayArgs {
    /// A run's id, or the start of one
    run: String,
    /// What the agent should hear with its next turn
    text: String,
    /// The agent [default: main]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
}

pub async fn say(here: &Surroundings, args: SayArgs) -> Result<Exit> {
    if args.text.trim().is_empty() {
        return Err(Error::usage("there is nothing to say"));
    }
    let folder = here.project.find(&args.run)?;
    let agent = living_agent(&folder.replay()?, args.agent.as_deref())?
        .id
        .clone();
    let letter = Letter::Say {
        agent: agent.clone(),
        text: args.text,
    };
    driver::send(
        &folder,
        &here.config(Flags::new())?,
        &mut Bystander,
        &letter,
    )
    .await?;
    terminal::say(&format!("{agent} will hear that with its next turn"));
    Ok(Exit::OK)
}
