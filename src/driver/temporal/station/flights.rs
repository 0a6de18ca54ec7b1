//! A station's steps and watches: it starts them, passes on their news, and stops them in time.

use std::io;
use std::time::Instant;

use tokio::sync::{mpsc, oneshot};
use tokio::task::block_in_place;

use super::{BUSY_TICK, Station};
use crate::driver::crew::Heard;
use crate::driver::temporal::job::{Receipt, Task};
use crate::gate::Notice;
use crate::machine::{Action, Cue, Event, Gate, News};

pub struct Flight {
    id: u64,
    task: Task,
    receipt: oneshot::Sender<io::Result<Receipt>>,
    news: mpsc::UnboundedSender<News>,
    last_cue: u64,
    stopped_at: Option<Instant>,
}

impl Station {
    pub(super) fn fly(&mut self, id: String, flight: Flight) {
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

    pub(super) fn cue(&mut self, id: u64, serial: u64, cue: Cue) {
        match self.steps.iter_mut().find(|(_, flight)| flight.id == id) {
            Some((_, flight)) if flight.last_cue >= serial => {}
            Some((agent, flight)) => {
                flight.last_cue = serial;
                self.crew.cue(agent, cue);
            }
            None => drop(self.early_cues.insert(id, cue)),
        }
    }

    pub(super) async fn hear_all(&mut self) {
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
    pub(super) fn stop_the_unwanted(&mut self) {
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

    pub(super) fn end_watches(&mut self) {
        self.crew.end_watches();
        self.watches.drain().for_each(|(_, watch)| watch.land(None));
    }
}

impl Flight {
    pub fn new(
        id: u64,
        task: Task,
        receipt: oneshot::Sender<io::Result<Receipt>>,
        news: mpsc::UnboundedSender<News>,
    ) -> Self {
        Self {
            id,
            task,
            receipt,
            news,
            last_cue: 0,
            stopped_at: None,
        }
    }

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
