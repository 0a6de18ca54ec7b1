//! Takes the actions that the schedule says are due.

use std::io;

use super::{AtGate, Driver};
use crate::machine::{Action, Destination, Ending, Event, Posing, Status, Transition};

impl Driver<'_> {
    /// Does all that can be done without waiting, and starts what cannot.
    pub(super) fn advance(&mut self) -> io::Result<()> {
        while let Some(agent) = self.schedule.next(self.journal.run()) {
            self.act(&agent)?;
        }
        self.commit()
    }

    /// Closes the agent's gate now, if that is settled.
    pub(super) fn close_gate(&mut self, id: &str) -> io::Result<()> {
        match self.run().next_for(id) {
            Some((_, Action::CloseGate(..))) => self.act(id),
            _ => Ok(()),
        }
    }

    /// Takes the agent's next action, unless an attendant or a test stands in for the human.
    fn act(&mut self, id: &str) -> io::Result<()> {
        if (self.run().next_for(id)).is_some_and(|(_, action)| action.follows_a_sync()) {
            self.commit()?;
        }
        let run = self.journal.run();
        let Some((agent, action)) = run.next_for(id) else {
            return Ok(());
        };
        let attended = match (&action, &mut self.attendant) {
            (Action::PoseGate(Posing::State { gate, .. }), Some(attendant)) => {
                attendant(agent, gate)
            }
            _ => AtGate::Open,
        };
        let event = match (attended, &action, self.crew.context.stand_ins.get()) {
            (AtGate::Pass { next, input }, ..) => {
                let to = Destination {
                    state: next,
                    input: Some(input),
                    ..Destination::default()
                };
                Some(Event::Moved(Transition::Goto { to }.into()))
            }
            (AtGate::Leave, ..) => {
                let reason = format!("it rests at {}", agent.label());
                self.left = Some(Ending::because(Status::Paused, reason));
                None
            }
            (_, Action::WatchGate(gate), Some(test)) => test.human(agent, gate),
            // A quick action has its event at once. Any other is now in flight.
            _ => (self.crew.act(run, agent, &action)?).or_else(|| self.schedule.begin(id, action)),
        };
        event.into_iter().for_each(|event| self.record(id, event));
        Ok(())
    }
}
