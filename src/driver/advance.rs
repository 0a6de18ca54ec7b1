//! Hands each of the machine's actions to its step.

use std::io;

use tokio_util::sync::CancellationToken;

use super::flights::Kind;
use super::local::{AtGate, Done, Driver};
use super::pool::Seat;
use crate::machine::{Action, Destination, Event, Failure, Posing, Transition};
use crate::steps::{self, ReviewStep, ScriptStep, TurnStep, WaitStep};
use crate::sys::period;

impl Driver<'_> {
    /// Does all that can be done without waiting, and starts what cannot.
    pub(super) fn advance(&mut self) -> io::Result<()> {
        loop {
            if let Some(agent) = self.stirred.pop_front() {
                if let Some(event) = self.act(&agent)? {
                    self.record(&agent, event);
                }
            } else if let Some(agent) = self.next_in_queue() {
                self.start_turn(&agent);
            } else {
                break;
            }
        }
        // An agent alone stops itself at the budget; several do not know of each other.
        if self.run().budget_left() == Some(0.0) && self.flights.busy_turns().count() > 1 {
            self.flights
                .busy_turns()
                .for_each(CancellationToken::cancel);
        }
        self.commit()
    }

    fn next_in_queue(&mut self) -> Option<String> {
        let places = self.run().options().max_agents;
        self.queued
            .pop_front_if(|_| self.flights.busy_turns().count() < places)
    }

    /// Takes the agent's next action, and returns what there is to record of it so far.
    fn act(&mut self, id: &str) -> io::Result<Option<Event>> {
        let next = self
            .run()
            .agent(id)
            .and_then(|agent| self.run().next(agent));
        if matches!(next, Some(Action::PostGate(_) | Action::FileReview(..))) {
            self.commit()?;
        }
        let (context, run) = (&self.context, self.journal.run());
        let Some((agent, action)) = run
            .agent(id)
            .and_then(|agent| Some((agent, run.next(agent)?)))
        else {
            return Ok(None);
        };
        let failed = |error: &dyn ToString| Some(Event::failed(Failure::fatal(error.to_string())));
        Ok(match action {
            Action::Enter => Some(steps::enter(context, run, agent)),
            Action::Route(exit) => Some(steps::route(context, run, agent, exit)),
            Action::Record(event) => Some(event),
            Action::Script(visit) => {
                match ScriptStep::new(context, agent, visit, &visit.entry.state) {
                    Ok(step) => {
                        self.spawn(id, Kind::Other, |stop| async {
                            (step.run(stop).await, None)
                        });
                        Some(Event::Attempted)
                    }
                    Err(error) => failed(&error),
                }
            }
            Action::Wait(visit, wait) => match WaitStep::new(context, agent, visit, wait) {
                Ok(step) => {
                    let (kind, nudges) = Kind::wait();
                    self.spawn(id, kind, |stop| async {
                        (step.run(nudges, stop).await, None)
                    });
                    Some(Event::Attempted)
                }
                Err(error) => failed(&error),
            },
            Action::Review(review) => {
                let step = ReviewStep::new(context, agent, review);
                self.spawn(id, Kind::Other, |stop| async {
                    (step.run(stop).await, None)
                });
                Some(Event::Attempted)
            }
            Action::FileReview(visit, review, opinion) => {
                steps::file_review(agent, visit, &review.settings, opinion)
                    .map_or_else(|error| failed(&error), Some)
            }
            Action::Turn(..) => {
                if !self.queued.iter().any(|queued| queued == id) {
                    self.queued.push_back(id.to_owned());
                }
                None
            }
            // These two record nothing as they start, so the machine goes on asking for them.
            Action::Snapshot(_) | Action::Rest { .. } if self.flights.has_step(id) => None,
            Action::Snapshot(visit) => {
                let asked_for = visit.entry.snapshot.is_some() || run.options().snapshots;
                let snapshot = steps::snapshot(context, agent, visit.step, asked_for);
                self.spawn(id, Kind::Other, |_| async { (snapshot.await, None) });
                None
            }
            Action::Rest { until } => {
                self.spawn(id, Kind::Other, |stop| async move {
                    let rested = stop.run_until_cancelled(period::sleep_until(until)).await;
                    (rested.map_or_else(Event::stopped, |()| Event::Rested), None)
                });
                None
            }
            Action::PoseGate(posing) => {
                let attended = match (&posing, &mut self.attendant) {
                    (Posing::State { gate, .. }, Some(attendant)) => attendant(agent, gate),
                    _ => AtGate::Open,
                };
                match attended {
                    AtGate::Open => steps::gate::pose(context, run, agent, &posing)
                        .map_or_else(|error| failed(&error), Some),
                    AtGate::Pass { next, input } => {
                        let to = Destination {
                            state: next,
                            input: Some(input),
                            ..Destination::default()
                        };
                        Some(Event::Moved(Transition::Goto { to }.into()))
                    }
                    AtGate::Leave => {
                        self.left_at = Some(agent.label());
                        None
                    }
                }
            }
            Action::PostGate(gate) => Some(steps::gate::post(context, gate)?),
            Action::WatchGate(gate) if let Some(test) = context.stand_ins.get() => {
                test.human(agent, gate)
            }
            Action::WatchGate(gate) => {
                self.flights.watch(id, || {
                    let (agent, watch) = (
                        id.to_owned(),
                        steps::gate::watch(context.clone(), gate.clone()),
                    );
                    self.tasks.spawn(async {
                        Done::Watch {
                            agent,
                            event: watch.await,
                        }
                    })
                });
                None
            }
            Action::CloseGate(..) => self.close_gate(id).map(|()| None)?,
            Action::Deliver(meaning) => {
                self.flights.deliver(id, meaning);
                Some(Event::Delivered)
            }
        })
    }

    /// Closes the agent's gate, if that is settled.
    pub(super) fn close_gate(&mut self, id: &str) -> io::Result<()> {
        self.commit()?;
        let run = self.journal.run();
        if let Some(Action::CloseGate(gate, answer)) =
            run.agent(id).and_then(|agent| run.next(agent))
        {
            self.flights.end_watch(id);
            let event = steps::gate::close(&self.context, gate, answer)?;
            self.record(id, event);
        }
        Ok(())
    }

    fn start_turn(&mut self, id: &str) {
        let (context, run) = (&self.context, self.journal.run());
        let Some(agent) = run.agent(id) else { return };
        let Some(Action::Turn(visit, prompt)) = run.next(agent) else {
            return;
        };
        let step = TurnStep::new(context, run, agent, visit, prompt).map_err(Failure::fatal);
        let event = match step.and_then(|step| Ok((step, self.pool.take(context, run, agent)?))) {
            Ok((step, mut seat)) => {
                self.spawn(id, Kind::Turn(None), |stop| async {
                    (step.run(&mut *seat.agent, stop).await, Some(seat))
                });
                Event::Attempted
            }
            Err(failure) => Event::failed(failure),
        };
        self.record(id, event);
    }

    fn spawn<F>(&mut self, id: &str, kind: Kind, step: impl FnOnce(CancellationToken) -> F)
    where
        F: Future<Output = (Event, Option<Seat>)> + Send + 'static,
    {
        let (agent, stop) = (id.to_owned(), self.flights.launch(id, kind));
        let step = step(stop.clone());
        self.tasks.spawn(async move {
            // The commit that it waited for may have failed.
            let (event, seat) = if stop.is_cancelled() {
                (Event::stopped(), None)
            } else {
                step.await
            };
            Done::Step { agent, event, seat }
        });
    }
}
