//! The loop of a run on Temporal. It keeps the run and its schedule, and numbers the records.
//! This is workflow code: it touches no file, and knows the time only from Temporal.

use std::collections::{BTreeMap, BTreeSet};

use temporalio_sdk::WorkflowContext;

use super::dispatch::{Dispatch, Word};
use super::job::{Commission, Mail, Order, Task};
use super::workflow::RunWorkflow;
use crate::journal::Project;
use crate::machine::{
    Action, AgentState, Ending, Event, News, Reading, Record, Run, Schedule, Status,
};

/// The working tree of all agents that have no worktree of their own.
const MAIN_TREE: &str = "";
/// Temporal takes at most 2,000 activities at once for a workflow, watches included.
const MOST_STEPS: usize = 500;
/// How far a history may outgrow Temporal's advice before busy agents are made to wait for its end.
const OVERGROWTH: u32 = 3;

pub struct Conductor<'a> {
    context: &'a WorkflowContext<RunWorkflow>,
    dispatch: Dispatch<'a>,
    run: Run,
    schedule: Schedule,
    ending: Option<Ending>,
    /// The tickets of the letters that have been read.
    read: BTreeSet<String>,
    /// The history's length when Temporal first advised a new one.
    advised_at: Option<u32>,
}

impl<'a> Conductor<'a> {
    /// Returns what to continue as new with, unless the run has ended or paused.
    pub async fn conduct(
        context: &'a WorkflowContext<RunWorkflow>,
        commission: Commission,
    ) -> Option<Commission> {
        let mut dispatch = Dispatch::new(context, commission);
        let (run, mail) = dispatch.ask(MAIN_TREE, Order::TakeUp).await.taken_up?;
        let mut conductor = Self {
            context,
            dispatch,
            run: *run,
            schedule: Schedule::default(),
            ending: None,
            read: BTreeSet::new(),
            advised_at: None,
        };
        conductor
            .schedule
            .stir(conductor.run.agents().iter().map(|agent| agent.id.clone()));
        mail.into_iter().for_each(|mail| conductor.read(mail));
        conductor.keep_going().await
    }

    async fn keep_going(mut self) -> Option<Commission> {
        loop {
            self.hear_all();
            if let Some(ending) = self.ending.take() {
                self.let_go(ending).await;
                return None;
            }
            if !self.should_continue_as_new() {
                self.advance().await;
                self.ending = self
                    .ending
                    .take()
                    .or_else(|| self.schedule.ending(&self.run, None));
            } else if self.dispatch.steps() > 0 {
                self.schedule.stop_those_waiting();
            } else {
                self.write().await;
                return Some(self.dispatch.commission);
            }
            if self.ending.is_none() {
                self.pass_on().await;
                self.dispatch.wait_for_words().await;
            }
        }
    }

    fn should_continue_as_new(&mut self) -> bool {
        let length = self.context.history_length();
        if self.context.continue_as_new_suggested() {
            self.advised_at.get_or_insert(length);
        }
        self.advised_at
            .is_some_and(|advised| self.schedule.has_only_waits() || length > OVERGROWTH * advised)
    }

    /// Has all quick actions done, and starts the others.
    async fn advance(&mut self) {
        let mut launches = Vec::new();
        while self.ending.is_none() {
            let quick = self.take_due(&mut launches);
            if quick.is_empty() {
                break;
            }
            self.act(quick, false).await;
        }
        // One job can take the records along. Many would each repeat them.
        if launches.len() > 1 || !self.dispatch.chores.is_empty() {
            self.write().await;
        }
        for (agent, task) in launches {
            self.dispatch
                .launch(&self.tree_of(&agent), agent, task)
                .await;
        }
    }

    /// Begins the actions that last, and returns the agents whose next one is quick.
    fn take_due(&mut self, launches: &mut Vec<(String, Task)>) -> Vec<String> {
        let (mut quick, room) = (Vec::new(), MOST_STEPS.saturating_sub(self.dispatch.steps()));
        while launches.len() < room
            && let Some(id) = self.schedule.next(&self.run)
        {
            let Some((_, action)) = self.run.next_for(&id) else {
                continue;
            };
            match &action {
                action if action.is_quick() => {
                    quick.extend((!quick.contains(&id)).then(|| id.clone()))
                }
                Action::Record(_) | Action::Deliver(_) => {}
                Action::Rest { until } => {
                    self.dispatch
                        .set_alarm(&id, *until, News::Landed(Event::Rested))
                }
                Action::WatchGate(gate) => launches.push((
                    id.clone(),
                    Task::Watch {
                        gate: gate.id.clone(),
                    },
                )),
                Action::Snapshot(_) => launches.push((id.clone(), Task::Snapshot)),
                _ => launches.push((id.clone(), Task::Work)),
            }
            if let Some(event) = self.schedule.begin(&id, action) {
                self.record(Some(id), event);
            }
        }
        quick
    }

    /// One tree at a time, and hearing nothing meanwhile: each worker decides on the run as it stands.
    async fn act(&mut self, agents: Vec<String>, only_first: bool) {
        let mut by_tree: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for agent in agents {
            by_tree.entry(self.tree_of(&agent)).or_default().push(agent);
        }
        for (tree, agents) in by_tree {
            let receipt = self
                .dispatch
                .ask(&tree, Order::Advance { agents, only_first })
                .await;
            for (agent, event) in receipt.events {
                self.record(Some(agent), event);
            }
            receipt
                .breakdown
                .into_iter()
                .for_each(|why| self.break_down(why));
        }
    }

    /// Sends off the records that no job has taken along, and then the schedule's cues.
    async fn pass_on(&mut self) {
        if self.dispatch.has_unsent() {
            self.write().await;
        }
        for (agent, cue) in self.schedule.take_cues() {
            self.dispatch.cue(&agent, cue).await;
        }
    }

    async fn write(&mut self) {
        if self.dispatch.has_unwritten() {
            let nothing = Order::Advance {
                agents: Vec::new(),
                only_first: true,
            };
            self.dispatch.ask(MAIN_TREE, nothing).await;
        }
    }

    fn hear_all(&mut self) {
        for word in self.dispatch.take_words() {
            match word {
                Word::Mail(mail) => self.read(mail),
                Word::News(agent, news) => self.hear(agent, news),
                Word::Breakdown(why) => self.break_down(why),
            }
        }
    }

    fn hear(&mut self, agent: String, news: News) {
        let open = self.run.agent(&agent).and_then(AgentState::open_gate);
        // Only now, since a reply that was finished while nothing ran beats the deadline.
        if let (News::Unanswered, Some(gate)) = (&news, open)
            && let Some(deadline) = gate.deadline
        {
            let gate = gate.id.clone();
            let timeout = News::Settled(Event::GateTimedOut { gate });
            self.dispatch.set_alarm(&agent, deadline, timeout);
        }
        let chore = self.run.chore_of_news(&agent, &news);
        self.dispatch.chores.before.extend(chore);
        if let Some(event) = self.schedule.hear(&self.run, &agent, news) {
            self.record(Some(agent), event);
        }
    }

    fn read(&mut self, Mail { ticket, letter }: Mail) {
        if !self.read.insert(ticket.clone()) {
            return;
        }
        let chores = self.run.chores_of_letter(&letter, &ticket);
        self.dispatch.chores.before.extend(chores);
        match self.run.read(letter, &ticket) {
            // Its letter stays until its sender finds the run over, in case we never get that far.
            Reading::Cancel => return self.ending = Some(Status::Cancelled.into()),
            Reading::Record { agent, event } => self.record(Some(agent), *event),
            Reading::Nothing => {}
        }
        self.dispatch.chores.discards.push(ticket);
    }

    fn break_down(&mut self, why: String) {
        self.ending
            .get_or_insert(Ending::because(Status::Failed, why));
    }

    /// Stops every step, and records how the run ended.
    async fn let_go(mut self, ending: Ending) {
        self.schedule.stop_all();
        while self.dispatch.steps() > 0 {
            self.pass_on().await;
            self.dispatch.wait_for_words().await;
            self.hear_all();
        }
        if ending.status == Status::Cancelled {
            let (agents, events): (Vec<_>, Vec<_>) = self.run.withdrawals().into_iter().unzip();
            for (agent, event) in agents.iter().zip(events) {
                self.record(Some(agent.clone()), event);
            }
            self.act(agents, true).await;
        }
        self.record(None, Event::Ended(ending));
        let homes = &self.dispatch.commission.homes;
        let others = homes
            .values()
            .filter(|home| homes.get(MAIN_TREE) != Some(home));
        for worker in others.cloned().collect::<BTreeSet<_>>() {
            self.dispatch
                .ask_worker(&worker, Order::LetGo { last: false })
                .await;
        }
        self.dispatch
            .ask(MAIN_TREE, Order::LetGo { last: true })
            .await;
    }

    fn record(&mut self, agent: Option<String>, event: Event) {
        let record = Record {
            seq: self.run.records + 1,
            at: self.dispatch.now(),
            agent,
            event,
        };
        self.schedule.stir(self.run.apply(&record));
        self.dispatch.add(record);
    }

    fn tree_of(&self, agent: &str) -> String {
        let agent = self.run.agent(agent);
        let tree = agent.and_then(|agent| Project::worktree_around(&agent.place.dir));
        tree.map_or(MAIN_TREE.into(), |tree| tree.display().to_string())
    }
}
