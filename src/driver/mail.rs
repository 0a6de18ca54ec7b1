//! Both ends of a run's inbox. Where no process drives the run, the sender stands in for one.

use std::io;
use std::time::Duration;

use super::Observer;
use super::local::Driver;
use crate::config::Config;
use crate::gate::Notice;
use crate::gate::attachments::Upload;
use crate::gate::inbox::{self, Letter, Ticket};
use crate::journal::{Journal, Lock, Reader, RunFolder};
use crate::machine::{AgentState, Answer, Channel, Event, Phase, Status};
use crate::steps::Report;

const POLL: Duration = Duration::from_millis(5);
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Won,
    /// Another channel answered first.
    Lost(Channel),
    /// The gate timed out or was withdrawn first.
    Closed,
}

pub async fn answer(
    folder: &RunFolder,
    config: &Config,
    observer: &mut dyn Observer,
    gate: &str,
    answer: Answer,
    uploads: &[Upload],
    channel: Channel,
) -> io::Result<Verdict> {
    let letter = Letter::Answer {
        gate: gate.to_owned(),
        answer,
        channel,
    };
    let (mut reader, run) = Reader::at_end(folder)?;
    if run.open_gates().all(|open| open.id != gate) {
        reader = Reader::open(folder)?;
    }
    let ours = inbox::post_with(folder, &letter, uploads)?;
    see_read(folder, config, observer, &ours).await?;
    while let Some(record) = reader.read()? {
        if let Event::GateAnswered {
            gate: id,
            channel,
            ticket,
            ..
        } = record.event
            && id == gate
        {
            let won = ticket.is_some_and(|ticket| ticket == ours.name);
            return Ok(if won {
                Verdict::Won
            } else {
                Verdict::Lost(channel)
            });
        }
    }
    Ok(Verdict::Closed)
}

/// Has the text reach the agent, `main` unless another is named, with its next turn. Returns its id.
pub async fn say(
    folder: &RunFolder,
    config: &Config,
    observer: &mut dyn Observer,
    agent: Option<&str>,
    text: String,
) -> io::Result<String> {
    let run = folder.replay()?;
    let agent = &run.living_agent(agent).map_err(io::Error::other)?.id;
    let letter = Letter::Say {
        agent: agent.clone(),
        text,
    };
    send(folder, config, observer, &letter)
        .await
        .map(|_| agent.clone())
}

/// Returns once the run's process, and all that it started, has ended. It fails if the run was over.
pub async fn cancel(
    folder: &RunFolder,
    config: &Config,
    observer: &mut dyn Observer,
) -> io::Result<()> {
    send(folder, config, observer, &Letter::Cancel).await?;
    until(folder, || Ok((!folder.is_alive()).then_some(()))).await?;
    match folder.overview()?.status {
        Status::Cancelled => Ok(()),
        status => Err(io::Error::other(format!(
            "run {} had already ended ({status})",
            folder.id
        ))),
    }
}

/// Returns once the letter is in the journal.
pub async fn send(
    folder: &RunFolder,
    config: &Config,
    observer: &mut dyn Observer,
    letter: &Letter,
) -> io::Result<Ticket> {
    let ticket = inbox::post(folder, letter)?;
    see_read(folder, config, observer, &ticket).await?;
    Ok(ticket)
}

/// Returns once the letter has been read, by the run's driver or by us in its place.
async fn see_read(
    folder: &RunFolder,
    config: &Config,
    observer: &mut dyn Observer,
    ticket: &Ticket,
) -> io::Result<()> {
    let locks = until(folder, || {
        if !ticket.is_pending() {
            return Ok(Some(None));
        }
        let Some(standing_in) = folder.try_stand_in_lock()? else {
            return Ok(None);
        };
        Ok(folder.try_lock()?.map(|lock| Some((lock, standing_in))))
    })
    .await?;
    if let Some((lock, _standing_in)) = locks {
        let mut driver = Driver::new(Journal::open(folder, lock)?, config.clone(), observer)?;
        if driver.read_mail()? {
            driver.let_go(Status::Cancelled.into())?;
            driver.read_mail()?;
        }
        driver.commit()?;
        driver.hear_all().await;
    }
    Ok(())
}

/// Until the lock is dropped, no sender stands in for the run's driver or can be taken for one.
pub async fn bar_stand_ins(folder: &RunFolder) -> io::Result<Lock> {
    until(folder, || folder.try_stand_in_lock()).await
}

async fn until<T>(
    folder: &RunFolder,
    mut probe: impl FnMut() -> io::Result<Option<T>>,
) -> io::Result<T> {
    let started = tokio::time::Instant::now();
    loop {
        if let Some(found) = probe()? {
            return Ok(found);
        }
        if started.elapsed() > PATIENCE {
            let message = format!(
                "run {} does not respond; is it suspended? It will act on this when it goes on",
                folder.id
            );
            return Err(io::Error::new(io::ErrorKind::TimedOut, message));
        }
        tokio::time::sleep(POLL).await;
    }
}

impl Driver<'_> {
    /// Journals what the inbox holds. Returns whether the run is to be cancelled; that letter
    /// stays until it has been, so that a crash in between does not lose it.
    pub(super) fn read_mail(&mut self) -> io::Result<bool> {
        for ticket in inbox::pending(&self.context.folder)? {
            match ticket.read() {
                Ok(Letter::Cancel) if !self.run().is_over() => return Ok(true),
                Ok(Letter::Cancel) => {}
                Ok(Letter::Answer {
                    gate,
                    answer,
                    channel,
                }) => {
                    self.take_uploads(&ticket, &gate)?;
                    let agent = self
                        .run()
                        .open_gates()
                        .find(|open| open.id == gate)
                        .map(|open| open.agent.clone());
                    let event = Event::GateAnswered {
                        gate,
                        answer,
                        channel,
                        ticket: Some(ticket.name.clone()),
                    };
                    self.settle_gate(&agent.unwrap_or_default(), event)?;
                }
                Ok(Letter::Say { agent, text }) => {
                    if self.run().last_ticket.as_ref() != Some(&ticket.name) {
                        self.record(
                            &agent,
                            Event::Said {
                                text,
                                ticket: ticket.name.clone(),
                            },
                        );
                    }
                }
                Ok(Letter::Attach {
                    agent,
                    from,
                    anchor,
                }) => {
                    let stands_there = |agent: &AgentState| {
                        agent.conversation().anchor.as_ref() == Some(&from)
                            && !(agent.phase == Phase::Working && agent.prompt().is_some())
                    };
                    if self.run().agent(&agent).is_some_and(stands_there) {
                        self.record(&agent, Event::Attached { anchor });
                    }
                }
                Ok(Letter::Retry { agent }) => {
                    if self
                        .run()
                        .agent(&agent)
                        .is_some_and(|agent| agent.halt.is_some())
                    {
                        self.record(&agent, Event::Retried);
                    }
                }
                Err(error) => {
                    ticket.set_aside()?;
                    self.tell(format!(
                        "a letter in the inbox cannot be read, and is set aside: {error}"
                    ));
                }
            }
            self.commit()?;
            ticket.discard()?;
        }
        Ok(false)
    }

    /// Puts an answer's files in place before it is journalled, or aside if it comes too late.
    fn take_uploads(&self, ticket: &Ticket, gate: &str) -> io::Result<()> {
        let open = self.run().open_gates().find(|open| open.id == gate);
        if let Some(files) = open.and_then(|gate| gate.files()) {
            return ticket.deliver(&files.folder).map(drop);
        }
        let kept = self.context.folder.kept().join(&ticket.name);
        if ticket.deliver(&kept)? {
            self.tell(format!(
                "files came after their gate had closed, and are kept in {}",
                kept.display()
            ));
        }
        Ok(())
    }

    /// The first word on a gate settles it. A later answer is kept, since someone typed it.
    pub(super) fn settle_gate(&mut self, agent: &str, event: Event) -> io::Result<()> {
        let open = self
            .run()
            .agent(agent)
            .and_then(|agent| agent.open_gate())
            .map(|gate| &gate.id);
        match &event {
            Event::GateAnswered { gate, .. } | Event::GateTimedOut { gate }
                if open == Some(gate) =>
            {
                self.record(agent, event);
                self.close_gate(agent)
            }
            Event::GateAnswered { answer, .. } if !answer.reply.is_empty() => {
                let kept = self
                    .context
                    .desk
                    .keep("late-answer.md", answer.reply.as_bytes())?;
                self.tell(format!(
                    "an answer came after its gate had closed, and is kept at {}",
                    kept.display()
                ));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn withdraw_gates(&mut self) -> io::Result<()> {
        let pending = self
            .run()
            .agents()
            .iter()
            .filter_map(|agent| agent.gate.as_ref());
        let gates: Vec<_> = pending
            .map(|pending| (pending.gate.agent.clone(), pending.gate.id.clone()))
            .collect();
        for (agent, gate) in gates {
            self.record(&agent, Event::GateWithdrawn { gate });
            self.close_gate(&agent)?;
        }
        Ok(())
    }

    pub(super) fn tell(&self, news: String) {
        let _ = self
            .context
            .reports
            .send(Report::Desk(Notice::Message(news)));
    }
}
