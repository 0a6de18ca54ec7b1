//! `runner <workflow>`

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;

use super::args::{InputArgs, SettingArgs};
use super::error::{Error, Exit, Result};
use super::surroundings::{Surroundings, environment};
use super::terminal::{self, Display};
use super::{resume, session};
use crate::agent::claude::Sessions;
use crate::driver::Driver;
use crate::journal::RunFolder;
use crate::machine::{Anchor, OnAsk, Start};
use crate::workflow::{self, Manifest, Scope, Severity, Workflow};

#[derive(Args)]
pub struct RunArgs {
    /// A folder, zip or YAML file, a state in one, or the name of a workflow in states/ or of a bundled one
    pub workflow: Option<String>,
    #[command(flatten)]
    pub input: InputArgs,
    /// Name the run yourself
    #[arg(long, alias = "workflow-id", value_name = "ID", value_parser = |id: &str| RunFolder::check_id(id).map(|()| id.to_owned()))]
    pub run_id: Option<String>,
    /// Start from a branch of your latest Claude Code conversation in this folder
    #[arg(long)]
    pub continue_session: bool,
    #[command(flatten)]
    pub settings: SettingArgs,
}

pub async fn run(here: &Surroundings, args: RunArgs) -> Result<Exit> {
    let given = args.workflow.unwrap_or_default();
    let found = here.locate(&given)?;
    let workflow = Workflow::open(&found.scope)?;
    let state = found.first_state(&workflow)?;
    let manifest = workflow.manifest()?;
    let problems = [
        manifest.warnings.clone(),
        workflow::preflight(&workflow, &state),
    ]
    .concat();
    if problems
        .iter()
        .any(|problem| problem.severity == Severity::Error)
    {
        return Err(Error::Workflow(problems));
    }
    problems
        .iter()
        .for_each(|problem| terminal::say(&terminal::problem(problem)));

    let flags = args.settings.lasting();
    let mut config = here.config(
        flags
            .clone()
            .into_iter()
            .chain(args.settings.passing())
            .collect(),
    )?;
    let input = args.input.text()?;
    manifest.admit(input.as_deref()).map_err(Error::usage)?;
    if manifest.requires_human_input && config.options.on_ask == OnAsk::Reject {
        let title = manifest.title();
        return Err(Error::failed(format!(
            "{title} requires human input; run it with `--on-ask wait` or `pause`"
        )));
    }
    config.fall_back_on(&manifest.defaults());
    config.environment = environment_of(&manifest);
    let nonce = new_nonce();
    let start = Start {
        run_id: args
            .run_id
            .clone()
            .unwrap_or_else(|| run_id(&found.scope, &nonce)),
        nonce,
        workflow: given,
        scope: found.scope,
        state,
        dir: working_directory(here, &manifest)?,
        input,
        vars: args.input.vars(),
        flags,
        options: config.options.clone(),
        defaults: manifest.defaults(),
        continues: args
            .continue_session
            .then(|| latest_conversation(here))
            .transpose()?,
    };
    if let Some(twin) = offer_twin(here, &start, args.run_id.is_none())? {
        return resume::take_up(here, &twin, None, start.vars, None, &args.settings).await;
    }
    let folder = here.project.run(&start.run_id);
    let mut display = Display::new(here, &folder, &config);
    let outcome = Driver::start(&folder, start, config.clone(), &mut display)?
        .drive()
        .await;
    session::conclude(display, &folder, &config, outcome)
}

fn working_directory(here: &Surroundings, manifest: &Manifest) -> Result<PathBuf> {
    let Some(named) = &manifest.working_directory else {
        return Ok(here.dir.clone());
    };
    let dir = here.dir.join(named);
    (dir.canonicalize().ok().filter(|dir| dir.is_dir())).ok_or_else(|| {
        Error::failed(format!(
            "the workflow's `working_directory`, {}, is not a folder",
            dir.display()
        ))
    })
}

/// Expanded anew by each process that drives the run, so that no secret is ever stored.
pub fn environment_of(manifest: &Manifest) -> BTreeMap<String, String> {
    manifest.environment(|name| {
        environment(name).unwrap_or_else(|| {
            let news = format!("the workflow's `environment` uses ${{{name}}}, which is not set");
            terminal::say(&terminal::warning(&news));
            String::new()
        })
    })
}

fn latest_conversation(here: &Surroundings) -> Result<Anchor> {
    let none = "--continue-session: Claude Code has no conversation in this folder";
    Sessions::find(&environment)
        .latest(&here.dir)
        .ok_or_else(|| Error::failed(none))
}

pub fn new_nonce() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..6].to_owned()
}

pub fn run_id(scope: &Scope, nonce: &str) -> String {
    let name: String = scope
        .name()
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || *c == '-')
        .take(24)
        .collect();
    format!("{name}-{nonce}")
        .trim_start_matches('-')
        .to_lowercase()
}

/// Mentions an unfinished run of the same job, and returns it if the user would rather resume it.
fn offer_twin(here: &Surroundings, start: &Start, may_offer: bool) -> Result<Option<RunFolder>> {
    let job = |start: &Start| (start.scope.clone(), start.dir.clone(), start.input.clone());
    let mut runs = here.unfinished()?.into_iter();
    let Some((folder, run)) =
        runs.find(|(folder, run)| job(&run.start) == job(start) && folder.id != start.run_id)
    else {
        return Ok(None);
    };
    let (id, alive) = (&folder.id, folder.is_alive());
    let mut news = format!(
        "run {id} has the same workflow and input, and is unfinished ({})",
        run.status(alive)
    );
    if !alive {
        news += &format!("; `runner resume {id}` goes on with it");
    }
    terminal::say(&terminal::warning(&news));
    let reply = (may_offer && !alive)
        .then(|| terminal::ask("Resume it instead? [Y/n] "))
        .flatten();
    Ok(reply
        .filter(|reply| !reply.to_lowercase().starts_with('n'))
        .map(|_| folder))
}
