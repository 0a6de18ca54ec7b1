//! `runner resume`

use clap::Args;

use super::args::{InputArgs, SettingArgs};
use super::ending::conclude;
use super::error::{Error, Exit, Result};
use super::prepared::PreparedRun;
use super::surroundings::Surroundings;
use super::terminal::{self, Bystander};
use crate::config::Flags;
use crate::driver;
use crate::gate::inbox;
use crate::gate::{self, Response};
use crate::journal::RunFolder;
use crate::machine::{Channel, Letter};

#[derive(Args)]
pub struct ResumeArgs {
    /// A run's id, or the start of one [default: the only unfinished run]
    pub run: Option<String>,
    /// Of the agents that have failed, retry this one alone; the run may be alive
    #[arg(long, value_name = "ID")]
    pub agent: Option<String>,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub settings: SettingArgs,
}

pub async fn resume(here: &Surroundings, args: ResumeArgs) -> Result<Exit> {
    let folder = match &args.run {
        Some(id) => here.project.find(id)?,
        None => pick(here)?,
    };
    if let Some(id) = &args.agent {
        if folder
            .replay()?
            .living_agent(Some(id))
            .map_err(Error::failed)?
            .halt
            .is_none()
        {
            return Err(Error::failed(format!(
                "{id} has not failed, so there is nothing to retry"
            )));
        }
        if folder.is_alive() {
            driver::send(
                &folder,
                &here.config(Flags::new())?,
                &mut Bystander,
                &Letter::Retry { agent: id.clone() },
            )
            .await?;
            terminal::say(&format!("{id} is trying again, in the live run"));
            return Ok(Exit::OK);
        }
    }
    let reply = args.input.text()?;
    let prepared =
        PreparedRun::resume(here, &folder, args.input.vars(), args.agent, &args.settings)?;
    if let Some(reply) = reply {
        post_reply(&folder, reply)?;
    }
    conclude(prepared.drive(here).await?)
}

fn post_reply(folder: &RunFolder, reply: String) -> Result<()> {
    let run = folder.replay()?;
    let no_gate = || {
        Error::usage(format!(
            "run {} has no open gate to take --input; resume it without",
            folder.id
        ))
    };
    let gate = run.open_gates().next().ok_or_else(no_gate)?;
    let answer = gate::respond(gate, &Response::Text(reply)).map_err(Error::failed)?;
    inbox::post(
        folder,
        &Letter::Answer {
            gate: gate.id.clone(),
            answer,
            channel: Channel::Command,
        },
    )?;
    Ok(())
}

fn pick(here: &Surroundings) -> Result<RunFolder> {
    let mut runs = here.project.replay_unfinished()?;
    if runs.iter().any(|(folder, _)| !folder.is_alive()) {
        runs.retain(|(folder, _)| !folder.is_alive());
    }
    if runs.len() > 1 {
        for (number, (folder, run)) in (1..).zip(&runs) {
            let status = run.status(folder.is_alive());
            terminal::say(&terminal::plain(&format!(
                "{number:>3}  {}  {status}  {}",
                folder.id, run.start.workflow
            )));
        }
        let number = terminal::ask("Which run? ").and_then(|reply| reply.parse::<usize>().ok());
        let chosen = number.and_then(|number| runs.into_iter().nth(number.checked_sub(1)?));
        return Ok(chosen
            .ok_or_else(|| {
                Error::usage("several runs are unfinished; name one: `runner resume RUN`")
            })?
            .0);
    }
    match runs.pop() {
        Some((folder, _)) => Ok(folder),
        None => {
            // A damaged journal must not pass for no run at all.
            here.project
                .unfinished_runs()?
                .iter()
                .try_for_each(|folder| folder.replay().map(drop))?;
            Err(Error::failed(
                "there is no unfinished run here; `runner list` shows the runs",
            ))
        }
    }
}
