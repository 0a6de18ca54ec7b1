//! Every way in which a record changes a run.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::json;

use super::agent::{Frame, LastAnswer, PendingGate, Place, Stage, Tries};
use super::{
    AgentState, Answer, Cause, Conversation, Destination, Ending, Entry, Event, Failure, Fork,
    Gate, GateKind, Meaning, Move, Need, Phase, Record, Run, Span, Status, Transition, Visit,
};
use crate::sys::period::Period;
use crate::workflow::stem;

/// Of a prompt and its reminders together.
const ATTEMPTS: u32 = 3;
/// More states in a row than this, each left before its work began, are a circle.
const MAX_DETOURS: u32 = 100;
const LONGEST_BACKOFF: Duration = Duration::from_secs(600);
/// The pause at a usage limit that does not say when it lifts.
const LIMIT_RECHECK: Period = Period::seconds(600);

impl Run {
    /// Folds in one record, and returns the agents whose next action may have changed.
    /// A record that comes too late, such as a second answer, changes nothing.
    pub fn apply(&mut self, record: &Record) -> Vec<String> {
        let Some(&index) = record.agent.as_ref().and_then(|id| self.index.get(id)) else {
            return self.apply_to_run(&record.event);
        };
        let known = self.agents.len();
        self.apply_to_agent(index, &record.event, record.at);
        let agent = &self.agents[index];
        let waiting_parent = agent
            .parent
            .iter()
            .filter(|_| agent.has_ended() || agent.halt.is_some());
        let forked = self.agents[known..].iter().map(|worker| &worker.id);
        [&agent.id]
            .into_iter()
            .chain(waiting_parent)
            .chain(forked)
            .cloned()
            .collect()
    }

    fn apply_to_run(&mut self, event: &Event) -> Vec<String> {
        match event {
            Event::Resumed {
                flags,
                options,
                vars,
            } => {
                self.start.flags = flags.clone();
                self.start.options = options.clone();
                self.ending = None;
                self.out_of_budget = false;
                for agent in &mut self.agents {
                    agent.vars.extend(vars.clone());
                    agent.take_up();
                }
            }
            Event::Ended(ending) => self.ending = Some(ending.clone()),
            _ => {}
        }
        Vec::new()
    }

    fn apply_to_agent(&mut self, index: usize, event: &Event, at: DateTime<Utc>) {
        let agent = &mut self.agents[index];
        match event {
            Event::Started(_) | Event::Resumed { .. } | Event::Ended(_) | Event::Printed { .. } => {
            }
            _ if agent.has_ended() => {}
            Event::Claimed { file } => agent.gate_file = Some(file.clone()),
            Event::Entered(entry) => self.enter(index, entry),
            Event::Refused { result } => self.end(index, false, result.clone()),
            Event::Exhausted {
                state,
                max_visits,
                next,
            } => agent.exhaust(state, *max_visits, next.as_deref()),
            Event::Attempted => {
                agent.phase = Phase::Working;
                agent.with_visit(|visit| visit.tries.working_since = Some(at));
            }
            Event::Spending { usd } => drop(self.spending.insert(agent.id.clone(), *usd)),
            Event::Replied { text, anchor, cost } => {
                self.spending.remove(&agent.id);
                self.spent += *cost;
                agent.cost += *cost;
                let conversation = agent.conversation_mut();
                (conversation.anchor, conversation.lost) = (Some(anchor.clone()), None);
                *agent.turns.entry(agent.state.clone()).or_default() += 1;
                (agent.output, agent.output_file) = (text.clone(), None);
                if let Some(answer) = &mut agent.last_answer {
                    answer.followed = true;
                }
                agent.end_attempt(Phase::Routing(None), at);
                agent.with_visit(|visit| (visit.interrupted, visit.tries.failures) = (false, 0));
            }
            Event::Exited(exit) => {
                (agent.output, agent.output_file) = (exit.output.clone(), exit.output_file.clone());
                agent.end_attempt(Phase::Routing(Some(exit.clone())), at);
            }
            Event::Failed { failure, cost } => {
                self.spending.remove(&agent.id);
                self.spent += *cost;
                agent.cost += *cost;
                self.fail(index, failure, at);
            }
            Event::Rested => agent.phase = Phase::Ready,
            Event::Rejected { reason } => agent.reject(reason),
            Event::Moved(movement) => self.advance(index, movement),
            Event::Joined => self.join(index),
            Event::Requested { request } => agent.with_visit(|visit| {
                visit.tries.stop_clock(at);
                visit.request = Some(request.clone());
            }),
            Event::Delivered => agent.with_visit(|visit| {
                let request = visit.request.take();
                visit
                    .decisions
                    .retain(|(decided, _)| Some(decided) != request.as_ref());
                visit.tries.working_since = Some(at);
            }),
            Event::GatePosed { gate, revision } => {
                self.gates += 1;
                agent.gate = Some(PendingGate {
                    gate: (**gate).clone(),
                    stage: Stage::Posed,
                });
                if let (Some(document), Some(revision)) = (&mut agent.document, revision) {
                    document.text = revision.text.clone();
                }
            }
            Event::GateOpened { gate, .. } => agent.stage_gate(gate, Stage::Open),
            Event::GateAnswered {
                gate,
                answer,
                channel,
                ..
            } => {
                agent.stage_gate(gate, Stage::Answered(answer.clone(), *channel));
            }
            Event::GateTimedOut { gate } => agent.stage_gate(gate, Stage::TimedOut),
            Event::GateWithdrawn { gate } => agent.stage_gate(gate, Stage::Withdrawn),
            Event::GateClosed { gate } => {
                match agent.gate.take_if(|pending| pending.gate.id == *gate) {
                    Some(PendingGate {
                        gate,
                        stage: Stage::Answered(answer, _),
                    }) => self.pass(index, gate, answer, at),
                    Some(PendingGate {
                        gate,
                        stage: Stage::TimedOut,
                    }) => agent.time_out(gate),
                    _ => {}
                }
            }
        }
    }

    fn conversation(&mut self) -> Conversation {
        self.conversations += 1;
        Conversation {
            key: self.conversations,
            ..Conversation::default()
        }
    }

    fn enter(&mut self, index: usize, entry: &Entry) {
        let agent = &mut self.agents[index];
        agent.state = entry.state.clone();
        agent.phase = Phase::Ready;
        agent.document = entry.document.clone().or(agent.document.take());
        match &mut agent.visit {
            // The same step, read again after a resume.
            Some(visit) => visit.entry = entry.clone(),
            None => {
                self.steps += 1;
                *agent.place.visits.entry(entry.state.clone()).or_default() += 1;
                agent.visit = Some(Visit {
                    step: self.steps,
                    entry: entry.clone(),
                    tries: Tries::default(),
                    interrupted: false,
                    reminder: None,
                    request: None,
                    decisions: Vec::new(),
                });
            }
        }
        if let Some(name) = agent
            .session_name()
            .filter(|name| !agent.sessions.contains_key(*name))
            .cloned()
        {
            let conversation = self.conversation();
            self.agents[index].sessions.insert(name, conversation);
        }
    }

    fn fail(&mut self, index: usize, failure: &Failure, at: DateTime<Utc>) {
        let options = &self.start.options;
        let agent = &mut self.agents[index];
        let message = &failure.message;
        let had_begun = agent.phase == Phase::Working;
        if had_begun {
            agent.end_attempt(Phase::Ready, at);
            agent.with_visit(|visit| visit.interrupted = true);
        }
        match failure.cause {
            Cause::Stopped => {}
            Cause::Budget => self.out_of_budget = true,
            Cause::ConversationLost if agent.conversation().anchor.is_some() => {
                let conversation = agent.conversation_mut();
                conversation.lost = conversation.anchor.take();
            }
            Cause::UsageLimit { .. } if options.no_wait => agent.halt(Status::Paused, message),
            Cause::UsageLimit { resets_at } => {
                let until = match resets_at {
                    Some(reset) => reset.max(options.retry_delay.after(at)),
                    None => LIMIT_RECHECK.after(at),
                };
                agent.phase = Phase::Resting { until };
            }
            Cause::Transient => match agent.visit.as_mut().map(|visit| &mut visit.tries.failures) {
                Some(failures) if *failures < options.retries => {
                    let first = options.retry_delay.duration();
                    let backoff = first
                        .saturating_mul(1 << (*failures).min(16))
                        .min(LONGEST_BACKOFF.max(first));
                    *failures += 1;
                    agent.phase = Phase::Resting {
                        until: at + backoff,
                    };
                }
                _ => agent.give_up(
                    Status::Paused,
                    &format!("{message} (after {} retries)", options.retries),
                ),
            },
            Cause::Fatal if !had_begun => agent.turn_back(message),
            Cause::Fatal | Cause::ConversationLost => agent.give_up(Status::Failed, message),
        }
    }

    fn advance(&mut self, index: usize, movement: &Move) {
        self.agents[index].vars.extend(movement.sets.clone());
        for fork in &movement.forks {
            self.fork(index, fork);
        }
        let fresh = self.conversation();
        let agent = &mut self.agents[index];
        match &movement.then {
            Transition::Goto { to } => agent.travel(to),
            Transition::Reset { to, new_task } => {
                if *new_task {
                    agent.place.task = format!("{}.{}", agent.id, fresh.key);
                }
                if to.scope.is_some() {
                    agent.stack.clear();
                }
                agent.place.conversation = fresh;
                agent.travel(to);
            }
            Transition::Call { to, return_to } => {
                let branch = Conversation {
                    key: fresh.key,
                    ..agent.conversation().clone()
                };
                agent.push(return_to, branch, to);
            }
            Transition::Function { to, return_to } => agent.push(return_to, fresh, to),
            Transition::Join { next } => agent.phase = Phase::Joining { next: next.clone() },
            Transition::Ask(ask) => agent.phase = Phase::Asking(ask.clone()),
            Transition::Result { text, ok } => match agent.stack.pop() {
                Some(frame) => {
                    agent.place = frame.place;
                    agent.arrive(&frame.return_to, Some(text.clone()));
                }
                None => self.end(index, *ok, text.clone()),
            },
        }
    }

    fn fork(&mut self, index: usize, fork: &Fork) {
        let conversation = self.conversation();
        let name = fork
            .to
            .scope
            .as_ref()
            .map_or_else(|| stem(&fork.to.state).into(), |scope| scope.name());
        let letters = name
            .chars()
            .filter(|c| c.is_alphanumeric() || ['_', '-'].contains(c));
        let letters = letters.take(6).collect::<String>().to_lowercase();
        let parent = &mut self.agents[index];
        let id = loop {
            parent.forked += 1;
            let id = format!("{}_{letters}{}", parent.id, parent.forked);
            if !self.index.contains_key(&id) {
                break id;
            }
        };
        let place = Place {
            scope: parent.place.scope.clone(),
            dir: parent.place.dir.clone(),
            task: if fork.inherit_task {
                parent.place.task.clone()
            } else {
                id.clone()
            },
            conversation,
            visits: BTreeMap::new(),
            depth: parent.place.depth + usize::from(fork.to.scope.is_some()),
        };
        let mut worker = AgentState::new(id.clone(), place, &fork.to);
        worker.parent = Some(parent.id.clone());
        worker.vars = parent
            .vars
            .clone()
            .into_iter()
            .chain(fork.vars.clone())
            .collect();
        parent.workers.push(id.clone());
        self.index.insert(id, self.agents.len());
        self.agents.push(worker);
    }

    fn join(&mut self, index: usize) {
        let Phase::Joining { next } = self.agents[index].phase.clone() else {
            return;
        };
        let mut outcomes = Vec::new();
        for id in std::mem::take(&mut self.agents[index].workers) {
            let worker = self.index[&id];
            // Once listed, a failure is the parent's to deal with.
            if let Some(halt) = self.agents[worker].halt.take() {
                self.end(worker, false, halt.reason.unwrap_or_default());
            }
            if let Phase::Ended { ok, result } = &self.agents[worker].phase {
                outcomes.push(json!({ "agent": id, "ok": ok, "result": result }));
            }
        }
        self.agents[index].arrive(&next, Some(json!(outcomes).to_string()));
    }

    fn end(&mut self, index: usize, ok: bool, result: String) {
        self.ended_agents += 1;
        self.agents[index].phase = Phase::Ended { ok, result };
    }

    fn pass(&mut self, index: usize, gate: Gate, answer: Answer, at: DateTime<Utc>) {
        let agent = &mut self.agents[index];
        if let GateKind::State { .. } = gate.kind {
            agent.last_answer = Some(LastAnswer {
                reply: answer.reply.clone(),
                at,
                followed: false,
            });
        }
        let next = match (gate.kind, answer.meaning) {
            (GateKind::Request { request }, meaning) => {
                if let (
                    Need::Permission { scope, .. },
                    Meaning::Allow {
                        span: Span::Run | Span::Always,
                    },
                ) = (&request.need, &meaning)
                {
                    self.allowed.insert(scope.clone());
                }
                return agent.with_visit(|visit| visit.decisions.push((request, meaning)));
            }
            (GateKind::Ask { next, .. }, _) => Some(next),
            (GateKind::State { mut commands, .. }, Meaning::Command { command }) => {
                commands.remove(&command)
            }
            (GateKind::State { empty, .. }, Meaning::Empty) => empty,
            (GateKind::State { reply, .. }, _) => reply,
        };
        if let Some(next) = next {
            agent.arrive(&next, Some(answer.reply));
            (agent.arrival.edits, agent.arrival.ask_id) = (Some(answer.edits), Some(gate.id));
        }
    }
}

impl AgentState {
    fn with_visit(&mut self, change: impl FnOnce(&mut Visit)) {
        if let Some(visit) = &mut self.visit {
            change(visit);
        }
    }

    fn end_attempt(&mut self, phase: Phase, at: DateTime<Utc>) {
        self.phase = phase;
        self.with_visit(|visit| {
            visit.tries.stop_clock(at);
            visit.request = None;
        });
    }

    fn halt(&mut self, status: Status, reason: &str) {
        self.halt = Some(Ending::because(
            status,
            format!("{}: {reason}", self.label()),
        ));
    }

    fn give_up(&mut self, status: Status, reason: &str) {
        let entry = self
            .visit
            .as_ref()
            .filter(|_| self.phase != Phase::Arriving)
            .map(|visit| &visit.entry);
        match entry.and_then(|entry| entry.on_error.clone()) {
            Some(handler) => self.arrive(&handler, Some(reason.to_owned())),
            None => self.halt(status, reason),
        }
    }

    /// Gives up on a state whose work could not begin. Its `on_error` may lead straight back to it.
    fn turn_back(&mut self, reason: &str) {
        let detours = self.arrival.detours + 1;
        if detours > MAX_DETOURS {
            return self.halt(
                Status::Failed,
                &format!("{reason} (and its on_error leads in a circle)"),
            );
        }
        self.give_up(Status::Failed, reason);
        self.arrival.detours = detours;
    }

    /// Readies it for another try, with its state read afresh in case the user has fixed it.
    fn take_up(&mut self) {
        let was_paused = self
            .halt
            .take()
            .is_some_and(|halt| halt.status == Status::Paused);
        self.arrival.detours = 0;
        let Some(visit) = &mut self.visit else {
            if was_paused {
                self.place.visits.remove(&self.state);
            }
            return;
        };
        visit.tries = Tries::default();
        if matches!(self.phase, Phase::Ready | Phase::Resting { .. }) {
            self.phase = Phase::Arriving;
        }
    }

    fn exhaust(&mut self, state: &str, max_visits: u32, next: Option<&str>) {
        self.arrival.detours += 1;
        self.state = state.to_owned();
        match next {
            Some(next) if self.arrival.detours <= MAX_DETOURS => self.state = next.to_owned(),
            _ => self.halt(
                Status::Paused,
                &format!(
                    "it has had its max_visits of {max_visits}; a resume allows as many again"
                ),
            ),
        }
    }

    fn reject(&mut self, reason: &str) {
        self.phase = Phase::Ready;
        let is_prompt = self.prompt().is_some();
        let Some(visit) = &mut self.visit else { return };
        visit.tries.rejections += 1;
        visit.reminder =
            (is_prompt && visit.tries.rejections < ATTEMPTS).then(|| reason.to_owned());
        match (&visit.reminder, is_prompt) {
            (Some(_), _) => {}
            (None, true) => self.give_up(
                Status::Failed,
                &format!("after {ATTEMPTS} attempts, {reason}"),
            ),
            (None, false) => self.give_up(Status::Failed, reason),
        }
    }

    fn push(&mut self, return_to: &str, conversation: Conversation, to: &Destination) {
        self.stack.push(Frame {
            return_to: return_to.to_owned(),
            place: self.place.clone(),
        });
        self.place.conversation = conversation;
        self.place.visits.clear();
        self.place.depth += usize::from(to.scope.is_some());
        self.travel(to);
    }

    fn stage_gate(&mut self, id: &str, stage: Stage) {
        let Some(pending) = self.gate.as_mut().filter(|pending| pending.gate.id == id) else {
            return;
        };
        if let (Stage::Posed, Stage::Open | Stage::Withdrawn) | (Stage::Open, _) =
            (&pending.stage, &stage)
        {
            pending.stage = stage;
        }
    }

    fn time_out(&mut self, gate: Gate) {
        match &gate.timeout_next {
            Some(next) => {
                self.arrive(next, None);
                self.arrival.ask_id = Some(gate.id);
            }
            None => self.give_up(
                Status::Failed,
                "nobody answered before the timeout; a resume asks again",
            ),
        }
    }
}
