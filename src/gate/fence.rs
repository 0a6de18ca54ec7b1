//! Markdown code fences, inside which nothing is a command.

use crate::sys::markdown;

/// Follows a text line by line.
#[derive(Default)]
pub struct Fences<'a> {
    open: Option<&'a str>,
}

impl<'a> Fences<'a> {
    /// Takes the next line, and says whether it belongs to a fenced block.
    pub fn covers(&mut self, line: &'a str) -> bool {
        let line = line.trim();
        match (self.open, markdown::fence_mark(line)) {
            (Some(open), Some(mark)) if mark == line && mark.starts_with(open) => self.open = None,
            (Some(_), _) => {}
            (None, Some(mark)) => self.open = Some(mark),
            (None, None) => return false,
        }
        true
    }
}

/// Closes a fence that `text` leaves open, which would swallow all that the human adds.
pub fn close(text: &str) -> String {
    let mut fences = Fences::default();
    for line in text.lines() {
        fences.covers(line);
    }
    match fences.open {
        Some(fence) => format!("{text}\n{fence}"),
        None => text.to_owned(),
    }
}

/// Puts `content` in a fence that is longer than any it holds.
pub fn around(content: &str) -> String {
    let longest = content.split(|c| c != '`').map(str::len).max();
    let fence = "`".repeat(longest.unwrap_or(0).max(2) + 1);
    format!("{fence}\n{content}\n{fence}")
}
