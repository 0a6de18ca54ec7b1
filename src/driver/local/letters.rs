//! The receiving end of a run's inbox.

use std::io;

use super::Driver;
use crate::gate::inbox;
use crate::machine::{Reading, Status};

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
                    for chore in self.run().chores_of_letter(&letter, &ticket.name) {
                        self.crew.see_to(&chore)?;
                    }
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
}
