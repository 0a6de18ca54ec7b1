//! Finds tags in a script's output as it arrives, holding on to as little of it as it can.

use super::Tag;
use super::scan::{ATTRIBUTES, names, scan};
use crate::sys::pattern;
use crate::sys::text::{self, LIMIT};

pattern!(UNFINISHED = &unfinished_tag());

/// Matches a tag that has begun, and that more output could complete.
fn unfinished_tag() -> String {
    let (any, with_text) = (names(|_| true), names(|name| name.takes_text()));
    let half_an_attribute = r#"(?-u:\s*[\w-]*\s*)(?:=(?-u:\s*)(?:"[^"]*|'[^']*)?)?"#;
    let half_a_body = r"(?-u:\s*)>[^<]*(?:<(?-u:[/\w-]*\s*))?";
    format!(
        r"<(?:{with_text}){ATTRIBUTES}(?-u:\s*)>|<(?:{any}){ATTRIBUTES}(?:{half_a_body}|{half_an_attribute})\z|<(?-u:[\w-]{{0,20}})\z"
    )
}

#[derive(Default)]
pub struct Stream {
    pending: String,
    /// How much of `pending` has been searched.
    searched: usize,
    /// Some tag stayed open for longer than the limit, and was given up.
    pub overflowed: bool,
}

impl Stream {
    /// The tags that `chunk` completes.
    pub fn feed(&mut self, chunk: &str) -> Vec<Tag> {
        self.pending += chunk;
        if self.pending.len() > LIMIT + 4096 {
            self.overflowed = true;
            return self.take(true, |rest| rest.len() - text::tail(rest, 1 << 16).len());
        }
        // Searching a long open tag again for every chunk would take quadratic time.
        if self.searched > 1 << 16 && self.pending.len() < 2 * self.searched {
            return Vec::new();
        }
        self.take(false, |rest| match rest.contains('<') {
            true => UNFINISHED
                .find(rest)
                .map_or(rest.len(), |open| open.start()),
            false => rest.len(),
        })
    }

    pub fn finish(&mut self) -> Vec<Tag> {
        self.take(true, str::len)
    }

    /// Takes the tags that are certain, or `all`, and drops the `spent` part of what follows them.
    fn take(&mut self, all: bool, spent: impl Fn(&str) -> usize) -> Vec<Tag> {
        let mut scan = scan(&self.pending);
        if let Some(undecided) = scan.undecided.filter(|_| !all) {
            scan.tags.retain(|found| found.span.end <= undecided);
        }
        let end = scan.tags.last().map_or(0, |found| found.span.end);
        let mut keep_from = end + spent(&self.pending[end..]);
        // Whether a tag starts its line can decide where it ends.
        if keep_from < self.pending.len() && keep_from > 0 {
            keep_from = self.pending.floor_char_boundary(keep_from - 1);
        }
        self.pending.drain(..keep_from);
        self.searched = self.pending.len();
        scan.tags.into_iter().map(|found| found.tag).collect()
    }
}
