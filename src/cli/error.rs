//! How a command ends: its exit code, and its last words if it failed.

use std::io;
use std::process::ExitCode;

use super::terminal;
use crate::workflow::Problem;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit(u8);

impl Exit {
    pub const OK: Self = Self(0);
    pub const FAILED: Self = Self(1);
    pub const ASKING: Self = Self(2);
    pub const PAUSED: Self = Self(3);
    pub const USAGE: Self = Self(64);

    pub fn signalled(signal: i32) -> Self {
        Self(u8::try_from(128 + signal).unwrap_or(u8::MAX))
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        exit.0.into()
    }
}

#[derive(Debug)]
pub enum Error {
    /// The command line is at fault.
    Usage(String),
    Failed(String),
    Workflow(Vec<Problem>),
    /// Whoever read our output has had enough.
    ClosedPipe,
}

impl Error {
    pub fn usage(message: impl ToString) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn failed(message: impl ToString) -> Self {
        Self::Failed(message.to_string())
    }

    pub fn show(self) -> Exit {
        match &self {
            Self::Usage(message) | Self::Failed(message) => {
                terminal::say(&terminal::error(message))
            }
            Self::Workflow(problems) => problems
                .iter()
                .for_each(|problem| terminal::say(&terminal::problem(problem))),
            Self::ClosedPipe => return Exit::OK,
        }
        if matches!(self, Self::Usage(_)) {
            Exit::USAGE
        } else {
            Exit::FAILED
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::failed(error)
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Workflow(vec![problem])
    }
}
