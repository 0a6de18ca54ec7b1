//! The agents' processes between their turns.

use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::Instant;

use crate::agent::acp::Acp;
use crate::agent::claude::{self, Claude};
use crate::agent::{Agent, Setup};
use crate::machine::{AgentState, Failure, Run};
use crate::steps::{self, Context};

/// Each holds some 130 MiB, and a closed one only costs its next turn a restart.
const MOST_IDLE: usize = 8;

/// An agent's process, and the conversation that it serves.
pub struct Seat {
    pub agent: Box<dyn Agent>,
    owner: String,
    conversation: u64,
    backend: String,
}

#[derive(Default)]
pub struct Pool {
    /// Oldest first, each with the time at which it fell idle.
    idle: Vec<(Seat, Instant)>,
    closing: JoinSet<()>,
}

impl Pool {
    /// The seat of the agent's present conversation, warm if it can be.
    pub fn take(
        &mut self,
        context: &Context,
        run: &Run,
        owner: &AgentState,
    ) -> Result<Seat, Failure> {
        let for_state = owner
            .prompt()
            .and_then(|prompt| prompt.settings.backend.as_deref());
        self.seat(context, owner, for_state.unwrap_or(usual_backend(run)))
    }

    fn seat(
        &mut self,
        context: &Context,
        owner: &AgentState,
        backend: &str,
    ) -> Result<Seat, Failure> {
        let conversation = owner.conversation().key;
        let seat = |agent| Seat {
            agent,
            owner: owner.id.clone(),
            conversation,
            backend: backend.to_owned(),
        };
        if let Some(test) = context.stand_ins.get() {
            return Ok(seat(test.agent(owner)));
        }
        let other = context.config.backend(backend).map_err(Failure::fatal)?;
        self.close_where(|seat, _| seat.conversation == conversation && seat.backend != backend);
        if let Some(index) = self
            .idle
            .iter()
            .position(|(seat, _)| seat.conversation == conversation)
        {
            return Ok(self.idle.remove(index).0);
        }
        let keeper = context.keeper.clone();
        Ok(seat(match other {
            None => Box::new(Claude::new(context.config.claude.clone(), keeper)),
            Some(other) => {
                let bookmark = format!("conversation-{conversation}.json");
                let bookmark = context.folder.step_files().join(bookmark);
                Box::new(Acp::new(other.clone(), keeper, bookmark))
            }
        }))
    }

    pub fn put(&mut self, seat: Seat) {
        self.idle.push((seat, Instant::now()));
    }

    /// Starts the conversation's process again if it was closed, and keeps it from closing now.
    pub async fn warm(&mut self, context: &Context, run: &Run, owner: &AgentState, setup: &Setup) {
        let is_warm = self.has(owner);
        let backend = setup.holder().unwrap_or(usual_backend(run));
        if let Ok(mut seat) = self.seat(context, owner, backend) {
            if !is_warm {
                seat.agent.warm(setup).await;
            }
            self.put(seat);
        }
    }

    /// Spares a waiting agent the start of its process when it wakes, if there is room for one.
    pub async fn warm_waiting(&mut self, context: &Context, run: &Run, id: &str) {
        let has_room = self.idle.len() < MOST_IDLE && context.stand_ins.get().is_none();
        if let Some(owner) = run.agent(id).filter(|owner| has_room && !self.has(owner))
            && let Some(prompt) = steps::prompt_after_wait(context, owner)
        {
            let setup = steps::setup(context, run, owner, &prompt);
            self.warm(context, run, owner, &setup).await;
        }
    }

    fn has(&self, owner: &AgentState) -> bool {
        let key = owner.conversation().key;
        self.idle.iter().any(|(seat, _)| seat.conversation == key)
    }

    /// Closes those that are of no more use, idle for too long, or too many.
    pub fn trim(&mut self, run: &Run, longest: Duration, can_spare: impl Fn(&AgentState) -> bool) {
        while self.closing.try_join_next().is_some() {}
        self.close_where(|seat, since| {
            since.elapsed() > longest
                || !run
                    .agent(&seat.owner)
                    .is_some_and(|owner| owner.holds(seat.conversation) && !can_spare(owner))
        });
        let mut surplus = 0..self.idle.len().saturating_sub(MOST_IDLE);
        self.close_where(|_, _| surplus.next().is_some());
    }

    pub async fn close_all(&mut self) {
        self.close_where(|_, _| true);
        while self.closing.join_next().await.is_some() {}
    }

    fn close_where(&mut self, mut unwanted: impl FnMut(&Seat, Instant) -> bool) {
        for (mut seat, _) in self
            .idle
            .extract_if(.., |(seat, since)| unwanted(seat, *since))
        {
            self.closing.spawn(async move { seat.agent.close().await });
        }
    }
}

fn usual_backend(run: &Run) -> &str {
    run.options().backend.as_deref().unwrap_or(claude::NAME)
}
