//! Who goes next, what is in flight, and when the run ends. Every driver keeps one.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::{Action, Ending, Event, Meaning, Request, Run, Standstill};

#[derive(Default)]
pub struct Schedule {
    /// The agents whose next action may have changed.
    stirred: VecDeque<String>,
    /// The agents that wait for one of the `max_agents` places.
    queued: VecDeque<String>,
    /// An agent has at most one step in flight, and at most one watch on a gate.
    flights: BTreeMap<String, Flight>,
    watches: BTreeMap<String, Watch>,
    cues: Vec<(String, Cue)>,
}

/// An action that takes time, and has begun.
#[derive(PartialEq)]
enum Flight {
    Turn,
    /// A turn that waits for a human.
    Asking,
    /// With the last round that it was asked to check in, and the last that it has.
    Wait {
        asked: Option<u64>,
        checked: Option<u64>,
    },
    Other,
}

struct Watch {
    gate: String,
    /// The file may hold an answer that has yet to be judged.
    judging: bool,
}

/// What a step or a watch says of itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum News {
    /// Something to record, while the step goes on.
    Event(Event),
    Asks(Request),
    /// The turn has taken its request back.
    AsksNoMore,
    /// A wait state's script is not content. The number is of the last [`Nudge::Check`] before it ran.
    Idle(Option<u64>),
    /// The step is over.
    Landed(Event),
    /// The step's worker is gone, and will say no more.
    Lost,
    /// Whatever the gate's file held when the watch began, it was no answer.
    Unanswered,
    /// The watch is over: the file has an answer, or the time is up.
    Settled(Event),
    /// The watch is over, with the gate perhaps still open.
    Unwatched,
}

/// What is said to a step in flight.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Cue {
    Stop,
    Decision(Meaning),
    Nudge(Nudge),
}

/// What a waiting agent is told when no other can move.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Nudge {
    /// Look once more, in case the last change is yet to be noticed. The number is echoed back.
    Check(u64),
    Stall,
}

impl Flight {
    /// Whether it will end without anyone's help.
    fn moves(&self) -> bool {
        matches!(self, Self::Turn | Self::Other)
    }
}

impl Schedule {
    /// Has these agents looked at again, since a record has concerned them.
    pub fn stir(&mut self, agents: impl IntoIterator<Item = String>) {
        self.stirred.extend(agents);
    }

    /// An agent whose next action is to be taken now.
    pub fn next(&mut self, run: &Run) -> Option<String> {
        while let Some(id) = self.stirred.pop_front() {
            match run.next_for(&id).map(|(_, action)| action) {
                None => {}
                Some(Action::Turn(..)) if self.queued.contains(&id) => {}
                Some(Action::Turn(..)) => self.queued.push_back(id),
                // These record nothing as they start, so the machine goes on asking for them.
                Some(Action::Snapshot(_) | Action::Rest { .. })
                    if self.flights.contains_key(&id) => {}
                Some(Action::WatchGate(gate))
                    if self.watches.get(&id).is_some_and(|it| it.gate == gate.id) => {}
                Some(_) => return Some(id),
            }
        }
        while !self.queued.is_empty() && self.turns().count() < run.options().max_agents {
            let is_due = |id: &String| matches!(run.next_for(id), Some((_, Action::Turn(..))));
            if let Some(id) = self.queued.pop_front().filter(is_due) {
                return Some(id);
            }
        }
        // An agent alone stops itself at the budget; several do not know of each other.
        if run.budget_left() == Some(0.0) && self.turns().count() > 1 {
            for id in self.turns().cloned().collect::<Vec<_>>() {
                self.flights.insert(id.clone(), Flight::Other);
                self.cues.push((id, Cue::Stop));
            }
        }
        None
    }

    /// Notes that the action is under way, and returns what there is to record of it so far.
    pub fn begin(&mut self, agent: &str, action: Action) -> Option<Event> {
        let agent = agent.to_owned();
        let (flight, event) = match action {
            Action::Record(event) => return Some(event),
            Action::Deliver(meaning) => {
                self.swap(&agent, Flight::Asking, Flight::Turn);
                self.cues.push((agent, Cue::Decision(meaning)));
                return Some(Event::Delivered);
            }
            Action::WatchGate(gate) => {
                let gate = gate.id.clone();
                self.watches.insert(
                    agent,
                    Watch {
                        gate,
                        judging: true,
                    },
                );
                return None;
            }
            Action::Turn(..) => (Flight::Turn, Some(Event::Attempted)),
            Action::Wait(..) => (
                Flight::Wait {
                    asked: None,
                    checked: None,
                },
                Some(Event::Attempted),
            ),
            Action::Script(_) | Action::Review(_) => (Flight::Other, Some(Event::Attempted)),
            Action::Snapshot(_) | Action::Rest { .. } => (Flight::Other, None),
            Action::Enter
            | Action::Route(_)
            | Action::FileReview(..)
            | Action::PoseGate(_)
            | Action::PostGate(_)
            | Action::CloseGate(..) => return None,
        };
        self.flights.insert(agent, flight);
        event
    }

    /// Returns what there is to record of it. The first word on a gate settles it.
    pub fn hear(&mut self, run: &Run, agent: &str, news: News) -> Option<Event> {
        match news {
            News::Event(event) => return Some(event),
            News::Settled(event) => return run.is_settled_by(agent, &event).then_some(event),
            News::Landed(event) => {
                self.flights.remove(agent);
                return Some(event);
            }
            News::Lost => {
                self.flights.remove(agent);
                return Some(run.lost_attempt(run.agent(agent)?));
            }
            News::Unwatched => {
                self.watches.remove(agent);
                self.stir([agent.to_owned()]);
            }
            News::Asks(request) => {
                self.swap(agent, Flight::Turn, Flight::Asking);
                return Some(Event::Requested { request });
            }
            News::AsksNoMore => self.swap(agent, Flight::Asking, Flight::Turn),
            News::Idle(round) => {
                if let Some(Flight::Wait { checked, .. }) = self.flights.get_mut(agent) {
                    *checked = round;
                }
            }
            News::Unanswered => {
                if let Some(watch) = self.watches.get_mut(agent) {
                    watch.judging = false;
                }
            }
        }
        None
    }

    /// To be passed on once the records so far are durable.
    pub fn take_cues(&mut self) -> Vec<(String, Cue)> {
        std::mem::take(&mut self.cues)
    }

    pub fn stop_all(&mut self) {
        self.cues
            .extend(self.flights.keys().map(|id| (id.clone(), Cue::Stop)));
    }

    #[cfg(feature = "temporal")]
    pub fn has_only_waits(&self) -> bool {
        self.flights
            .values()
            .all(|flight| matches!(flight, Flight::Wait { .. }))
    }

    /// Stops the flights that would never land by themselves.
    #[cfg(feature = "temporal")]
    pub fn stop_those_waiting(&mut self) {
        for (id, flight) in self
            .flights
            .iter_mut()
            .filter(|(_, flight)| !flight.moves())
        {
            *flight = Flight::Other;
            self.cues.push((id.clone(), Cue::Stop));
        }
    }

    /// How the run ends, if it does so now. `unless_moving` is the driver's own reason to end it.
    ///
    /// Before it lets a run end, it cues the wait states to look once more, and then to stall.
    pub fn ending(&mut self, run: &Run, unless_moving: Option<&Ending>) -> Option<Ending> {
        let is_judging = |(id, watch): (&String, &Watch)| {
            let open = run.agent(id).and_then(|agent| agent.open_gate());
            watch.judging && open.is_some_and(|open| open.id == watch.gate)
        };
        if self.watches.iter().any(is_judging) {
            return None;
        }
        if let Some(ending) = run.rejected_gate() {
            return Some(ending);
        }
        if self.flights.values().any(Flight::moves) {
            return None;
        }
        if let Some(ending) = unless_moving {
            return Some(ending.clone());
        }
        match run.standstill() {
            Standstill::Wait => None,
            _ if !self.waits_have_checked(run.records) => None,
            Standstill::Stall(agent) => {
                self.flights.insert(agent.to_owned(), Flight::Other);
                self.cues.push((agent.to_owned(), Cue::Nudge(Nudge::Stall)));
                None
            }
            Standstill::End(ending) => Some(ending),
        }
    }

    /// Whether every wait state has run its script in `round`. Those that have not are asked to:
    /// a file event may still be on its way when the last busy agent ends.
    fn waits_have_checked(&mut self, round: u64) -> bool {
        let mut all = true;
        for (id, flight) in &mut self.flights {
            if let Flight::Wait { asked, checked } = flight {
                if asked.replace(round) != Some(round) {
                    self.cues
                        .push((id.clone(), Cue::Nudge(Nudge::Check(round))));
                }
                all &= *checked == Some(round);
            }
        }
        all
    }

    fn turns(&self) -> impl Iterator<Item = &String> {
        let turns = self
            .flights
            .iter()
            .filter(|(_, flight)| **flight == Flight::Turn);
        turns.map(|(id, _)| id)
    }

    fn swap(&mut self, agent: &str, from: Flight, to: Flight) {
        if let Some(flight) = self
            .flights
            .get_mut(agent)
            .filter(|flight| **flight == from)
        {
            *flight = to;
        }
    }
}
