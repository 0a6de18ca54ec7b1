//! The commands, and the parsing of a command line into one.

mod input;
mod settings;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand};

pub use input::{InputArgs, read_text, variable};
pub use settings::SettingArgs;

use super::{
    answer, attach, cancel, clean, completions, convert, diagram, feature, lint, list, log, new,
    raymond, resume, rewind, run, say, serve, status, team, test,
};
use crate::sys::process::{DETACH_COMMAND, REAP_COMMAND};
use crate::sys::text;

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
    Say(say::SayArgs),
    /// Take over a stopped or waiting agent's conversation in Claude Code itself
    Attach(attach::AttachArgs),
    /// Make a new run that stands just before one of this run's steps
    Rewind(rewind::RewindArgs),
    /// Answer gates and watch runs in your browser, or through an HTTP API
    Serve(serve::ServeArgs),
    /// Carry out the steps of this project's runs on Temporal
    Worker,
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
    Test(test::TestArgs),
    /// Print a folder or zip workflow as one YAML file
    Convert(convert::ConvertArgs),
    /// Take a feature from its request to approved code
    Feature(feature::FeatureArgs),
    /// Build a feature with a team of agents that work in parallel
    Team(team::TeamArgs),
    /// Check Claude Code, its login, git and the config
    Doctor,
    /// Write a commented config to .runner/config.toml
    Init,
    #[command(name = REAP_COMMAND, hide = true)]
    Reap { ledger: PathBuf },
    #[command(name = DETACH_COMMAND, hide = true)]
    Detach { arguments: Vec<OsString> },
}

/// A command, and the Temporal server that it was given.
pub struct Request {
    pub command: Command,
    pub temporal: Option<String>,
}

const TEMPORAL: &str = "temporal";
const TAKE_TEMPORAL: [&str; 10] = [
    "run", "resume", "list", "status", "log", "answer", "say", "cancel", "serve", "worker",
];

pub fn command() -> clap::Command {
    let flag = Arg::new(TEMPORAL)
        .long(TEMPORAL)
        .value_name("ADDRESS")
        .help("The Temporal server that runs are on, as HOST:PORT");
    let with_flag = |command: clap::Command| match TAKE_TEMPORAL.contains(&command.get_name()) {
        true => command.arg(&flag),
        false => command,
    };
    Cli::command().arg(&flag).mut_subcommands(with_flag)
}

pub fn parse(arguments: impl Iterator<Item = OsString>) -> clap::error::Result<Request> {
    let arguments = protect_text(arguments.collect());
    let matches = (command().try_get_matches_from(&arguments))
        .map_err(|error| mistyped_command(&arguments).unwrap_or(error))?;
    let given = matches.subcommand().map_or(&matches, |(_, given)| given);
    let temporal = given.try_get_one(TEMPORAL).ok().flatten().cloned();
    let cli = Cli::from_arg_matches(&matches)?;
    match cli.command.unwrap_or_else(|| cli.raymond.command(cli.run)) {
        Command::Run(run) if run.workflow.is_none() => {
            let kind = clap::error::ErrorKind::MissingRequiredArgument;
            Err(Cli::command().error(kind, "name a workflow to run, such as `feat`"))
        }
        command => Ok(Request { command, temporal }),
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
