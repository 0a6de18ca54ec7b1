//! The receiving end of a run's inbox.

use std::io;

use super::Driver;
use crate::gate::inbox::{self, Ticket};
use crate::machine::{Letter, Reading, Status};

impl Driver<'_> {
    /// Reads the inbox of a run that no process drives, and starts no step.
    pub async fn stand_in(mut self) -> io::Result<()> {
        if self.read_mail()? {
            self.let_go(Status::Cancelled.into())?;
            self.read_mail()?;
        }
        self.commit()?;
        self.hear_all().await
    }

    /// Journals what the inbox holds. Returns whether the run is to be cancelled; that letter
    /// stays until it has been, so that a crash in between does not lose it.
    pub(super) fn read_mail(&mut self) -> io::Result<bool> {
        for ticket in inbox::pending(self.journal.folder())? {
            match ticket.read() {
                Ok(letter) => {
                    self.unpack(&ticket, &letter)?;
                    match self.run().read(letter, &ticket.name) {
                        Reading::Cancel => return Ok(true),
                        Reading::Record { agent, event } => {
                            self.record(&agent, *event);
                            self.close_gate(&agent)?;
                        }
                        Reading::Nothing => {}
                    }
                }
                Err(error) => {
                    ticket.set_aside()?;
                    let news =
                        format!("a letter in the inbox cannot be read, and is set aside: {error}");
                    self.crew.context.tell(news);
                }
            }
            self.commit()?;
            ticket.discard()?;
        }
        Ok(false)
    }

    /// Sees to an answer's files before it is journalled, and to its words if it comes too late.
    fn unpack(&self, ticket: &Ticket, letter: &Letter) -> io::Result<()> {
        let Letter::Answer { gate, answer, .. } = letter else {
            return Ok(());
        };
        let open = self.run().open_gates().find(|open| open.id == *gate);
        let folder = open.and_then(|gate| Some(&*gate.files()?.folder));
        self.crew.take_uploads(ticket, folder)?;
        open.map_or_else(|| self.crew.keep_late(&answer.reply), |_| Ok(()))
    }
}
