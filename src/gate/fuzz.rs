//! Gate files, on mutations of what agents write and of what the runner makes of it.

use super::fixtures::{ask, permission, state, unmarked};
use super::marker::MARKER;
use super::page::{self, Hint, Hold, Page};
use super::{answer, hint};
use crate::machine::Meaning;
use crate::sys::fuzz::{Fuzzer, assert_real_line};
use crate::sys::text;

const WORDS: &[&str] = &[
    MARKER,
    "<!--",
    "-->",
    "<!-- COMPOS",
    "POSING -->",
    "COMPOSING",
    "<!-- runner gate 7f3a-1:",
    "<!-- runner gate 2:",
    "<!-- r",
    "save. -->",
    "NOT TAKEN:",
    "(#0000)",
    "## Your answer\n",
    "/build\n",
    "/allow\n",
    "/deny ",
    "1. ",
];

#[test]
fn any_text_of_an_agent_holds_by_one_marker_and_answers_nothing() {
    let fuzzer = Fuzzer::new(&["states/feat"], ".md", WORDS).sample(hint::render(&state(""), None));
    fuzzer.texts(|raw| {
        for gate in [
            state(raw),
            ask(raw, "Which?"),
            ask("", raw),
            permission(raw),
        ] {
            let read = |file: &str| Page::parse(&text::decode(file.as_bytes()).unwrap(), &gate);
            assert_eq!(
                read(&page::render(&gate, &gate.text, None)).hold,
                Some(Hold::Marker)
            );
            let page = read(&unmarked(&gate, &gate.text));
            assert_eq!((page.hint, page.hold), (Hint::Own, None));
            assert_eq!(page.body, gate.text.trim_end());
            match answer::interpret(&gate, &page.body) {
                Ok(answer) if gate.is_state() => assert_eq!(answer.edits, ""),
                Ok(answer) => assert_eq!(answer.meaning, Meaning::Empty),
                Err(_) => assert!(gate.request().is_some()),
            }
        }
    });
}

#[test]
fn any_save_holds_while_it_has_the_marker_and_allows_only_in_words() {
    for gate in [
        state("# Plan\n\n1. é"),
        ask("Done.", "Which?"),
        permission("ls"),
    ] {
        let fuzzer = Fuzzer::new(&[], "", WORDS)
            .sample(page::render(&gate, &gate.text, Some("a reason")))
            .sample(unmarked(&gate, &gate.text));
        fuzzer.texts(move |saved| {
            let page = Page::parse(saved, &gate);
            assert!(page.hold == Some(Hold::Marker) || !saved.contains(MARKER));
            if let Some(Hold::Remnant { line }) = page.hold {
                assert_real_line(line, saved.as_bytes());
            }
            let meaning = answer::interpret(&gate, &page.body).map(|answer| answer.meaning);
            if let Ok(Meaning::Allow { .. }) = meaning {
                assert!(page.body != gate.text && saved.to_lowercase().contains("/allow"));
            }
        });
    }
}
