//! The members of a team, each a Markdown file whose body is its system prompt.

use std::io;
use std::path::PathBuf;

use serde::Deserialize;

use super::Team;
use super::layout::names_in;
use crate::sys::markdown;

pub const REVIEWER: &str = "reviewer";
pub const ORCHESTRATOR: &str = "orchestrator";

/// A person, as the sender or receiver of a message.
pub const USER: &str = "user";

pub const WORKER_NAMES: [&str; 24] = [
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa",
    "lambda", "mu", "nu", "xi", "omicron", "pi", "rho", "sigma", "tau", "upsilon", "phi", "chi",
    "psi", "omega",
];

pub struct Member {
    /// `None` is the run's own.
    pub model: Option<String>,
    pub system: String,
}

#[derive(Deserialize)]
#[serde(expecting = "`key: value` lines")]
struct Front {
    model: Option<String>,
}

impl Team {
    fn member_file(&self, name: &str) -> PathBuf {
        self.home().join(format!("agents/{name}.md"))
    }

    /// The workers in their order, then any others. An error where there is no install.
    pub fn members(&self) -> io::Result<Vec<String>> {
        let mut names = names_in(&self.home().join("agents"), "", ".md")?;
        names.retain(|name| Self::check_name(name).is_ok());
        names.sort_by_key(|name| {
            WORKER_NAMES
                .iter()
                .position(|worker| worker == name)
                .unwrap_or(usize::MAX)
        });
        match names.is_empty() {
            true => Err(io::Error::other(
                "no team is installed here; run `runner team install` first",
            )),
            false => Ok(names),
        }
    }

    pub fn check_member(&self, name: &str) -> io::Result<()> {
        let members = self.members()?;
        match members.iter().any(|member| member == name) {
            true => Ok(()),
            false => Err(io::Error::other(format!(
                "`{name}` is not in the team, which is: {}",
                members.join(", ")
            ))),
        }
    }

    pub fn workers(&self) -> io::Result<Vec<String>> {
        let mut names = self.members()?;
        names.retain(|name| name != REVIEWER && name != ORCHESTRATOR);
        Ok(names)
    }

    pub fn member(&self, name: &str) -> io::Result<Member> {
        self.check_member(name)?;
        let (Front { model }, system) = markdown::read_with_front_matter(&self.member_file(name))?;
        Ok(Member {
            model: model.filter(|model| model != "inherit"),
            system,
        })
    }
}
