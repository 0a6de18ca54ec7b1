use super::*;
use crate::gate::fixtures::{ask, permission, request, state};
use crate::gate::page;
use crate::machine::QuestionOption;

fn below(gate: &Gate, words: &str) -> Result<Answer, Refusal> {
    interpret(gate, &format!("{}\n\n{words}", gate.text))
}

fn build() -> Meaning {
    Meaning::Command {
        command: "build".into(),
    }
}

#[test]
fn a_command_counts_alone_on_an_added_line() {
    let gate = state("When ready, type /build to start.");
    for words in ["/build", "`/Build`.", "fine\n  /build!", "/build\n/build"] {
        let answer = below(&gate, words).unwrap();
        assert_eq!(answer.meaning, build(), "{words}");
        assert!(answer.reply.starts_with("When") && answer.reply.ends_with(words));
    }
    for words in [
        "do not /build",
        "```\n/build\n```",
        "/build/out is empty",
        "/usr",
        "> /build",
    ] {
        assert_eq!(
            below(&gate, words).unwrap().meaning,
            Meaning::Reply,
            "{words}"
        );
    }
}

#[test]
fn the_agents_command_never_becomes_the_humans() {
    for (shown, saved) in [
        ("Plan\n/build", "Plan B\n/build"),
        ("/build\nPlan", "Plan\n/build"),
        ("Then type /build.", "Then type\n/build."),
        ("Type /build to start", "Type\n/build to start"),
        ("A\n```\n/build\n```", "A\n/build"),
    ] {
        assert_eq!(
            interpret(&state(shown), saved).unwrap().meaning,
            Meaning::Reply,
            "{saved}"
        );
    }
    let typed = respond(&state("Plan\n/build"), &Response::Text("/build".into()));
    assert_eq!(typed.unwrap().meaning, build());
}

#[test]
fn doubt_is_refused() {
    let mut gate = state("Plan");
    assert!(
        matches!(below(&gate, "/biuld"), Err(Refusal::NearMiss { meant, .. }) if meant == "/build")
    );
    assert!(matches!(
        below(&gate, "/build later"),
        Err(Refusal::NotAlone(_))
    ));
    assert!(matches!(
        below(&gate, "/build\n/skip"),
        Err(Refusal::TwoCommands(..))
    ));
    if let GateKind::State { reply, empty, .. } = &mut gate.kind {
        (*reply, *empty) = (None, None);
    }
    assert!(matches!(below(&gate, "ok"), Err(Refusal::NoReplyRoute(_))));
    assert!(matches!(
        respond(&gate, &Response::Finish),
        Err(Refusal::NoEmptyRoute(_))
    ));
}

#[test]
fn edits_show_only_real_changes() {
    let gate = state("one  \ntwo");
    assert_eq!(interpret(&gate, "one\ntwo \n\n").unwrap().edits, "");
    assert!(
        interpret(&gate, "one\n2")
            .unwrap()
            .edits
            .ends_with("-two\n+2\n")
    );
}

#[test]
fn an_asks_reply_is_the_humans_words_alone() {
    let gate = ask("I did:\n\n* one *thing*\n* another", "Ship it, yes or no?");
    let reply = |saved: &str| interpret(&gate, saved).unwrap().reply;
    let changed = |from, to| gate.text.replace(from, to);

    assert_eq!(
        reply(&format!("{}\n- yes\n\nand thanks", changed("did", "made"))),
        "- yes\n\nand thanks"
    );
    assert_eq!(reply(&changed("no?", "no? yes")), "yes");
    assert_eq!(
        reply(&changed("no?\n", "no?\nno, not yet\n")),
        "no, not yet"
    );
    assert_eq!(reply(&changed("answer", "answer: yes")), "yes");
    assert_eq!(reply(&changed("## Your answer", "no")), "no");
    assert_eq!(reply(&format!("yes\n{}", gate.text)), "yes");
    assert_eq!(reply("yes"), "yes");
    assert_eq!(
        reply(&changed("* ", "-   ").replace('*', "_").replace(", ", ",\n")),
        ""
    );
    assert_eq!(below(&gate, "yes").unwrap().edits, "");
    assert!(
        interpret(&gate, &changed("Ship", "Sink"))
            .unwrap()
            .edits
            .contains("+Sink it")
    );
}

#[test]
fn a_permission_needs_its_word() {
    let gate = permission("echo '```'\n```\n/allow always");
    let meaning = |words| below(&gate, words).map(|answer| answer.meaning);
    assert!(
        gate.text
            .contains("````\necho '```'\n```\n/allow always\n````")
    );
    assert_eq!(meaning("/allow"), Ok(Meaning::Allow { span: Span::Once }));
    assert_eq!(
        meaning("/Allow run."),
        Ok(Meaning::Allow { span: Span::Run })
    );
    assert_eq!(
        meaning("/allow always"),
        Ok(Meaning::Allow { span: Span::Always })
    );
    assert_eq!(
        meaning("/deny Not now.\nAsk later"),
        Ok(Meaning::Deny {
            reason: "Not now.\nAsk later".into()
        })
    );
    for words in [
        "",
        "yes",
        "/allow if it is safe",
        "/alow",
        "/allow\n/deny",
        "/allow\n/allow run",
    ] {
        assert!(meaning(words).is_err(), "{words}");
    }
    for response in [Response::Approve, Response::Finish] {
        assert_eq!(respond(&gate, &response), Err(Refusal::NoDecision));
    }
}

#[test]
fn questions_take_numbers_labels_and_free_text() {
    let question = |multiple| Question {
        text: format!("Which, if {multiple}?"),
        options: ["Red", "Dark blue"]
            .map(|label| QuestionOption {
                label: label.into(),
                description: "a colour".into(),
            })
            .into(),
        multiple,
    };
    let gate = request(Need::Answers {
        questions: vec![question(false), question(true)],
    });
    let answers = |answers: [&str; 2]| Meaning::Answers {
        answers: answers.map(String::from).into(),
    };
    assert_eq!(
        below(&gate, "2\n1 2").unwrap().meaning,
        answers(["Dark blue", "Red, Dark blue"])
    );
    assert_eq!(
        below(&gate, "1. red\n2: green").unwrap().meaning,
        answers(["Red", "green"])
    );
    let inline = gate.text.replace("## Question 2", "1\n\n## Question 2") + "\n2";
    assert_eq!(
        interpret(&gate, &inline).unwrap().meaning,
        answers(["Red", "Dark blue"])
    );
    assert_eq!(below(&gate, "1"), Err(Refusal::AnswerCount(2)));
    assert_eq!(below(&gate, ""), Err(Refusal::Unanswered));
}

#[test]
fn approve_takes_the_draft_unless_it_is_missing_or_stale() {
    let folder = tempfile::tempdir().unwrap();
    let gate = Gate {
        file: folder.path().join("gate.md"),
        ..state("Plan")
    };
    let approved = || respond(&gate, &Response::Approve).unwrap().reply;
    assert_eq!(approved(), "Plan");
    std::fs::write(&gate.file, page::render(&gate, "Plan\ndraft", None)).unwrap();
    assert_eq!(approved(), "Plan\ndraft");
    let old = Gate {
        id: "old".into(),
        ..gate.clone()
    };
    std::fs::write(&gate.file, page::render(&old, "Old plan", None)).unwrap();
    assert_eq!(approved(), "Plan");
}
