//! Raymond's flags for what are commands here.

use clap::Args;

use super::args::Command;
use super::list::ListArgs;
use super::resume::ResumeArgs;
use super::run::RunArgs;
use super::status::StatusArgs;

#[derive(Args)]
#[group(multiple = false, conflicts_with_all = ["workflow", "run_id", "continue_session"])]
pub struct RaymondArgs {
    #[arg(long, hide = true, value_name = "ID")]
    resume: Option<String>,
    #[arg(long, hide = true, value_name = "ID")]
    status: Option<String>,
    #[arg(long, hide = true)]
    list: bool,
    #[arg(long, hide = true)]
    recover: bool,
    #[arg(long, hide = true)]
    init_config: bool,
}

impl RaymondArgs {
    /// What a command line with no command word asks for.
    pub fn command(self, run: RunArgs) -> Command {
        let json = run.settings.json;
        if self.resume.is_some() {
            Command::Resume(ResumeArgs {
                run: self.resume,
                agent: None,
                detach: run.detach,
                input: run.input,
                settings: run.settings,
            })
        } else if self.status.is_some() {
            Command::Status(StatusArgs {
                run: self.status,
                json,
            })
        } else if self.list || self.recover {
            Command::List(ListArgs {
                json,
                unfinished: self.recover,
            })
        } else if self.init_config {
            Command::Init
        } else {
            Command::Run(run)
        }
    }
}
