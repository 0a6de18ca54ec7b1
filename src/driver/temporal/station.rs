//! One run on one worker: its crew, and its copy of the run, kept for as long as jobs come.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{mpsc, oneshot};
use tokio::task::block_in_place;

use super::job::{Chore, Job, Mail, Order, Receipt, Task};
use super::worker::Site;
use crate::config::{Config, Flags};
use crate::driver::crew::{Crew, Heard};
use crate::gate::Notice;
use crate::gate::inbox::{self, Ticket};
use crate::journal::{RunFolder, SharedJournal};
use crate::machine::{Action, Cue, Event, Gate, News, Record};
use crate::sys::process;
use crate::workflow::Workflow;

/// How often it looks at the lease while a step runs, and at the inbox otherwise.
const BUSY_TICK: Duration = Duration::from_millis(250);
const IDLE_TICK: Duration = Duration::from_secs(2);

pub struct Call {
    pub job: Job,
    /// For a flight, this is sent when it lands.
    pub receipt: oneshot::Sender<io::Result<Receipt>>,
    pub news: mpsc::UnboundedSender<News>,
}

struct Flight {
    id: u64,
    task: Task,
    receipt: oneshot::Sender<io::Result<Receipt>>,
    news: mpsc::UnboundedSender<News>,
    last_cue: u64,
    stopped_at: Option<Instant>,
}

pub struct Station {
    site: Arc<Site>,
    folder: RunFolder,
    journal: SharedJournal,
    crew: Crew,
    lease: Duration,
    /// By agent.
    steps: HashMap<String, Flight>,
    watches: HashMap<String, Flight>,
    /// By flight: a cue that overtook its job.
    early_cues: HashMap<u64, Cue>,
    called_at: Instant,
}

impl Station {
    pub fn open(site: Arc<Site>, folder: RunFolder, lease: Duration) -> io::Result<Self> {
        let journal = SharedJournal::open(&folder)?;
        let start = &journal.run().start;
        let flags: &Flags = &start.flags;
        let mut config = Config::load(&folder.project, &site.environment, flags)?;
        if let Ok(manifest) = Workflow::open(&start.scope).and_then(|workflow| workflow.manifest())
        {
            config.environment =
                manifest.environment(|name| (site.environment)(name).unwrap_or_default());
        }
        let mut crew = Crew::new(folder.clone(), config, &folder.processes().join(&site.name))?;
        crew.hold_nothing_at_gates();
        Ok(Self {
            site,
            folder,
            journal,
            crew,
            lease,
            steps: HashMap::new(),
            watches: HashMap::new(),
            early_cues: HashMap::new(),
            called_at: Instant::now(),
        })
    }

    pub async fn serve(mut self, mut calls: mpsc::UnboundedReceiver<Call>) {
        let retiring = self.site.retiring.clone();
        while !self.is_done() {
            let tick = if self.steps.is_empty() {
                IDLE_TICK
            } else {
                BUSY_TICK
            };
            tokio::select! {
                Some(call) = calls.recv() => match call.job.order {
                    Order::LetGo { last } => {
                        let done = self.let_go(&call.job, last).await;
                        return drop(call.receipt.send(done.map(|()| Receipt::default())));
                    }
                    _ => block_in_place(|| self.answer(call)),
                },
                () = self.crew.wait_for_news() => {}
                () = retiring.cancelled(), if !retiring.is_cancelled() => {}
                () = tokio::time::sleep(tick) => self.site.forward_stray_letters(&self.folder),
            }
            self.hear_all().await;
            self.stop_the_unwanted();
            self.crew.tidy(self.journal.run());
        }
        self.crew.disband().await;
    }

    fn is_done(&self) -> bool {
        let is_idle = self.called_at.elapsed()
            > self
                .crew
                .context
                .config
                .idle_close
                .duration()
                .max(IDLE_TICK);
        self.steps.is_empty()
            && self.watches.is_empty()
            && (is_idle || self.site.retiring.is_cancelled())
    }

    fn answer(&mut self, Call { job, receipt, news }: Call) {
        self.called_at = Instant::now();
        let done = self.write(&job).and_then(|()| match &job.order {
            Order::TakeUp => self.take_up(),
            Order::Advance { agents, only_first } => Ok(self.advance(agents, *only_first)),
            Order::Cue {
                flight,
                serial,
                cue,
            } => {
                self.cue(*flight, *serial, cue.clone());
                Ok(Receipt::default())
            }
            Order::Fly { .. } | Order::LetGo { .. } => Ok(Receipt::default()),
        });
        match (job.order, done) {
            (
                Order::Fly {
                    flight: id,
                    agent,
                    task,
                },
                Ok(_),
            ) => self.fly(
                agent,
                Flight {
                    id,
                    task,
                    receipt,
                    news,
                    last_cue: 0,
                    stopped_at: None,
                },
            ),
            (_, done) => drop(receipt.send(done)),
        }
    }

    /// Brings the journal, and the files around it, up to the job.
    fn write(&mut self, job: &Job) -> io::Result<()> {
        if self.folder.away().is_none() {
            return Err(io::Error::other("it is no longer on Temporal"));
        }
        for worker in job
            .lost
            .iter()
            .filter_map(|queue| self.site.neighbour(queue))
        {
            process::clear_survivors(&self.folder.processes().join(worker))?;
        }
        let ticket = |name: &String| Ticket::new(&self.folder, name.clone());
        for chore in &job.chores {
            match chore {
                Chore::Unpack { ticket: name, to } => {
                    self.crew.take_uploads(&ticket(name), to.as_deref())?
                }
                Chore::KeepLate(reply) => self.crew.keep_late(reply)?,
                Chore::Discard(_) => {}
            }
        }
        for record in self.journal.extend(&job.records)? {
            self.crew.notify(self.journal.run(), record);
        }
        job.chores.iter().try_for_each(|chore| match chore {
            Chore::Discard(name) => ticket(name).discard(),
            _ => Ok(()),
        })
    }

    fn take_up(&self) -> io::Result<Receipt> {
        let mail = inbox::pending(&self.folder)?
            .into_iter()
            .filter_map(|ticket| Mail::of(&ticket));
        Ok(Receipt {
            taken_up: Some((Box::new(self.journal.run().clone()), mail.collect())),
            ..Receipt::default()
        })
    }

    /// Runs ahead on a copy of the run. Its events count only once the workflow has numbered them.
    fn advance(&mut self, agents: &[String], only_first: bool) -> Receipt {
        let mut receipt = Receipt::default();
        let mut run = std::borrow::Cow::Borrowed(self.journal.run());
        for id in agents {
            let mut is_first = true;
            while let Some((agent, action)) = run.next_for(id)
                && action.is_quick()
                && (is_first || !(only_first || action.follows_a_sync()))
            {
                let event = match self.crew.act(&run, agent, &action) {
                    Ok(Some(event)) => event,
                    Ok(None) => break,
                    Err(error) => {
                        return Receipt {
                            breakdown: Some(error.to_string()),
                            ..receipt
                        };
                    }
                };
                let record = Record {
                    seq: run.records + 1,
                    at: chrono::Utc::now(),
                    agent: Some(id.clone()),
                    event,
                };
                run.to_mut().apply(&record);
                receipt.events.push((id.clone(), record.event));
                is_first = false;
            }
        }
        receipt
    }

    fn fly(&mut self, id: String, flight: Flight) {
        let run = self.journal.run();
        let Some(agent) = run
            .agent(&id)
            .filter(|_| !self.site.retiring.is_cancelled())
        else {
            return flight.land(None);
        };
        let action = match (&flight.task, &agent.visit) {
            (Task::Watch { gate }, _) => {
                let Some(gate) = agent.open_gate().filter(|open| open.id == *gate) else {
                    return flight.land(None);
                };
                // The deadline is the workflow's timer.
                self.crew.watch(Gate {
                    deadline: None,
                    ..gate.clone()
                });
                return self
                    .watches
                    .insert(id, flight)
                    .into_iter()
                    .for_each(|earlier| earlier.land(None));
            }
            // An attempt that Temporal gave up on is still being stopped; the workflow will ask again.
            _ if self.steps.contains_key(&id) => {
                self.crew.cue(&id, Cue::Stop);
                return drop(
                    flight
                        .receipt
                        .send(Err(io::Error::other("its last attempt is still ending"))),
                );
            }
            (Task::Work, Some(visit)) => visit.work(),
            (Task::Snapshot, Some(visit)) => Action::Snapshot(visit),
            (_, None) => return flight.land(None),
        };
        match self.crew.act(run, agent, &action) {
            Ok(None) => {
                self.early_cues
                    .remove(&flight.id)
                    .into_iter()
                    .for_each(|cue| self.crew.cue(&id, cue));
                self.steps.insert(id, flight);
            }
            Ok(Some(event)) => {
                // The attempt is on record but never began, and only then is a circle of `on_error`s noticed.
                flight.tell(News::Event(Event::Rested));
                flight.land(Some(News::Landed(event)));
            }
            Err(error) => flight.break_down(&error),
        }
    }

    fn cue(&mut self, id: u64, serial: u64, cue: Cue) {
        match self.steps.iter_mut().find(|(_, flight)| flight.id == id) {
            Some((_, flight)) if flight.last_cue >= serial => {}
            Some((agent, flight)) => {
                flight.last_cue = serial;
                self.crew.cue(agent, cue);
            }
            None => drop(self.early_cues.insert(id, cue)),
        }
    }

    async fn hear_all(&mut self) {
        loop {
            match self.crew.hear(self.journal.run()).await {
                Ok(None) => return,
                Ok(Some(Heard::News(agent, news))) => self.pass_on(&agent, news),
                Ok(Some(Heard::Notice(Notice::Message(message)))) => {
                    self.crew.show(self.journal.run(), &message)
                }
                Ok(Some(Heard::Notice(_) | Heard::Progress(..))) => {}
                // Only a watch ends in an error.
                Err(error) => self
                    .watches
                    .drain()
                    .for_each(|(_, watch)| watch.break_down(&error)),
            }
        }
    }

    fn pass_on(&mut self, agent: &str, news: News) {
        let flights = match news {
            News::Unanswered | News::Settled(_) => &mut self.watches,
            _ => &mut self.steps,
        };
        if !matches!(news, News::Landed(_) | News::Settled(_)) {
            flights
                .get(agent)
                .into_iter()
                .for_each(|flight| flight.tell(news.clone()));
        } else if let Some(flight) = flights.remove(agent) {
            flight.land(Some(news));
            self.called_at = Instant::now();
        }
    }

    /// Ends what nobody waits for any more, and all steps before another worker can be given them.
    fn stop_the_unwanted(&mut self) {
        let is_retiring = self.site.retiring.is_cancelled();
        let is_cut_off = self.site.silence() > self.lease / 2;
        for (agent, step) in &mut self.steps {
            if is_retiring || is_cut_off || step.receipt.is_closed() {
                self.crew.cue(agent, Cue::Stop);
                step.stopped_at.get_or_insert_with(Instant::now);
            }
        }
        let lingers = |step: &Flight| {
            step.stopped_at
                .is_some_and(|at| at.elapsed() > 2 * BUSY_TICK)
        };
        if is_cut_off && self.steps.values().any(lingers) {
            block_in_place(|| self.crew.context.keeper.kill_all());
        }
        let run = self.journal.run();
        let is_over = |agent: &String, watch: &mut Flight| {
            let open = run.agent(agent).and_then(|agent| agent.open_gate());
            let is_open = open.is_some_and(
                |open| matches!(&watch.task, Task::Watch { gate } if *gate == open.id),
            );
            is_retiring || !is_open || watch.receipt.is_closed()
        };
        for (agent, watch) in self.watches.extract_if(is_over) {
            self.crew.end_watch(&agent);
            watch.land(None);
        }
    }

    async fn let_go(&mut self, job: &Job, last: bool) -> io::Result<()> {
        self.crew.end_watches();
        self.watches.drain().for_each(|(_, watch)| watch.land(None));
        // This job may be sent again after it was done.
        if self.folder.away().is_none() {
            return Ok(());
        }
        block_in_place(|| self.write(job))?;
        self.crew.disband().await;
        let run = self.journal.run();
        let has_ended = last && run.ending.is_some();
        if has_ended && run.is_over() {
            block_in_place(|| self.crew.clear_up(run))?;
        }
        self.hear_all().await;
        if has_ended {
            self.folder.come_back()
        } else {
            Ok(())
        }
    }
}

impl Flight {
    fn tell(&self, news: News) {
        // One that nobody hears any more is about to be stopped.
        let _ = self.news.send(news);
    }

    fn land(self, last: Option<News>) {
        last.into_iter().for_each(|news| self.tell(news));
        let _ = self.receipt.send(Ok(Receipt::default()));
    }

    fn break_down(self, error: &io::Error) {
        let _ = self.receipt.send(Ok(Receipt {
            breakdown: Some(error.to_string()),
            ..Receipt::default()
        }));
    }
}

impl Mail {
    pub fn of(ticket: &Ticket) -> Option<Self> {
        Some(Self {
            letter: ticket.read().ok()?,
            ticket: ticket.name.clone(),
        })
    }
}
