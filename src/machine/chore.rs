//! What an answer leaves to do on disk, so that none of its words or files is lost.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Answer, Event, Letter, News, Run};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Chore {
    /// The letter's files go to the gate that it won, or else aside.
    Unpack { ticket: String, to: Option<PathBuf> },
    /// A reply that came after its gate had closed.
    KeepLate(String),
}

impl Run {
    /// To be done before the letter is [read](Run::read).
    pub fn chores_of_letter(&self, letter: &Letter, ticket: &str) -> Vec<Chore> {
        let Letter::Answer { gate, answer, .. } = letter else {
            return Vec::new();
        };
        let open = self.open_gates().find(|open| open.id == *gate);
        let unpack = Chore::Unpack {
            ticket: ticket.to_owned(),
            to: open.and_then(|gate| Some(gate.files()?.folder.clone())),
        };
        let late = keep(answer).filter(|_| open.is_none());
        [unpack].into_iter().chain(late).collect()
    }

    /// To be done before the schedule hears the news.
    pub fn chore_of_news(&self, agent: &str, news: &News) -> Option<Chore> {
        match news {
            News::Settled(event @ Event::GateAnswered { answer, .. })
                if !self.is_settled_by(agent, event) =>
            {
                keep(answer)
            }
            _ => None,
        }
    }
}

fn keep(answer: &Answer) -> Option<Chore> {
    (!answer.reply.is_empty()).then(|| Chore::KeepLate(answer.reply.clone()))
}
