//! The machine against a seeded world, in which steps do whatever the dice say.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, TimeDelta};
use proptest::prelude::*;

use super::*;
use crate::sys::property::seeded;
use crate::workflow::{GateSettings, Scope};

pub fn start() -> Start {
    Start {
        run_id: "run".into(),
        nonce: "n".into(),
        workflow: "flow".into(),
        scope: Scope::Bundled("flow".into()),
        state: "S".into(),
        dir: "/work".into(),
        input: None,
        vars: BTreeMap::new(),
        flags: BTreeMap::new(),
        options: Options::default(),
        defaults: Default::default(),
        continues: None,
    }
}

fn to(state: &str) -> Destination {
    Destination {
        state: state.into(),
        ..Destination::default()
    }
}

fn entry(state: &str, work: Work) -> Event {
    let (state, hash) = (state.into(), String::new());
    Event::Entered(Box::new(Entry {
        state,
        hash,
        work,
        timeout: None,
        deadline: None,
        on_error: None,
        document: None,
        snapshot: None,
    }))
}

fn reply(session: &str) -> Event {
    let anchor = Anchor {
        session: session.into(),
        message: None,
    };
    Event::Replied {
        text: String::new(),
        anchor,
        cost: Cost {
            usd: 0.25,
            estimated: false,
        },
    }
}

fn answered(gate: &str, meaning: Meaning) -> Event {
    let answer = Answer {
        reply: "words".into(),
        edits: String::new(),
        meaning,
    };
    Event::GateAnswered {
        gate: gate.into(),
        answer,
        channel: Channel::File,
        ticket: None,
    }
}

fn request(command: &str) -> Request {
    let need = Need::Permission {
        detail: command.into(),
        scope: command.into(),
    };
    Request {
        tool: "Bash".into(),
        input: command.into(),
        need,
    }
}

struct World {
    seed: u64,
    run: Run,
    journal: Vec<Record>,
}

impl World {
    fn new(seed: u64) -> Self {
        Self {
            seed,
            run: Run::new(start(), DateTime::UNIX_EPOCH),
            journal: Vec::new(),
        }
    }

    fn record(&mut self, agent: Option<&str>, event: Event) {
        let seq = self.journal.len() as u64 + 2;
        let at = DateTime::UNIX_EPOCH + TimeDelta::seconds(seq as i64);
        let record = Record {
            seq,
            at,
            agent: agent.map(str::to_owned),
            event,
        };
        self.run.apply(&record);
        self.journal.push(record);
    }

    fn main_does(&mut self, events: impl IntoIterator<Item = Event>) -> &AgentState {
        events
            .into_iter()
            .for_each(|event| self.record(Some(MAIN), event));
        &self.run.agents()[0]
    }

    fn resume(&mut self) {
        for (agent, event) in self.run.lost_attempts() {
            self.record(Some(&agent), event);
        }
        let options = self.run.options().clone();
        self.record(
            None,
            Event::Resumed {
                flags: BTreeMap::new(),
                options,
                vars: BTreeMap::new(),
                only: None,
            },
        );
    }

    /// A state's name is the path that led to it, so its dice do not depend on any retry.
    fn dice(&self, agent: &AgentState, about: &str, sides: u64) -> u64 {
        u64::from(crc32fast::hash(
            format!("{} {} {about}", self.seed, agent.state).as_bytes(),
        )) / 7
            % sides
    }

    fn work(&self, agent: &AgentState) -> Work {
        match self.dice(agent, "kind", 5) {
            0 if agent.state.len() < 6 => {
                let reply = Some(format!("{}g", agent.state));
                let gate = GateSettings {
                    reply,
                    empty: None,
                    commands: BTreeMap::new(),
                    timeout: None,
                    timeout_next: None,
                };
                Work::Gate {
                    text: String::new(),
                    gate,
                }
            }
            1 | 2 => Work::Script,
            _ => Work::Prompt(Prompt::default()),
        }
    }

    fn movement(&self, agent: &AgentState) -> Move {
        let next = |letter: &str| format!("{}{letter}", agent.state);
        let fork = |letter| Fork {
            to: to(&next(letter)),
            ..Fork::default()
        };
        match if agent.state.len() < 6 {
            self.dice(agent, "tag", 7)
        } else {
            6
        } {
            0 => Transition::Goto { to: to(&next("a")) }.into(),
            1 => Transition::Reset {
                to: to(&next("b")),
                new_task: false,
            }
            .into(),
            2 => Transition::Call {
                to: to(&next("c")),
                return_to: next("r"),
            }
            .into(),
            3 => Transition::Function {
                to: to(&next("d")),
                return_to: next("r"),
            }
            .into(),
            4 => Transition::Ask(Ask {
                files: None,
                question: "?".into(),
                next: next("e"),
                timeout: None,
                timeout_next: None,
            })
            .into(),
            5 => Move {
                forks: vec![fork("x"), fork("y")],
                ..Transition::Join { next: next("j") }.into()
            },
            _ => Transition::Result {
                text: format!("{}<{:?}", agent.state, agent.arrival.input),
                ok: true,
            }
            .into(),
        }
    }

    fn pose(&self, agent: &AgentState, posing: &Posing) -> Event {
        let kind = match posing {
            Posing::State { gate, .. } => GateKind::State {
                reply: gate.reply.clone(),
                empty: None,
                commands: BTreeMap::new(),
            },
            Posing::Ask(ask) => GateKind::Ask {
                files: None,
                question: ask.question.clone(),
                next: ask.next.clone(),
            },
            Posing::Request(request) => GateKind::Request {
                request: (*request).clone(),
            },
        };
        let (id, agent, text) = (self.run.next_gate_id(), agent.id.clone(), String::new());
        let gate = Gate {
            id,
            agent,
            file: "/gate".into(),
            text,
            kind,
            deadline: None,
            timeout_next: None,
        };
        Event::GatePosed {
            gate: Box::new(gate),
            revision: None,
        }
    }

    /// How the attempt in flight goes on.
    fn attempt(&self, agent: &AgentState, visit: &Visit) -> Event {
        let just_started = self
            .journal
            .iter()
            .rfind(|record| record.agent.as_ref() == Some(&agent.id))
            .is_some_and(|record| record.event == Event::Attempted);
        match (&visit.entry.work, self.dice(agent, "attempt", 4)) {
            (Work::Script, _) => Event::Exited(Exit::default()),
            (_, 0) if visit.tries.failures == 0 && visit.reminder.is_none() => {
                Event::failed(Failure::new(Cause::Transient, "lost"))
            }
            (_, 1) if just_started => Event::Requested {
                request: request(&agent.state),
            },
            _ => reply(&agent.state),
        }
    }

    fn event_for(&self, agent: &AgentState) -> Option<Event> {
        let Some(action) = self.run.next(agent) else {
            let visit = agent
                .visit
                .as_ref()
                .filter(|_| agent.phase == Phase::Working)?;
            return Some(self.attempt(agent, visit));
        };
        Some(match action {
            Action::Enter => entry(&agent.state, self.work(agent)),
            Action::Snapshot(_) => Event::Snapshotted { snapshot: None },
            Action::Turn(..) | Action::Script(_) | Action::Wait(..) | Action::Review(_) => {
                Event::Attempted
            }
            Action::FileReview(..) => Event::ReviewFiled,
            Action::Rest { .. } => Event::Rested,
            Action::Route(None)
                if self.dice(agent, "reminder", 4) == 0
                    && agent.visit.as_ref()?.reminder.is_none() =>
            {
                Event::Rejected {
                    reason: "no tag".into(),
                }
            }
            Action::Route(_) => self.run.permit(agent, self.movement(agent)),
            Action::PoseGate(posing) => self.pose(agent, &posing),
            Action::PostGate(gate) => Event::GateOpened {
                gate: gate.id.clone(),
                file: gate.file.clone(),
            },
            Action::WatchGate(gate) if gate.request().is_some() => {
                answered(&gate.id, Meaning::Allow { span: Span::Once })
            }
            Action::WatchGate(gate) => answered(&gate.id, Meaning::Reply),
            Action::CloseGate(gate, _) => Event::GateClosed {
                gate: gate.id.clone(),
            },
            Action::Deliver(_) => Event::Delivered,
            Action::Record(event) => event,
        })
    }

    /// Lets the agents take turns until none can move.
    fn play(&mut self) {
        loop {
            let agents = self.run.agents();
            let in_turn = agents
                .iter()
                .cycle()
                .skip(self.journal.len())
                .take(agents.len());
            let Some((id, event)) = in_turn
                .into_iter()
                .find_map(|agent| Some((agent.id.clone(), self.event_for(agent)?)))
            else {
                return;
            };
            self.record(Some(&id), event);
        }
    }

    /// Every piece of work that was finished, and every gate state or ask that was answered.
    fn finished(&self) -> Vec<String> {
        let mut run = Run::new(start(), DateTime::UNIX_EPOCH);
        let mut finished = Vec::new();
        for record in &self.journal {
            if let Some(agent) = record.agent.as_ref().and_then(|id| run.agent(id)) {
                let is_reminder = agent
                    .visit
                    .as_ref()
                    .is_some_and(|visit| visit.reminder.is_some());
                let from = &agent.conversation().anchor;
                match &record.event {
                    Event::Replied { .. } | Event::Exited(_) => {
                        finished.push(format!("{} {is_reminder} {from:?}", agent.state))
                    }
                    Event::GateAnswered { answer, .. } if answer.meaning == Meaning::Reply => {
                        finished.push(agent.state.clone())
                    }
                    _ => {}
                }
            }
            run.apply(record);
        }
        finished.sort();
        finished
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_prefix_replays_and_goes_on_to_the_same_end(seed in any::<u64>()) {
        let mut whole = World::new(seed);
        whole.play();
        prop_assert_eq!(whole.run.standstill(), Standstill::End(Status::Finished.into()));
        let finished = whole.finished();
        prop_assert_eq!(finished.iter().collect::<BTreeSet<_>>().len(), finished.len());

        for cut in (0..whole.journal.len()).step_by(whole.journal.len() / 40 + 1) {
            let mut resumed = World::new(seed);
            for record in &whole.journal[..cut] {
                let stored: Record = serde_json::from_str(&serde_json::to_string(record).unwrap()).unwrap();
                prop_assert_eq!(&stored, record);
                resumed.record(stored.agent.as_deref(), stored.event);
            }
            resumed.resume();
            resumed.play();
            prop_assert_eq!(resumed.run.result(), whole.run.result(), "cut at {}", cut);
            prop_assert_eq!(resumed.run.steps, whole.run.steps);
            prop_assert_eq!(resumed.run.cost().usd, whole.run.cost().usd);
            prop_assert_eq!(&resumed.finished(), &finished);
        }
    }
}

fn in_a_turn() -> World {
    let mut world = World::new(0);
    world.main_does([
        entry("S", Work::Prompt(Prompt::default())),
        Event::Attempted,
    ]);
    world
}

fn at_a_request() -> World {
    let mut world = in_a_turn();
    world.main_does([Event::Requested {
        request: request("make"),
    }]);
    while world.run.open_gates().next().is_none() {
        world.main_does(world.event_for(&world.run.agents()[0]));
    }
    world
}

#[test]
fn the_first_answer_wins() {
    let mut world = at_a_request();
    let deny = Meaning::Deny {
        reason: "no".into(),
    };
    world.main_does([
        answered("n-1", deny.clone()),
        answered("n-1", Meaning::Allow { span: Span::Run }),
    ]);
    world.main_does([
        Event::GateTimedOut { gate: "n-1".into() },
        Event::GateClosed { gate: "n-1".into() },
    ]);
    assert_eq!(
        world.run.next(&world.run.agents()[0]),
        Some(Action::Deliver(deny))
    );
}

#[test]
fn a_permission_outlives_its_turn_and_applies_once_to_the_same_input() {
    let mut world = at_a_request();
    let allow = Meaning::Allow { span: Span::Once };
    world.resume();
    world.main_does([
        answered("n-1", allow.clone()),
        Event::GateClosed { gate: "n-1".into() },
    ]);
    world.main_does([
        entry("S", Work::Prompt(Prompt::default())),
        Event::Attempted,
    ]);
    let mut delivers = |command| {
        world.main_does([Event::Requested {
            request: request(command),
        }]);
        let delivers =
            world.run.next(&world.run.agents()[0]) == Some(Action::Deliver(allow.clone()));
        world.main_does([Event::Delivered]);
        delivers
    };
    assert_eq!(
        ["make clean", "make", "make"].map(&mut delivers),
        [false, true, false]
    );
}

#[test]
fn retries_back_off_and_then_pause() {
    let mut world = in_a_turn();
    let lost = || Event::failed(Failure::new(Cause::Transient, "lost"));
    for seconds in [5, 10, 20] {
        let phase = world.main_does([lost()]).phase.clone();
        let until = world.journal.last().unwrap().at + TimeDelta::seconds(seconds);
        assert_eq!(phase, Phase::Resting { until });
        world.main_does([Event::Rested, Event::Attempted]);
    }
    world.main_does([lost()]);
    assert_eq!(
        world.run.standstill(),
        Standstill::End(Ending::because(Status::Paused, "S: lost (after 3 retries)"))
    );
}

#[test]
fn a_killed_turn_costs_its_estimate_once() {
    let mut world = in_a_turn();
    world.main_does([Event::Spending { usd: 0.5 }, Event::Spending { usd: 1.0 }]);
    world.resume();
    world.resume();
    assert_eq!(
        world.run.cost(),
        Cost {
            usd: 1.0,
            estimated: true
        }
    );
}

#[test]
fn a_call_branches_and_a_return_restores_the_caller() {
    let mut world = in_a_turn();
    let call = Transition::Call {
        to: to("C"),
        return_to: "R".into(),
    };
    let branch = world
        .main_does([reply("caller"), Event::Moved(call.into())])
        .conversation()
        .clone();
    world.main_does([
        entry("C", Work::Prompt(Prompt::default())),
        Event::Attempted,
        reply("callee"),
    ]);
    let back = world.main_does([Event::Moved(
        Transition::Result {
            text: "x".into(),
            ok: true,
        }
        .into(),
    )]);

    assert_eq!(branch.anchor.as_ref().unwrap().session, "caller");
    assert_eq!(back.conversation().anchor, branch.anchor);
    assert_ne!(back.conversation().key, branch.key);
    assert_eq!(
        (back.state.as_str(), back.arrival.input.as_deref()),
        ("R", Some("x"))
    );
}
