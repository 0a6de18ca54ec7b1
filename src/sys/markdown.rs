//! The structure of a Markdown document, where code fences hide what is in them.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

pub struct Heading {
    pub level: usize,
    /// Without its emphasis and other markup.
    pub text: String,
    pub span: Range<usize>,
}

pub fn headings(markdown: &str) -> Vec<Heading> {
    let mut headings = Vec::new();
    let mut open = None;
    for (event, span) in
        Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter()
    {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                open = Some(Heading {
                    level: level as usize,
                    text: String::new(),
                    span,
                });
            }
            (Event::Text(text) | Event::Code(text) | Event::InlineHtml(text), Some(heading)) => {
                heading.text += &text
            }
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            _ => {}
        }
    }
    headings
}

/// Where the YAML between the two `---` lines at the top stands, and where the body starts.
pub fn front_matter(text: &str) -> Option<(Range<usize>, usize)> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let blank = text.len() - text.trim_start().len();
    let mut lines = text[blank..].split_inclusive('\n');
    let start = blank + lines.next().filter(|line| is_fence(line))?.len();
    let mut end = start;
    for line in lines {
        if is_fence(line) {
            return Some((start..end, end + line.len()));
        }
        end += line.len();
    }
    None
}
