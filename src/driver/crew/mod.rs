//! The hands of a run in this process: it carries out actions, and passes on what they report.
//! It decides nothing, and never writes the journal.

mod act;
mod notify;
mod pool;

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use tokio::sync::{mpsc, oneshot};
use tokio::task::{AbortHandle, JoinError, JoinSet};
use tokio_util::sync::CancellationToken;

use self::pool::{Pool, Seat};
use crate::agent::Progress;
use crate::config::Config;
use crate::gate::inbox::Ticket;
use crate::gate::{Claims, Desk, Notice};
use crate::journal::{OutputWriter, RunFolder};
use crate::machine::{AgentState, Chore, Cue, Event, Meaning, News, Nudge, Prompt, Record, Run};
use crate::review::Reviewer;
use crate::steps::{self, Context, Report};
use crate::sys::fs;
use crate::sys::process::Keeper;

pub struct Crew {
    pub context: Arc<Context>,
    reports: mpsc::UnboundedReceiver<Report>,
    tasks: JoinSet<Done>,
    /// What [`Crew::wait_for_news`] woke for.
    report: Option<Report>,
    done: Option<Result<Done, JoinError>>,
    /// By agent.
    steps: HashMap<String, Reins>,
    watches: HashMap<String, AbortHandle>,
    pool: Pool,
    output: OutputWriter,
    notifications: JoinSet<()>,
    /// Whether an agent at a gate keeps its process for a while.
    warm_at_gates: bool,
}

/// The ways to a step in flight.
#[derive(Default)]
struct Reins {
    stop: CancellationToken,
    decision: Option<oneshot::Sender<Meaning>>,
    nudges: Option<mpsc::UnboundedSender<Nudge>>,
}

enum Done {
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

/// What the crew passes on: news for the schedule, and the rest for the observer.
pub enum Heard {
    News(String, News),
    Progress(String, Progress),
    Notice(Notice),
}

impl Crew {
    /// Ends whatever an earlier crew listed in `processes` and left running.
    pub fn new(folder: RunFolder, config: Config, processes: &Path) -> io::Result<Self> {
        fs::private_folder(&folder.step_files())?;
        let (sender, reports) = mpsc::unbounded_channel();
        let notices = sender.clone();
        let desk = Desk::new(folder.kept(), config.settle, move |notice| {
            drop(notices.send(Report::Desk(notice)))
        });
        Ok(Self {
            output: OutputWriter::new(&folder),
            context: Arc::new(Context {
                keeper: Keeper::open(processes)?,
                claims: Claims::new(folder.clone(), desk.clone()),
                folder,
                config,
                desk,
                reviewer: Reviewer::default(),
                reports: sender,
                stand_ins: OnceLock::new(),
            }),
            reports,
            tasks: JoinSet::new(),
            report: None,
            done: None,
            steps: HashMap::new(),
            watches: HashMap::new(),
            pool: Pool::default(),
            notifications: JoinSet::new(),
            warm_at_gates: true,
        })
    }

    /// For a worker, which may have thousands of runs at gates.
    #[cfg(feature = "temporal")]
    pub fn hold_nothing_at_gates(&mut self) {
        self.warm_at_gates = false;
    }

    /// Tells whoever follows the run from another process.
    #[cfg(feature = "temporal")]
    pub fn show(&mut self, run: &Run, notice: &str) {
        self.output
            .add(run.records, "", crate::journal::OutputKind::Notice, notice);
    }

    pub fn end_watch(&mut self, agent: &str) {
        self.watches.remove(agent).inspect(|watch| watch.abort());
    }

    pub fn cue(&mut self, agent: &str, cue: Cue) {
        let Some(reins) = self.steps.get_mut(agent) else {
            return;
        };
        // A step that no longer listens is about to land.
        match cue {
            Cue::Stop => reins.stop.cancel(),
            Cue::Decision(meaning) => drop(reins.decision.take().map(|to| to.send(meaning))),
            Cue::Nudge(nudge) => reins
                .nudges
                .iter()
                .for_each(|to| to.send(nudge).unwrap_or_default()),
        }
    }

    pub fn end_watches(&mut self) {
        self.watches.drain().for_each(|(_, watch)| watch.abort());
    }

    pub fn is_busy(&self) -> bool {
        !self.tasks.is_empty() || self.done.is_some()
    }

    /// Resolves once there may be something to [`hear`](Self::hear). Safe to cancel.
    pub async fn wait_for_news(&mut self) {
        if self.report.is_none() && self.done.is_none() {
            tokio::select! {
                biased;
                Some(done) = self.tasks.join_next() => self.done = Some(done),
                Some(report) = self.reports.recv() => self.report = Some(report),
            }
        }
    }

    /// The next thing that has happened, if any. What a step reported precedes its end.
    pub async fn hear(&mut self, run: &Run) -> io::Result<Option<Heard>> {
        loop {
            self.done = self.done.take().or_else(|| self.tasks.try_join_next());
            let heard = match self.report.take().or_else(|| self.reports.try_recv().ok()) {
                Some(report) => self.take_report(run, report).await,
                None if let Some(done) = self.done.take() => self.take_end(done)?,
                None => return Ok(None),
            };
            if heard.is_some() {
                return Ok(heard);
            }
        }
    }

    async fn take_report(&mut self, run: &Run, report: Report) -> Option<Heard> {
        Some(match report {
            Report::Request {
                agent,
                request,
                decision,
            } => {
                self.steps.get_mut(&agent)?.decision = Some(decision);
                Heard::News(agent, News::Asks(request))
            }
            Report::News { agent, news } => {
                match news {
                    News::Idle(_) => self.pool.warm_waiting(&self.context, run, &agent).await,
                    // Unless it had its decision, or has asked anew.
                    News::AsksNoMore => drop(
                        self.steps
                            .get_mut(&agent)?
                            .decision
                            .take_if(|to| to.is_closed())?,
                    ),
                    _ => {}
                }
                Heard::News(agent, news)
            }
            Report::Progress { agent, progress } => {
                if let Some((kind, text)) = steps::for_watchers(&progress) {
                    self.output.add(run.records, &agent, kind, &text);
                }
                Heard::Progress(agent, progress)
            }
            Report::Desk(notice) => {
                if let Notice::Saved { gate } = &notice
                    && self.warm_at_gates
                {
                    self.warm_for(run, gate).await;
                }
                Heard::Notice(notice)
            }
        })
    }

    fn take_end(&mut self, done: Result<Done, JoinError>) -> io::Result<Option<Heard>> {
        Ok(match done {
            Ok(Done::Step { agent, event, seat }) => {
                self.steps.remove(&agent);
                seat.into_iter().for_each(|seat| self.pool.put(seat));
                Some(Heard::News(agent, News::Landed(event)))
            }
            Ok(Done::Watch { agent, event }) => Some(Heard::News(agent, News::Settled(event?))),
            Err(error) if error.is_cancelled() => None,
            Err(error) => return Err(io::Error::other(error)),
        })
    }

    /// The human is back at this gate, so its agent should be ready when they are done.
    async fn warm_for(&mut self, run: &Run, gate: &str) {
        let gate = (run.open_gates()).find(|open| open.id == gate && open.request().is_none());
        let agent = gate.and_then(|gate| run.agent(&gate.agent));
        if let Some(agent) = agent.filter(|agent| agent.conversation().anchor.is_some()) {
            let setup = steps::setup(&self.context, run, agent, &Prompt::default());
            self.pool.warm(&self.context, run, agent, &setup).await;
        }
    }

    /// Closes the agents' processes that are of no more use.
    pub fn tidy(&mut self, run: &Run) {
        let longest = self.context.config.idle_close.duration();
        let is_at_gate = |agent: &AgentState| !self.warm_at_gates && agent.open_gate().is_some();
        self.pool.trim(run, longest, is_at_gate);
        if !self.warm_at_gates && self.steps.is_empty() && run.agents().iter().any(is_at_gate) {
            self.context.keeper.rest();
        }
        while self.notifications.try_join_next().is_some() {}
    }

    /// Hears of a record that is durable, and tells the outside world if it opened a gate.
    pub fn notify(&mut self, run: &Run, record: &Record) {
        if let (Event::GateOpened { gate, .. }, Some(target)) =
            (&record.event, &self.context.config.notify)
            && let Some(gate) = run.open_gates().find(|open| open.id == *gate)
        {
            let (context, body) = (self.context.clone(), notify::body(run, gate));
            self.notifications
                .spawn(notify::send(context, target.clone(), body));
        }
    }

    pub fn see_to(&self, chore: &Chore) -> io::Result<()> {
        let Context { folder, desk, .. } = &*self.context;
        match chore {
            Chore::Unpack { ticket, to } => {
                let kept = folder.kept().join(ticket);
                let ticket = Ticket::new(folder, ticket.clone());
                if ticket.deliver(to.as_ref().unwrap_or(&kept))? && to.is_none() {
                    let kept = kept.display();
                    self.context.tell(format!(
                        "files came after their gate had closed, and are kept in {kept}"
                    ));
                }
            }
            Chore::KeepLate(reply) => {
                let kept = desk.keep("late-answer.md", reply.as_bytes())?;
                let kept = kept.display();
                self.context.tell(format!(
                    "an answer came after its gate had closed, and is kept at {kept}"
                ));
            }
        }
        Ok(())
    }

    /// Gives up what a run that is over no longer needs.
    pub fn clear_up(&self, run: &Run) -> io::Result<()> {
        self.context.claims.release()?;
        for news in steps::worktree::tidy(&self.context.folder, &run.start.dir) {
            self.context.tell(news);
        }
        Ok(())
    }

    /// Once its steps have landed, ends all else that it started.
    pub async fn disband(&mut self) {
        self.pool.close_all().await;
        while self.notifications.join_next().await.is_some() {}
        self.context.desk.finish();
    }
}
