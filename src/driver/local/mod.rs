//! Drives a run in this process, from taking it up to letting go of it.

mod advance;
mod letters;

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use tokio::time::MissedTickBehavior;

use super::crew::{Crew, Heard};
use super::signals::{Signal, Signals};
use super::{Observer, Outcome};
use crate::config::{Config, Flags};
use crate::journal::{Journal, Reader, RunFolder};
use crate::machine::{AgentState, Ending, Event, News, Run, Schedule, Start, Status};
use crate::steps::StandIns;
use crate::sys::process;
use crate::workflow::GateSettings;

/// How often the inbox is looked at even if nobody rings.
const TICK: Duration = Duration::from_secs(1);

/// The schedule decides, the crew acts, and the journal stands between them.
pub struct Driver<'a> {
    journal: Journal,
    schedule: Schedule,
    crew: Crew,
    observer: &'a mut dyn Observer,
    attendant: Option<Attendant>,
    /// Set once the attendant has left the run at a gate state.
    left: Option<Ending>,
}

/// How a run ends, and the signal that ended it, if one did.
type End = (Ending, Option<i32>);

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

impl<'a> Driver<'a> {
    /// Creates the journal of a new run.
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
        let folder = journal.folder();
        let mut driver = Self {
            crew: Crew::new(folder.clone(), config, &folder.processes())?,
            journal,
            schedule: Schedule::default(),
            observer,
            attendant: None,
            left: None,
        };
        for (agent, event) in driver.run().lost_attempts() {
            driver.record(&agent, event);
        }
        Ok(driver)
    }

    /// Makes this run a workflow test.
    pub fn rehearse(&mut self, stand_ins: impl StandIns + 'static) {
        self.crew
            .context
            .stand_ins
            .get_or_init(|| Box::new(stand_ins));
    }

    pub fn attend(&mut self, attendant: Option<Attendant>) {
        self.attendant = attendant;
    }

    pub fn resume(&mut self, flags: Flags, vars: BTreeMap<String, String>, only: Option<String>) {
        let options = self.crew.context.config.options.clone();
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

    /// Leaves the run ready for another driver.
    pub async fn step_aside(mut self) -> io::Result<Journal> {
        self.keep_unwatched()?;
        self.commit()?;
        self.hear_all().await.map(|()| self.journal)
    }

    fn keep_unwatched(&self) -> io::Result<()> {
        let claims = &self.crew.context.claims;
        (self.run().agents().iter()).try_for_each(|agent| claims.keep_unwatched(agent))
    }

    /// Goes on until the run ends, has to pause, or is told to stop.
    ///
    /// It needs a single-threaded runtime: a step is spawned before its record is committed, and
    /// must not start until the driver next waits.
    pub async fn drive(mut self) -> io::Result<Outcome> {
        let mut signals = Signals::listen()?;
        process::raise_file_limit();
        let agents = self.journal.run().agents();
        self.schedule
            .stir(agents.iter().map(|agent| agent.id.clone()));
        let ended = self.keep_going(&mut signals).await;
        let stopped = tokio::select! {
            stopped = self.stop(ended) => stopped,
            signal = signals.stop() => {
                self.crew.context.keeper.kill_all();
                Ok((Status::Interrupted.into(), Some(signal)))
            }
        };
        let (ending, signal) = stopped?;
        Ok(Outcome {
            left_at_gate: self.left.is_some() && ending.status == Status::Paused,
            run: self.journal.into_run(),
            ending,
            signal,
        })
    }

    /// The loop: read the inbox, act, and wait until there is something to hear.
    async fn keep_going(&mut self, signals: &mut Signals) -> io::Result<End> {
        self.keep_unwatched()?;
        let mut tick = tokio::time::interval(TICK);
        tick.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut has_mail = true;
        let test = self.crew.context.stand_ins.get();
        let test_stop = test.map(|test| test.stop()).unwrap_or_default();
        loop {
            if std::mem::take(&mut has_mail) && self.read_mail()? {
                return Ok((Status::Cancelled.into(), None));
            }
            self.advance()?;
            if test_stop.is_cancelled() {
                return Ok((Status::Interrupted.into(), None));
            }
            if let Some(ending) = self.schedule.ending(self.journal.run(), self.left.as_ref()) {
                return Ok((ending, None));
            }
            self.pass_cues();
            self.crew.tidy(self.journal.run());
            self.observer.idle(self.journal.run());
            tokio::select! {
                biased;
                signal = signals.next() => match signal {
                    Signal::Stop(number) => return Ok((Status::Interrupted.into(), Some(number))),
                    Signal::Bell => has_mail = true,
                },
                () = test_stop.cancelled() => {}
                _ = tick.tick() => has_mail = true,
                () = self.crew.wait_for_news() => {}
            }
            self.hear_all().await?;
        }
    }

    /// Takes in all that is ready, to share the next sync.
    async fn hear_all(&mut self) -> io::Result<()> {
        while let Some(heard) = self.crew.hear(self.journal.run()).await? {
            let run = self.journal.run();
            match heard {
                Heard::News(agent, news) => self.hear(&agent, news)?,
                Heard::Progress(agent, progress) => self.observer.progress(run, &agent, progress),
                Heard::Notice(notice) => self.observer.notice(notice),
            }
        }
        Ok(())
    }

    fn hear(&mut self, agent: &str, news: News) -> io::Result<()> {
        let run = self.journal.run();
        let open = run.agent(agent).and_then(AgentState::open_gate);
        if let (News::Unanswered, Some(gate)) = (&news, open) {
            self.observer.waiting(run, gate);
        }
        if let Some(chore) = run.chore_of_news(agent, &news) {
            self.crew.see_to(&chore)?;
        }
        let settles = matches!(news, News::Settled(_));
        if let Some(event) = self.schedule.hear(run, agent, news) {
            self.record(agent, event);
        }
        if settles {
            self.close_gate(agent)
        } else {
            Ok(())
        }
    }

    /// Stops every step and process, and records how the run ended, if the journal can take it.
    async fn stop(&mut self, ended: io::Result<End>) -> io::Result<End> {
        self.schedule.stop_all();
        self.pass_cues();
        self.crew.end_watches();
        // Neither an error nor a step that is slow to stop may cost the others their records.
        let mut recorded = self.commit();
        while self.crew.is_busy() {
            self.crew.wait_for_news().await;
            let heard = self.hear_all().await;
            recorded = recorded.and(heard).and(self.commit());
        }
        let ended = ended.and_then(|(ending, signal)| {
            recorded?;
            self.let_go(ending.clone()).map(|()| (ending, signal))
        });
        self.crew.disband().await;
        self.hear_all().await.and(ended)
    }

    /// Records the ending. The run may be over, or only left for a later resume.
    fn let_go(&mut self, ending: Ending) -> io::Result<()> {
        if ending.status == Status::Cancelled {
            for (agent, event) in self.run().withdrawals() {
                self.record(&agent, event);
                self.close_gate(&agent)?;
            }
        }
        self.journal.record(None, Event::Ended(ending));
        self.commit()?;
        if self.run().is_over() {
            self.crew.clear_up(self.journal.run())?;
        }
        Ok(())
    }

    fn pass_cues(&mut self) {
        for (agent, cue) in self.schedule.take_cues() {
            self.crew.cue(&agent, cue);
        }
    }

    fn run(&self) -> &Run {
        self.journal.run()
    }

    fn record(&mut self, agent: &str, event: Event) {
        self.schedule.stir(self.journal.record(Some(agent), event));
    }

    /// Nothing may be done about a record, nor shown of it, before this.
    fn commit(&mut self) -> io::Result<()> {
        for record in self.journal.commit()? {
            self.observer.record(self.journal.run(), &record);
            self.crew.notify(self.journal.run(), &record);
        }
        Ok(())
    }
}
