//! The commands and the flags that a run takes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, CommandFactory, Parser, Subcommand};

use super::error::{Error, Result};
use super::{answer, cancel, convert, list, log, raymond, resume, run, status};
use super::{clean, completions, diagram, lint, new};
use crate::config::{Config, Flags, NOT_SKIP};
use crate::sys::process::{DETACH_COMMAND, REAP_COMMAND};
use crate::sys::{fs, text};
use crate::workflow::template;

/// Walks a folder of prompts and scripts as a state machine, and stops where it needs you.
#[derive(Parser)]
#[command(
    name = "runner",
    version,
    args_conflicts_with_subcommands = true,
    args_override_self = true
)]
#[command(arg_required_else_help = true, max_term_width = 100)]
#[command(after_help = "Example:\n  runner feat --input idea.md")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::RunArgs,
    #[command(flatten)]
    raymond: raymond::RaymondArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Start a run (the word `run` may be left out)
    Run(run::RunArgs),
    /// Go on with an interrupted, waiting, paused or failed run
    Resume(resume::ResumeArgs),
    /// List this project's runs, newest first
    List(list::ListArgs),
    /// Show where a run stands
    Status(status::StatusArgs),
    /// Show every step of a run, with its time, cost, prompt and reply
    Log(log::LogArgs),
    /// Answer a gate, whether or not its run is alive
    Answer(answer::AnswerArgs),
    /// Stop a run and all its processes, for good
    Cancel(cancel::CancelArgs),
    /// Steer a run: the text reaches the agent with its next turn
    Say(super::say::SayArgs),
    /// Take over a stopped or waiting agent's conversation in Claude Code itself
    Attach(super::attach::AttachArgs),
    /// Make a new run that stands just before one of this run's steps
    Rewind(super::rewind::RewindArgs),
    /// Answer gates and watch runs in your browser, or through an HTTP API
    Serve(super::serve::ServeArgs),
    /// Remove finished and cancelled runs
    Clean(clean::CleanArgs),
    /// Write a workflow to start from, in states/
    New(new::NewArgs),
    /// Find what is wrong in a workflow, without running it
    Lint(lint::LintArgs),
    /// Draw a workflow, as Mermaid or a web page
    Diagram(diagram::DiagramArgs),
    /// Print a script that completes commands and flags
    Completions(completions::CompletionsArgs),
    /// Run a workflow's tests, with no agent and no tokens
    Test(super::test::TestArgs),
    /// Print a folder or zip workflow as one YAML file
    Convert(convert::ConvertArgs),
    /// Take a feature from its request to approved code
    Feature(super::feature::FeatureArgs),
    /// Build a feature with a team of agents that work in parallel
    Team(super::team::TeamArgs),
    /// Check Claude Code, its login, git and the config
    Doctor,
    /// Write a commented config to .runner/config.toml
    Init,
    #[command(name = REAP_COMMAND, hide = true)]
    Reap { ledger: PathBuf },
    #[command(name = DETACH_COMMAND, hide = true)]
    Detach { arguments: Vec<OsString> },
}

pub fn command() -> clap::Command {
    Cli::command()
}

pub fn parse(arguments: impl Iterator<Item = OsString>) -> clap::error::Result<Command> {
    let arguments = protect_text(arguments.collect());
    let cli = Cli::try_parse_from(&arguments)
        .map_err(|error| mistyped_command(&arguments).unwrap_or(error))?;
    match cli.command.unwrap_or_else(|| cli.raymond.command(cli.run)) {
        Command::Run(run) if run.workflow.is_none() => {
            let kind = clap::error::ErrorKind::MissingRequiredArgument;
            Err(Cli::command().error(kind, "name a workflow to run, such as `feat`"))
        }
        command => Ok(command),
    }
}

/// To clap, the first word of `runner lnit flow` is a workflow, and the fault is in the second.
fn mistyped_command(arguments: &[OsString]) -> Option<clap::Error> {
    let [first, second] = [arguments.get(1)?.to_str()?, arguments.get(2)?.to_str()?];
    let mut cli = Cli::command();
    if first.starts_with('-') || second.starts_with('-') || cli.find_subcommand(first).is_some() {
        return None;
    }
    let message = match text::nearest(first, cli.get_subcommands().map(clap::Command::get_name)) {
        Some(near) => format!("`{first}` is not a command; did you mean `{near}`?"),
        None => format!("`{first}` is not a command, and a workflow takes its input with --input"),
    };
    Some(cli.error(clap::error::ErrorKind::InvalidSubcommand, message))
}

/// Lets a text start with a dash, as a list does, while a mistyped flag is still an error.
fn protect_text(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let is_text = |argument: &OsString| {
        let argument = argument.to_string_lossy();
        let name = argument.split('=').next().unwrap_or_default();
        name.starts_with('-') && name.contains(char::is_whitespace)
    };
    while let Some(at) = arguments
        .windows(2)
        .position(|pair| pair[0] == "--input" && is_text(&pair[1]))
    {
        let text = arguments.remove(at + 1);
        arguments[at].extend(["=".as_ref(), text.as_os_str()]);
    }
    if arguments.last().is_some_and(is_text) && !arguments.contains(&"--".into()) {
        arguments.insert(arguments.len() - 1, "--".into());
    }
    arguments
}

#[derive(Args, Default)]
pub struct InputArgs {
    /// The first state's {{input}}; with `resume`, the reply to the open gate
    #[arg(long, value_name = "TEXT", num_args = 0..=1, allow_negative_numbers = true)]
    input: Option<String>,
    /// Read that text from a file; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with = "input")]
    input_file: Option<PathBuf>,
    /// Set a variable
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    vars: Vec<(String, String)>,
}

impl InputArgs {
    pub fn text(&self) -> Result<Option<String>> {
        let from_file = self.input_file.as_deref().map(read_text).transpose()?;
        Ok(from_file.or_else(|| self.input.clone()))
    }

    pub fn vars(&self) -> BTreeMap<String, String> {
        self.vars.iter().cloned().collect()
    }
}

/// Reads a file or pipe that the command line names, or stdin for `-`.
pub fn read_text(path: &std::path::Path) -> Result<String> {
    let (name, bytes) = if path == "-" {
        (
            "stdin".into(),
            fs::read_within(std::io::stdin(), text::LIMIT),
        )
    } else {
        let file = std::fs::File::open(path);
        (
            path.to_string_lossy(),
            file.and_then(|file| fs::read_within(file, text::LIMIT)),
        )
    };
    let named = |error: &dyn std::fmt::Display| Error::failed(format!("{name}: {error}"));
    text::decode(&bytes.map_err(|error| named(&error))?).map_err(|error| named(&error))
}

pub fn variable(assignment: &str) -> std::result::Result<(String, String), String> {
    let (name, value) = assignment.split_once('=').ok_or("write it as NAME=VALUE")?;
    template::check_variable_name(name).map(|()| (name.to_owned(), value.to_owned()))
}

/// Each is also a key of the config, which alone knows how to read it.
#[derive(Args, Default)]
#[command(next_help_heading = "Settings")]
pub struct SettingArgs {
    /// The model for states that name none [default: the agent's own]
    #[arg(long, short_alias = 'm')]
    model: Option<String>,
    /// The effort for states that name none [default: the agent's own]
    #[arg(long)]
    effort: Option<String>,
    /// The agent to use [default: claude]
    #[arg(long)]
    backend: Option<String>,
    /// Pause once the run has cost this much
    #[arg(long, value_name = "USD", value_parser = setting("budget"))]
    budget: Option<String>,
    /// Retry a turn that is silent for this long; 0 for no limit [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = setting("timeout"))]
    timeout: Option<String>,
    /// Agent turns at once [default: 4]
    #[arg(long, value_name = "N", value_parser = setting("max_agents"))]
    pub max_agents: Option<String>,
    /// At a gate: wait, pause (exit 2) or reject (fail) [default: wait]
    #[arg(long, alias = "on-await", value_name = "WHAT", value_parser = setting("on_ask"))]
    on_ask: Option<String>,
    /// edits, ask, read-only or skip [default: edits]
    #[arg(long, value_name = "MODE", value_parser = setting("permissions"))]
    permissions: Option<String>,
    /// Pause at a usage limit instead of waiting for it to lift
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = setting("no_wait"))]
    no_wait: Option<String>,
    /// Record the working tree before every step, not only at gates
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = setting("snapshots"))]
    snapshots: Option<String>,
    /// Show only gates, prints, warnings and errors
    #[arg(long, short)]
    quiet: bool,
    /// Also show the agent's messages and what scripts write
    #[arg(long, short)]
    verbose: bool,
    /// Print events on stdout, one a line, in place of the result
    #[arg(long)]
    pub json: bool,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true", conflicts_with = "permissions")]
    dangerously_skip_permissions: Option<bool>,
    /// Raymond's label for the window's title, which changes nothing here
    #[arg(long = "name", hide = true)]
    _name: Option<String>,
    /// Raymond's way to keep no transcripts, which changes nothing here
    #[arg(long = "no-debug", hide = true)]
    _no_debug: bool,
}

fn setting(key: &'static str) -> impl Fn(&str) -> std::result::Result<String, String> + Clone {
    move |value| Config::check(key, value).map(|()| value.to_owned())
}

impl SettingArgs {
    /// The flags that a run keeps.
    pub fn lasting(&self) -> Flags {
        let skip = self
            .dangerously_skip_permissions
            .map(|skip| if skip { "skip" } else { NOT_SKIP });
        let permissions = self.permissions.clone().or(skip.map(str::to_owned));
        let given = [
            ("model", &self.model),
            ("effort", &self.effort),
            ("backend", &self.backend),
            ("budget", &self.budget),
            ("timeout", &self.timeout),
            ("max_agents", &self.max_agents),
            ("on_ask", &self.on_ask),
            ("permissions", &permissions),
            ("no_wait", &self.no_wait),
            ("snapshots", &self.snapshots),
        ];
        given
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value.clone()?)))
            .collect()
    }

    /// A run's flags, with those that shape this process's output and last no longer than it does.
    pub fn with_passing(&self, lasting: &Flags) -> Flags {
        let given = [
            ("quiet", self.quiet),
            ("verbose", self.verbose),
            ("json", self.json),
        ];
        given
            .into_iter()
            .filter(|(_, on)| *on)
            .map(|(key, _)| (key.to_owned(), "true".to_owned()))
            .chain(lasting.clone())
            .collect()
    }
}
