//! Runs one test on the real driver.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::PathBuf;

use super::cast::Cast;
use super::scratch::Scratch;
use super::suite::{Case, Suite};
use super::trace::{Trace, Way};
use super::verdict::{self, Fault};
use crate::config::Config;
use crate::driver::{Driver, Observer, Outcome};
use crate::gate::Notice;
use crate::journal::{Journal, RunFolder};
use crate::machine::{Event, MAIN, Record, Run, Start, Status};
use crate::steps::StandIns;
use crate::workflow::Workflow;

#[derive(Clone, Copy, Default)]
pub struct Trial {
    /// Run it again, with a stop and a resume at every step.
    pub crash: bool,
    /// Keep the folder of a run that fails its test.
    pub keep: bool,
}

#[derive(Default)]
pub struct Report {
    /// Each starts with its file and line. There are none if the test passed.
    pub faults: Vec<String>,
    pub kept: Option<PathBuf>,
    /// The signal that cut the test short, if one did.
    pub signal: Option<i32>,
    /// Only of a test that passed.
    pub(super) ways: HashSet<Way>,
}

/// One run of a test, and how it went.
struct Take {
    scratch: Scratch,
    trace: Trace,
    faults: Vec<Fault>,
    signal: Option<i32>,
}

impl Trial {
    pub async fn run(self, suite: &Suite, case: &Case) -> io::Result<Report> {
        let mut take = Take::of(suite, case, false).await?;
        let mut when = "";
        if self.crash && take.faults.is_empty() && take.signal.is_none() {
            let calm = std::mem::replace(&mut take, Take::of(suite, case, true).await?);
            if take.faults.is_empty() {
                take.faults = verdict::compare(&calm.trace, &take.trace);
            }
            when = "with a stop and a resume at every step, ";
        }
        let word = |fault: &Fault| {
            let line = case.line_of(&fault.key).unwrap_or(1);
            format!("{}:{line}: {when}{}", case.file, fault.message)
        };
        let passed = take.faults.is_empty();
        Ok(Report {
            faults: take.faults.iter().map(word).collect(),
            kept: (self.keep && !passed && take.signal.is_none()).then(|| take.scratch.keep()),
            signal: take.signal,
            ways: if passed {
                take.trace.ways
            } else {
                HashSet::new()
            },
        })
    }
}

impl Take {
    async fn of(suite: &Suite, case: &Case, crash: bool) -> io::Result<Self> {
        let scratch = Scratch::new(&case.test)?;
        let folder = &scratch.folder;
        let cast = Cast::new(&case.test, &suite.scope, folder);
        let overdue = async {
            match case.timeout.limit() {
                Some(limit) => tokio::time::sleep(limit).await,
                None => std::future::pending().await,
            }
            let why = format!(
                "the test took more than {}; if nothing hangs or loops, raise `timeout`",
                case.timeout
            );
            cast.object(Fault::at("timeout", why));
            std::future::pending().await
        };
        let outcome = tokio::select! {
            outcome = drive(folder, start(suite, case, folder), &cast, crash) => outcome?,
            never = overdue => never,
        };
        let trace = Trace::of(folder)?;
        let faults = match cast.fault() {
            Some(fault) => {
                let path = trace.paths().remove(MAIN).unwrap_or_default();
                vec![fault.followed_by(&format!(
                    "\npath so far: {}",
                    verdict::route(&path, path.len())
                ))]
            }
            None => {
                let mut faults = verdict::judge(&case.test.expect, folder, &trace, &outcome.ending);
                faults.extend(cast.unplayed());
                faults
            }
        };
        Ok(Self {
            scratch,
            trace,
            faults,
            signal: outcome.signal,
        })
    }
}

fn start(suite: &Suite, case: &Case, folder: &RunFolder) -> Start {
    Start {
        run_id: folder.id.clone(),
        nonce: "000000".into(),
        workflow: suite.scope.to_string(),
        workflow_id: None,
        scope: suite.scope.clone(),
        state: case.start.clone(),
        dir: folder.project.root.clone(),
        input: case.test.input.clone(),
        vars: case.test.vars.clone(),
        flags: BTreeMap::new(),
        options: Config::default().options,
        defaults: Default::default(),
        continues: None,
    }
}

/// Nothing of the run but its folder lasts from one driver to the next.
async fn drive(folder: &RunFolder, start: Start, cast: &Cast, crash: bool) -> io::Result<Outcome> {
    let manifest = Workflow::open(&start.scope).and_then(|workflow| workflow.manifest());
    let environment = (manifest.map_err(io::Error::other)?)
        .environment(|name| std::env::var(name).unwrap_or_default());
    let config = Config {
        environment,
        ..Config::default()
    };
    let mut saboteur = Saboteur {
        cast,
        crash,
        steps: 0,
    };
    let mut driver = Driver::start(folder, start, config.clone(), &mut saboteur)?;
    loop {
        driver.rehearse(cast.clone());
        let outcome = driver.drive().await?;
        if outcome.ending.status != Status::Interrupted
            || outcome.signal.is_some()
            || cast.fault().is_some()
        {
            return Ok(outcome);
        }
        cast.renew();
        driver = Driver::new(
            Journal::open(folder, folder.lock()?)?,
            config.clone(),
            &mut saboteur,
        )?;
        driver.resume(BTreeMap::new(), BTreeMap::new(), None);
    }
}

/// Under `--crash`, stops the run whenever a step has ended, or is about to begin.
struct Saboteur<'a> {
    cast: &'a Cast,
    crash: bool,
    /// How many had begun when it last looked.
    steps: u64,
}

impl Observer for Saboteur<'_> {
    fn record(&mut self, run: &Run, record: &Record) {
        let is_boundary = run.steps > self.steps || matches!(record.event, Event::Moved(_));
        self.steps = run.steps;
        // A resume is meant to change the course of these: it gives them fresh tries.
        let is_struggling = || {
            run.agents().iter().any(|agent| {
                agent.halt.is_some()
                    || agent
                        .visit
                        .as_ref()
                        .is_some_and(|visit| visit.reminder.is_some())
            })
        };
        if self.crash && is_boundary && !is_struggling() {
            self.cast.stop().cancel();
        }
    }

    fn notice(&mut self, _: Notice) {}
}
