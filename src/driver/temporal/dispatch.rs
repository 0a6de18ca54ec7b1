//! The conductor's side of Temporal: which worker gets a job, and waiting for what comes back.
//! This is workflow code, so it must do the same in a replay.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, SubsecRound, Utc};
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use temporalio_common::RetryPolicy;
use temporalio_sdk::{ActivityOptions, WorkflowContext};

use super::activities::Activities;
use super::job::{Bulletin, Chores, Commission, Job, Mail, Order, Receipt, Task, task_timeout};
use super::workflow::RunWorkflow;
use crate::machine::{Cue, News, Record};

/// A step has no limit but its own, and Temporal wants one.
const FOREVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
const RETRY_DELAY: Duration = Duration::from_secs(1);

pub enum Input {
    Mail(Mail),
    Bulletin(Bulletin),
    /// `None` where its worker was lost.
    Landing {
        flight: u64,
        receipt: Option<Receipt>,
    },
    Alarm {
        agent: String,
        news: News,
    },
}

/// What the conductor hears.
pub enum Word {
    Mail(Mail),
    News(String, News),
    Breakdown(String),
}

struct Flight {
    agent: String,
    task: Task,
    worker: String,
    /// The last record that its job carried.
    carried: u64,
    heard: usize,
    /// Its landing has come, though it may not have been taken yet.
    landed: bool,
}

pub struct Dispatch<'a> {
    context: &'a WorkflowContext<RunWorkflow>,
    pub commission: Commission,
    /// The records that the journal may lack.
    records: Vec<Record>,
    /// The last of them that some job has carried.
    carried: u64,
    pub chores: Chores,
    flights: BTreeMap<u64, Flight>,
    landings: Vec<LocalBoxFuture<'a, Input>>,
    /// By agent.
    alarms: BTreeMap<String, LocalBoxFuture<'a, Input>>,
    inputs: VecDeque<Input>,
    /// The workers to be left as soon as none of our steps can be running there.
    doubted: BTreeSet<String>,
    lost: Vec<String>,
    cues: u64,
}

impl<'a> Dispatch<'a> {
    pub fn new(context: &'a WorkflowContext<RunWorkflow>, commission: Commission) -> Self {
        Self {
            context,
            commission,
            records: Vec::new(),
            carried: 0,
            chores: Chores::default(),
            flights: BTreeMap::new(),
            landings: Vec::new(),
            alarms: BTreeMap::new(),
            inputs: VecDeque::new(),
            doubted: BTreeSet::new(),
            lost: Vec::new(),
            cues: 0,
        }
    }

    pub fn now(&self) -> DateTime<Utc> {
        DateTime::from(
            self.context
                .workflow_time()
                .unwrap_or(SystemTime::UNIX_EPOCH),
        )
        .trunc_subsecs(3)
    }

    pub fn add(&mut self, record: Record) {
        self.records.push(record);
    }

    /// Whether there is something for the disk that no job has taken along.
    pub fn has_unsent(&self) -> bool {
        !self.chores.is_empty()
            || self
                .records
                .last()
                .is_some_and(|record| record.seq > self.carried)
    }

    pub fn has_unwritten(&self) -> bool {
        !self.chores.is_empty() || !self.records.is_empty()
    }

    pub fn steps(&self) -> usize {
        self.flights
            .values()
            .filter(|flight| flight.task.is_step())
            .count()
    }

    /// Has the order carried out by the tree's worker, or by the one that takes its place.
    pub async fn ask(&mut self, tree: &str, order: Order) -> Receipt {
        loop {
            let worker = self.home(tree).await;
            if let Some(receipt) = self.ask_worker(&worker, order.clone()).await {
                return receipt;
            }
            let pause = self.context.timer(RETRY_DELAY);
            self.meanwhile(pause).await;
        }
    }

    pub async fn ask_worker(&mut self, worker: &str, order: Order) -> Option<Receipt> {
        let chores = self.chores.clone();
        let (sent, carried) = (self.send(worker, order, chores), self.carried);
        let receipt = self.meanwhile(sent).await;
        self.note(worker, carried, receipt.as_ref());
        receipt.inspect(|_| self.chores = Chores::default())
    }

    pub async fn launch(&mut self, tree: &str, agent: String, task: Task) {
        let (worker, flight) = (self.home(tree).await, self.context.random());
        if !task.is_step() {
            // What an earlier watch still says is about an earlier gate.
            self.flights
                .retain(|_, earlier| earlier.task.is_step() || earlier.agent != agent);
        }
        let order = Order::Fly {
            flight,
            agent: agent.clone(),
            task: task.clone(),
        };
        let landing = self.send(&worker, order, Chores::default());
        self.landings.push(
            landing
                .map(move |receipt| Input::Landing { flight, receipt })
                .boxed_local(),
        );
        let carried = self.carried;
        self.flights.insert(
            flight,
            Flight {
                agent,
                task,
                worker,
                carried,
                heard: 0,
                landed: false,
            },
        );
    }

    /// Returns once the agent's step has the cue, or has landed.
    pub async fn cue(&mut self, agent: &str, cue: Cue) {
        self.cues += 1;
        let serial = self.cues;
        let is_its =
            |flight: &Flight| flight.agent == agent && flight.task.is_step() && !flight.landed;
        while let Some((&flight, its)) = self.flights.iter().find(|(_, flight)| is_its(flight)) {
            let order = Order::Cue {
                flight,
                serial,
                cue: cue.clone(),
            };
            if self.ask_worker(&its.worker.clone(), order).await.is_some() {
                return;
            }
        }
    }

    /// Replaces the agent's timer.
    pub fn set_alarm(&mut self, agent: &str, at: DateTime<Utc>, news: News) {
        let wait = (at - self.now())
            .to_std()
            .unwrap_or_default()
            .max(Duration::from_millis(1));
        let alarm = Input::Alarm {
            agent: agent.to_owned(),
            news,
        };
        self.alarms.insert(
            agent.to_owned(),
            self.context.timer(wait).map(|_| alarm).boxed_local(),
        );
    }

    /// What has come so far, in order.
    pub fn take_words(&mut self) -> Vec<Word> {
        let mut words = Vec::new();
        while let Some(input) = self.inputs.pop_front() {
            match input {
                Input::Mail(mail) => words.push(Word::Mail(mail)),
                Input::Alarm { agent, news } => words.push(Word::News(agent, news)),
                Input::Bulletin(bulletin) => {
                    words.extend(
                        self.flights
                            .get_mut(&bulletin.flight)
                            .into_iter()
                            .flat_map(|it| it.hear(bulletin.clone())),
                    );
                }
                Input::Landing { flight, receipt } => words.extend(self.land(flight, receipt)),
            }
        }
        words
    }

    pub async fn wait_for_words(&mut self) {
        let context = self.context;
        poll_fn(|task| {
            let _ = pin!(context.wait_condition(|workflow| !workflow.inputs.is_empty())).poll(task);
            self.gather(task);
            if self.inputs.is_empty() {
                Poll::Pending
            } else {
                Poll::Ready(())
            }
        })
        .await
    }

    fn land(&mut self, id: u64, receipt: Option<Receipt>) -> Vec<Word> {
        let Some(mut flight) = self.flights.remove(&id) else {
            return Vec::new();
        };
        self.note(&flight.worker, flight.carried, receipt.as_ref());
        let Receipt {
            bulletin,
            breakdown,
            ..
        } = receipt.unwrap_or_default();
        let has_ended = matches!(
            bulletin.news.last(),
            Some(News::Landed(_) | News::Settled(_))
        );
        let mut words = flight.hear(bulletin);
        if !has_ended {
            words.push(Word::News(
                flight.agent,
                match flight.task.is_step() {
                    true => News::Lost,
                    false => News::Unwatched,
                },
            ));
        }
        words.extend(breakdown.map(Word::Breakdown));
        words
    }

    /// Learns from a job's end how far the journal has come, and whether its worker is to be trusted.
    fn note(&mut self, worker: &str, carried: u64, receipt: Option<&Receipt>) {
        if receipt.is_some() {
            self.records.retain(|record| record.seq > carried);
        }
        if receipt.is_none_or(|receipt| receipt.retiring) {
            self.doubted.insert(worker.to_owned());
        }
    }

    async fn home(&mut self, tree: &str) -> String {
        for worker in std::mem::take(&mut self.doubted) {
            let may_edit = |flight: &Flight| {
                flight.worker == worker && flight.task.is_step() && !flight.landed
            };
            if self.flights.values().any(may_edit) {
                self.doubted.insert(worker);
            } else {
                self.commission.homes.retain(|_, home| *home != worker);
                if !self.lost.contains(&worker) {
                    self.lost.push(worker);
                }
            }
        }
        loop {
            if let Some(home) = self.commission.homes.get(tree) {
                return home.clone();
            }
            let timeout = task_timeout(self.commission.lease);
            let retries = RetryPolicy::builder()
                .maximum_interval(RETRY_DELAY.max(timeout / 2))
                .build();
            let options =
                ActivityOptions::with_start_to_close_timeout(timeout).retry_policy(retries);
            let claim = self.context.execute_activity(
                Activities::claim,
                self.commission.run.clone(),
                options.build(),
            );
            let workers = self.meanwhile(claim).await.unwrap_or_default();
            // The first has just answered. Of the others there is only a recent sign of life.
            self.lost.retain(|lost| workers.first() != Some(lost));
            let homes = &mut self.commission.homes;
            let trees = |worker: &String| homes.values().filter(|home| *home == worker).count();
            let choice = workers
                .into_iter()
                .filter(|it| !self.lost.contains(it))
                .min_by_key(trees);
            homes.extend(choice.map(|worker| (tree.to_owned(), worker)));
        }
    }

    fn send(
        &mut self,
        worker: &str,
        order: Order,
        chores: Chores,
    ) -> LocalBoxFuture<'a, Option<Receipt>> {
        let lease = self.commission.lease;
        let options = ActivityOptions::with_start_to_close_timeout(FOREVER)
            .task_queue(worker.to_owned())
            .schedule_to_start_timeout(lease)
            .heartbeat_timeout(order.silence(lease))
            // Whether to try again, and where, is ours to decide.
            .retry_policy(RetryPolicy::builder().maximum_attempts(1).build());
        self.carried = self
            .records
            .last()
            .map_or(self.carried, |record| record.seq);
        let (run, records, lost) = (
            self.commission.run.clone(),
            self.records.clone(),
            self.lost.clone(),
        );
        let job = Job {
            run,
            lease,
            records,
            chores,
            lost,
            order,
        };
        self.context
            .execute_activity(Activities::carry_out, job, options.build())
            .map(Result::ok)
            .boxed_local()
    }

    /// Waits for one thing, and sets aside all else that comes.
    async fn meanwhile<T>(&mut self, wanted: impl Future<Output = T>) -> T {
        let mut wanted = pin!(wanted);
        poll_fn(|task| {
            self.gather(task);
            wanted.as_mut().poll(task)
        })
        .await
    }

    /// Signals first, since a flight sends its bulletins before it lands.
    fn gather(&mut self, task: &mut std::task::Context) {
        if self.context.state(|workflow| !workflow.inputs.is_empty()) {
            self.inputs.extend(
                self.context
                    .state_mut(|workflow| std::mem::take(&mut workflow.inputs)),
            );
        }
        let mut is_pending = |future: &mut LocalBoxFuture<Input>| {
            let Poll::Ready(input) = future.poll_unpin(task) else {
                return true;
            };
            if let Input::Landing { flight, .. } = &input
                && let Some(flight) = self.flights.get_mut(flight)
            {
                flight.landed = true;
            }
            self.inputs.push_back(input);
            false
        };
        self.landings.retain_mut(&mut is_pending);
        self.alarms.retain(|_, alarm| is_pending(alarm));
    }
}

impl Flight {
    fn hear(&mut self, bulletin: Bulletin) -> Vec<Word> {
        let fresh = bulletin
            .news
            .into_iter()
            .skip(self.heard.saturating_sub(bulletin.before));
        let words: Vec<Word> = fresh
            .map(|news| Word::News(self.agent.clone(), news))
            .collect();
        self.heard += words.len();
        words
    }
}
