//! One run on one worker: its crew, and its copy of the run, kept for as long as jobs come.

mod flights;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{mpsc, oneshot};
use tokio::task::block_in_place;

use self::flights::Flight;
use super::job::{Job, Mail, Order, Receipt};
use super::worker::Site;
use crate::driver::crew::Crew;
use crate::gate::inbox::{self, Ticket};
use crate::journal::{RunFolder, SharedJournal};
use crate::machine::{Cue, News, Record};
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
        let mut config = site.config(&start.flags)?;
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
                    flight,
                    agent,
                    task,
                },
                Ok(_),
            ) => self.fly(agent, Flight::new(flight, task, receipt, news)),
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
        (job.chores.before.iter()).try_for_each(|chore| self.crew.see_to(chore))?;
        for record in self.journal.extend(&job.records)? {
            self.crew.notify(self.journal.run(), record);
        }
        let discard = |name: &String| Ticket::new(&self.folder, name.clone()).discard();
        job.chores.discards.iter().try_for_each(discard)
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

    async fn let_go(&mut self, job: &Job, last: bool) -> io::Result<()> {
        self.end_watches();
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
