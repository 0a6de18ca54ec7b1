//! Hands each of the machine's actions to its step.

use std::io;

use tokio_util::sync::CancellationToken;

use super::local::{Done, Driver};
use super::pool::Seat;
use crate::machine::{Action, Cause, Event, Failure};
use crate::steps::{self, ScriptStep, TurnStep};
use crate::sys::period;

impl Driver<'_> {
    /// Does all that can be done without waiting, and starts what cannot.
    ///
    /// The runtime has one thread, so no task that is spawned here runs before the commit.
    pub(super) fn advance(&mut self) -> io::Result<()> {
        // An agent may take a request back.
        self.requests.retain(|_, decision| !decision.is_closed());
        loop {
            if let Some(agent) = self.stirred.pop_front() {
                self.act(&agent)?;
            } else if let Some(agent) = self.next_in_queue() {
                self.start_turn(&agent);
            } else {
                break;
            }
        }
        // An agent alone stops itself at the budget; several do not know of each other.
        if self.turns.len() > 1 && self.run().budget_left() == Some(0.0) {
            self.turns
                .iter()
                .filter_map(|agent| self.steps.get(agent))
                .for_each(CancellationToken::cancel);
        }
        self.commit()
    }

    fn next_in_queue(&mut self) -> Option<String> {
        // A turn that waits for a human takes no place.
        let has_room = self.turns.len() - self.requests.len() < self.run().options().max_agents;
        self.queued.pop_front_if(|_| has_room)
    }

    fn act(&mut self, id: &str) -> io::Result<()> {
        let touches_the_world =
            |action| matches!(action, Action::PostGate(_) | Action::CloseGate(..));
        if self
            .run()
            .agent(id)
            .and_then(|agent| self.run().next(agent))
            .is_some_and(touches_the_world)
        {
            self.commit()?;
        }
        let (context, run) = (&self.context, self.journal.run());
        let Some((agent, action)) = run
            .agent(id)
            .and_then(|agent| Some((agent, run.next(agent)?)))
        else {
            return Ok(());
        };
        let event = match action {
            Action::Enter => steps::enter(context, run, agent),
            Action::Route(exit) => steps::route(context, run, agent, exit),
            Action::Record(event) => event,
            Action::Script(visit) => match ScriptStep::new(context, agent, visit) {
                Ok(step) => {
                    self.spawn(id, |stop| async { (step.run(stop).await, None) });
                    Event::Attempted
                }
                Err(error) => Event::failed(Failure::fatal(error)),
            },
            Action::Turn(..) => {
                if !self.queued.iter().any(|queued| queued == id) {
                    self.queued.push_back(id.to_owned());
                }
                return Ok(());
            }
            Action::Rest { until } => {
                if !self.steps.contains_key(id) {
                    self.spawn(id, |stop| async move {
                        let rested = stop.run_until_cancelled(period::sleep_until(until)).await;
                        let stopped =
                            || Event::failed(Failure::new(Cause::Stopped, "it was stopped"));
                        (rested.map_or_else(stopped, |()| Event::Rested), None)
                    });
                }
                return Ok(());
            }
            Action::PoseGate(posing) => steps::gate::pose(context, run, agent, &posing)
                .unwrap_or_else(|error| Event::failed(Failure::fatal(error))),
            Action::PostGate(gate) => steps::gate::post(context, gate)?,
            Action::WatchGate(gate) => {
                if !self.watches.contains_key(id) {
                    let (agent, watch) = (
                        id.to_owned(),
                        steps::gate::watch(context.clone(), gate.clone()),
                    );
                    let handle = self.tasks.spawn(async {
                        Done::Watch {
                            agent,
                            event: watch.await,
                        }
                    });
                    self.watches.insert(id.to_owned(), handle);
                    self.judging.insert(id.to_owned());
                }
                return Ok(());
            }
            Action::CloseGate(..) => return self.close_gate(id),
            Action::Deliver(meaning) => {
                if let Some(decision) = self.requests.remove(id) {
                    let _ = decision.send(meaning);
                }
                Event::Delivered
            }
        };
        self.record(id, event);
        Ok(())
    }

    /// Closes the agent's gate, if that is settled.
    pub(super) fn close_gate(&mut self, id: &str) -> io::Result<()> {
        self.commit()?;
        let run = self.journal.run();
        if let Some(Action::CloseGate(gate, answer)) =
            run.agent(id).and_then(|agent| run.next(agent))
        {
            self.watches.remove(id).inspect(|watch| watch.abort());
            self.judging.remove(id);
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
                self.turns.insert(id.to_owned());
                self.spawn(id, |stop| async {
                    (step.run(&mut *seat.agent, stop).await, Some(seat))
                });
                Event::Attempted
            }
            Err(failure) => Event::failed(failure),
        };
        self.record(id, event);
    }

    fn spawn<F>(&mut self, id: &str, step: impl FnOnce(CancellationToken) -> F)
    where
        F: Future<Output = (Event, Option<Seat>)> + Send + 'static,
    {
        let (agent, stop) = (id.to_owned(), CancellationToken::new());
        self.steps.insert(agent.clone(), stop.clone());
        let step = step(stop.clone());
        self.tasks.spawn(async move {
            // The commit that it waited for may have failed.
            let (event, seat) = match stop.is_cancelled() {
                true => (
                    Event::failed(Failure::new(Cause::Stopped, "it was stopped")),
                    None,
                ),
                false => step.await,
            };
            Done::Step { agent, event, seat }
        });
    }
}
