//! Drives a run in this process, from taking it up to letting go of it.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::{JoinError, JoinSet};
use tokio::time::MissedTickBehavior;

use super::flights::Flights;
use super::pool::{Pool, Seat};
use super::signals::{Heard, Signals};
use super::{Observer, notify};
use crate::config::{Config, Flags};
use crate::gate::{Claims, Desk, Notice};
use crate::journal::{Journal, OutputWriter, Reader, RunFolder};
use crate::machine::{AgentState, Ending, Event, Prompt, Run, Standstill, Start, Status};
use crate::review::Reviewer;
use crate::steps::{self, Context, Report, StandIns};
use crate::sys::fs;
use crate::sys::process::{self, Keeper};
use crate::workflow::GateSettings;

/// How often the inbox is looked at even if nobody rings.
const TICK: Duration = Duration::from_secs(1);

pub struct Driver<'a> {
    pub(super) journal: Journal,
    output: OutputWriter,
    pub(super) context: Arc<Context>,
    pub(super) observer: &'a mut dyn Observer,
    reports: mpsc::UnboundedReceiver<Report>,
    /// The agents whose next action may have changed.
    pub(super) stirred: VecDeque<String>,
    /// The agents that wait for one of the `max_agents` places.
    pub(super) queued: VecDeque<String>,
    pub(super) tasks: JoinSet<Done>,
    pub(super) flights: Flights,
    pub(super) pool: Pool,
    pub(super) attendant: Option<Attendant>,
    /// The state at which the attendant left the run.
    pub(super) left_at: Option<String>,
    notifications: JoinSet<()>,
}

/// How a step or a watch ended.
pub(super) enum Done {
    Step {
        agent: String,
        event: Event,
        seat: Option<Seat>,
    },
    Watch {
        agent: String,
        event: io::Result<Event>,
    },
}

/// Says what becomes of a gate state before anyone is asked.
pub type Attendant = Box<dyn FnMut(&AgentState, &GateSettings) -> AtGate>;

pub enum AtGate {
    Open,
    /// The answer is known already.
    Pass {
        next: String,
        input: String,
    },
    /// The run pauses here, with no file written.
    Leave,
}

pub struct Outcome {
    /// It paused because its attendant left it at a gate state.
    pub left_at_gate: bool,
    pub run: Run,
    pub ending: Ending,
    /// The signal that stopped it, if one did.
    pub signal: Option<i32>,
}

impl<'a> Driver<'a> {
    pub fn start(
        folder: &RunFolder,
        start: Start,
        config: Config,
        observer: &'a mut dyn Observer,
    ) -> io::Result<Self> {
        let journal = Journal::create(folder, Vec::new(), [Event::Started(Box::new(start))])?;
        observer.record(journal.run(), &Reader::open(folder)?.first()?);
        Self::new(journal, config, observer)
    }

    /// Takes the run as the journal has it, and ends whatever a dead process left running.
    pub fn new(
        journal: Journal,
        config: Config,
        observer: &'a mut dyn Observer,
    ) -> io::Result<Self> {
        let folder = journal.folder().clone();
        fs::private_folder(&folder.step_files())?;
        let keeper = Keeper::open(&folder.processes())?;
        let (sender, reports) = mpsc::unbounded_channel();
        let notices = sender.clone();
        let desk = Desk::new(folder.kept(), config.settle, move |notice| {
            drop(notices.send(Report::Desk(notice)))
        });
        let claims = Claims::new(folder.clone(), desk.clone());
        let mut driver = Self {
            journal,
            output: OutputWriter::new(&folder),
            context: Arc::new(Context {
                folder,
                config,
                keeper,
                desk,
                claims,
                reviewer: Reviewer::default(),
                reports: sender,
                stand_ins: OnceLock::new(),
            }),
            observer,
            reports,
            stirred: VecDeque::new(),
            queued: VecDeque::new(),
            tasks: JoinSet::new(),
            flights: Flights::default(),
            pool: Pool::default(),
            attendant: None,
            left_at: None,
            notifications: JoinSet::new(),
        };
        for (agent, event) in driver.run().lost_attempts() {
            driver.record(&agent, event);
        }
        Ok(driver)
    }

    /// Makes this run a workflow test.
    pub fn rehearse(&mut self, stand_ins: impl StandIns + 'static) {
        self.context.stand_ins.get_or_init(|| Box::new(stand_ins));
    }

    pub fn attend(&mut self, attendant: Option<Attendant>) {
        self.attendant = attendant;
    }

    pub fn resume(&mut self, flags: Flags, vars: BTreeMap<String, String>, only: Option<String>) {
        let options = self.context.config.options.clone();
        self.journal.record(
            None,
            Event::Resumed {
                flags,
                options,
                vars,
                only,
            },
        );
    }

    /// Goes on until the run ends, has to pause, or is told to stop.
    ///
    /// It needs a single-threaded runtime: a step is spawned before its record is committed, and
    /// must not start until the driver next waits.
    pub async fn drive(mut self) -> io::Result<Outcome> {
        let mut signals = Signals::listen()?;
        process::raise_file_limit();
        self.stirred = self
            .run()
            .agents()
            .iter()
            .map(|agent| agent.id.clone())
            .collect();
        let ended = self.keep_going(&mut signals).await;
        let stopped = tokio::select! {
            stopped = self.stop(ended) => stopped,
            signal = signals.stop() => {
                self.context.keeper.kill_all();
                Ok((Status::Interrupted.into(), Some(signal)))
            }
        };
        let (ending, signal) = stopped?;
        Ok(Outcome {
            left_at_gate: self.left_at.is_some() && ending.status == Status::Paused,
            run: self.journal.into_run(),
            ending,
            signal,
        })
    }

    async fn keep_going(&mut self, signals: &mut Signals) -> io::Result<(Ending, Option<i32>)> {
        for agent in self.run().agents() {
            self.context.claims.keep_unwatched(agent)?;
        }
        let mut tick = tokio::time::interval(TICK);
        tick.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut has_mail = true;
        let test_stop = self
            .context
            .stand_ins
            .get()
            .map(|test| test.stop())
            .unwrap_or_default();
        loop {
            if std::mem::take(&mut has_mail) && self.read_mail()? {
                return Ok((Status::Cancelled.into(), None));
            }
            self.advance()?;
            if test_stop.is_cancelled() {
                return Ok((Status::Interrupted.into(), None));
            }
            if let Some(ending) = self.ending() {
                return Ok((ending, None));
            }
            self.pool.trim(
                self.journal.run(),
                self.context.config.idle_close.duration(),
            );
            self.observer.idle(self.journal.run());
            let mut done = None;
            tokio::select! {
                biased;
                heard = signals.next() => match heard {
                    Heard::Stop(signal) => return Ok((Status::Interrupted.into(), Some(signal))),
                    Heard::Bell => has_mail = true,
                },
                () = test_stop.cancelled() => {}
                _ = tick.tick() => has_mail = true,
                Some(finished) = self.tasks.join_next() => done = Some(finished),
                Some(report) = self.reports.recv() => self.hear(report).await,
            }
            self.gather(done).await?;
        }
    }

    /// Takes in all that is ready, to share the next sync. What a step reported precedes its end.
    async fn gather(&mut self, mut done: Option<Result<Done, JoinError>>) -> io::Result<()> {
        self.hear_all().await;
        while let Some(finished) = done.take().or_else(|| self.tasks.try_join_next()) {
            self.finish(finished)?;
        }
        Ok(())
    }

    /// How the run ends, if it does so now.
    fn ending(&mut self) -> Option<Ending> {
        let run = self.journal.run();
        if self.flights.are_judging() {
            return None;
        }
        if let Some(ending) = run.rejected_gate() {
            return Some(ending);
        }
        if self.flights.are_moving() {
            return None;
        }
        if let Some(state) = &self.left_at {
            return Some(Ending::because(
                Status::Paused,
                format!("it rests at {state}"),
            ));
        }
        match run.standstill() {
            Standstill::Wait => None,
            _ if !self.flights.waits_have_checked(run.records) => None,
            Standstill::Stall(agent) => {
                self.flights.stall(agent);
                None
            }
            Standstill::End(ending) => Some(ending),
        }
    }

    /// Stops every step and process, and records how the run ended, if the journal can take it.
    async fn stop(
        &mut self,
        ended: io::Result<(Ending, Option<i32>)>,
    ) -> io::Result<(Ending, Option<i32>)> {
        self.flights.stop_all();
        // Neither an error nor a step that is slow to stop may cost the others their records.
        let mut recorded = self.commit();
        while let Some(finished) = self.tasks.join_next().await {
            let gathered = self.gather(Some(finished)).await;
            recorded = recorded.and(gathered).and(self.commit());
        }
        let ended = ended.and_then(|(ending, signal)| {
            recorded?;
            self.let_go(ending.clone()).map(|()| (ending, signal))
        });
        self.pool.close_all().await;
        while self.notifications.join_next().await.is_some() {}
        self.context.desk.finish();
        self.hear_all().await;
        ended
    }

    pub(super) fn let_go(&mut self, ending: Ending) -> io::Result<()> {
        if ending.status == Status::Cancelled {
            self.withdraw_gates()?;
        }
        self.journal.record(None, Event::Ended(ending));
        self.commit()?;
        if self.run().is_over() {
            self.context.claims.release()?;
            for news in steps::worktree::tidy(&self.context.folder, &self.run().start.dir) {
                self.tell(news);
            }
        }
        Ok(())
    }

    pub(super) async fn hear_all(&mut self) {
        while let Ok(report) = self.reports.try_recv() {
            self.hear(report).await;
        }
    }

    async fn hear(&mut self, report: Report) {
        let run = self.journal.run();
        match report {
            Report::Event { agent, event } => self.record(&agent, event),
            Report::Progress { agent, progress } => {
                if let Some((kind, text)) = steps::for_watchers(&progress) {
                    self.output.add(run.records, &agent, kind, &text);
                }
                self.observer.progress(run, &agent, progress);
            }
            Report::Request {
                agent,
                request,
                decision,
            } => {
                self.flights.hold_request(&agent, decision);
                self.record(&agent, Event::Requested { request });
            }
            Report::Unanswered { agent } => {
                self.flights.judged(&agent);
                if let Some(gate) = run.agent(&agent).and_then(|agent| agent.open_gate()) {
                    self.observer.waiting(run, gate);
                }
            }
            Report::Idle { agent, round } => {
                self.flights.fell_idle(&agent, round);
                self.pool.warm_waiting(&self.context, run, &agent).await;
            }
            Report::Desk(notice) => {
                if let Notice::Saved { gate } = &notice {
                    self.warm_for(gate).await;
                }
                self.observer.notice(notice);
            }
        }
    }

    /// The human is back at this gate, so its agent should be ready when they are done.
    async fn warm_for(&mut self, gate: &str) {
        let run = self.journal.run();
        let gate = run
            .open_gates()
            .find(|open| open.id == gate && open.request().is_none());
        let agent = gate.and_then(|gate| run.agent(&gate.agent));
        if let Some(agent) = agent.filter(|agent| agent.conversation().anchor.is_some()) {
            let setup = steps::setup(&self.context, run, agent, &Prompt::default());
            self.pool.warm(&self.context, run, agent, &setup).await;
        }
    }

    fn finish(&mut self, finished: Result<Done, JoinError>) -> io::Result<()> {
        match finished {
            Ok(Done::Step { agent, event, seat }) => {
                self.flights.land(&agent);
                seat.into_iter().for_each(|seat| self.pool.put(seat));
                self.record(&agent, event);
            }
            Ok(Done::Watch { agent, event }) => self.settle_gate(&agent, event?)?,
            Err(error) if error.is_cancelled() => {}
            Err(error) => return Err(io::Error::other(error)),
        }
        Ok(())
    }

    pub fn run(&self) -> &Run {
        self.journal.run()
    }

    pub(super) fn record(&mut self, agent: &str, event: Event) {
        self.stirred.extend(self.journal.record(Some(agent), event));
    }

    /// Nothing may be done about a record, nor shown of it, before this.
    pub(super) fn commit(&mut self) -> io::Result<()> {
        for record in self.journal.commit()? {
            let run = self.journal.run();
            self.observer.record(run, &record);
            if let (Event::GateOpened { gate, .. }, Some(target)) =
                (&record.event, &self.context.config.notify)
                && let Some(gate) = run.open_gates().find(|open| open.id == *gate)
            {
                self.notifications.spawn(notify::send(
                    self.context.clone(),
                    target.clone(),
                    notify::body(run, gate),
                ));
            }
        }
        Ok(())
    }
}
