//! `runner resume`

use std::collections::BTreeMap;

use clap::Args;

use super::args::{InputArgs, SettingArgs};
use super::error::{Error, Exit, Result};
use super::session;
use super::surroundings::{Surroundings, living_agent};
use super::terminal::{self, Bystander, Display};
use crate::config::Flags;
use crate::driver::{self, Driver, Outcome};
use crate::gate::inbox::{self, Letter};
use crate::gate::{self, Response};
use crate::journal::{Journal, RunFolder};
use crate::machine::{Channel, Phase, Run, Status};
use crate::workflow::Workflow;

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
        if living_agent(&folder.replay()?, Some(id))?.halt.is_none() {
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
    take_up(
        here,
        &folder,
        args.input.text()?,
        args.input.vars(),
        args.agent,
        &args.settings,
    )
    .await
}

pub async fn take_up(
    here: &Surroundings,
    folder: &RunFolder,
    reply: Option<String>,
    vars: BTreeMap<String, String>,
    only: Option<String>,
    settings: &SettingArgs,
) -> Result<Exit> {
    let journal = Journal::open(folder, folder.lock()?)?;
    let run = journal.run();
    let mut flags = run.start.flags.clone();
    flags.extend(settings.lasting());
    let mut config = here.config(
        flags
            .clone()
            .into_iter()
            .chain(settings.passing())
            .collect(),
    )?;
    config.fall_back_on(&run.start.defaults);
    let mut display = Display::new(here, folder, &config);

    match run.ending.clone().filter(|_| run.is_over()) {
        Some(ending) if ending.status == Status::Cancelled || reply.is_some() => {
            return Err(Error::failed(format!(
                "run {} is over ({}), and cannot be resumed",
                folder.id, ending.status
            )));
        }
        // Whoever killed it cannot know that it had just ended, so this is no error.
        Some(ending) => {
            terminal::say(&format!("run {} had already ended", folder.id));
            let outcome = Outcome {
                run: journal.into_run(),
                ending,
                signal: None,
            };
            return session::conclude(display, folder, &config, Ok(outcome));
        }
        None => check_states(run)?,
    }
    // The first workflow may be gone once the run has become another.
    if let Ok(workflow) = Workflow::open(&run.start.scope) {
        config.environment = super::run::environment_of(&workflow.manifest()?);
    }
    if let Some(reply) = reply {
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
    }
    let mut driver = Driver::new(journal, config.clone(), &mut display)?;
    driver.resume(flags, vars, only);
    let outcome = driver.drive().await;
    session::conclude(display, folder, &config, outcome)
}

/// A resume that could only fail on a missing state changes nothing.
fn check_states(run: &Run) -> Result<()> {
    let to_be_read = |phase: &Phase| {
        matches!(
            phase,
            Phase::Arriving | Phase::Ready | Phase::Working | Phase::Resting { .. }
        )
    };
    for agent in run
        .agents()
        .iter()
        .filter(|agent| to_be_read(&agent.phase) && agent.gate.is_none())
    {
        if let Err(problem) =
            Workflow::open(&agent.place.scope).and_then(|workflow| workflow.resolve(&agent.state))
        {
            return Err(Error::failed(format!(
                "{problem}\nThe run is unchanged; put {} back, and resume again.",
                agent.state
            )));
        }
    }
    Ok(())
}

fn pick(here: &Surroundings) -> Result<RunFolder> {
    let mut runs = here.unfinished()?;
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
