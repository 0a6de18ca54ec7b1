//! Markdown code fences, inside which nothing is a command.

/// Follows a text line by line.
#[derive(Default)]
pub struct Fences<'a> {
    open: Option<&'a str>,
}

impl<'a> Fences<'a> {
    /// Takes the next line, and says whether it belongs to a fenced block.
    pub fn covers(&mut self, line: &'a str) -> bool {
        let line = line.trim();
        let sign = if line.starts_with('~') { '~' } else { '`' };
        let info = line.trim_start_matches(sign);
        let fence = &line[..line.len() - info.len()];
        match self.open {
            Some(open) if fence.starts_with(open) && info.is_empty() => self.open = None,
            Some(_) => {}
            None if fence.len() >= 3 && !info.contains('`') => self.open = Some(fence),
            None => return false,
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
