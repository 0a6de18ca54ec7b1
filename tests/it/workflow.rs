//! Finding a workflow and reading its states.

use std::fs;

use crate::support::{Project, utf16};

const OK: &str = "echo '<result>ok</result>'";

#[test]
fn a_workflow_is_named_by_its_folder_or_its_first_state() {
    let project = Project::new().file("states/flow/1_START.sh", OK);
    for args in [
        "states/flow",
        "run states/flow/",
        "states/flow/1_START",
        "flow/1_START.sh",
        "flow",
    ] {
        project.run(args).ends_with("ok");
    }
}

#[test]
fn a_workflow_that_cannot_start_leaves_no_run() {
    let project = Project::new()
        .file("both/START.sh", OK)
        .file("both/1_START.sh", OK)
        .file("neither/OTHER.sh", OK);
    for (args, told) in [
        ("nowhere", "nowhere"),
        ("both", "1_START"),
        ("neither", "START"),
        ("https://example.invalid/flow.zip", "URL"),
    ] {
        assert_ne!(project.run(args).says(told).code, Some(0));
    }
    assert!(project.runs().is_empty());
}

#[test]
fn what_is_certain_to_fail_stops_the_run_before_its_first_step() {
    for (later, told) in [
        ("allowed_transitions: [{tag: goto, target: GONE}]", "GONE"),
        ("model: [unclosed", "LATER.md:"),
    ] {
        let project = Project::new()
            .state(
                "START.md",
                "---\nallowed_transitions: [{tag: goto, target: LATER}]\n---\nGo.",
            )
            .state("LATER.md", format!("---\n{later}\n---\nLater."));
        project.run("flow").exits(1).says("LATER.md").says(told);
        assert_eq!(project.agent_processes(), []);
    }
}

#[test]
fn an_unknown_key_is_a_warning_with_the_nearest_known_one() {
    let project = Project::new().state("START.sh", format!("# ---\n# timeot: 5\n# ---\n{OK}"));
    project
        .run("flow")
        .ends_with("ok")
        .says("timeot")
        .says("timeout");
}

#[test]
fn a_bare_name_with_two_files_is_an_error() {
    Project::new()
        .state("START.sh", "echo '<goto>TWIN</goto>'")
        .state("TWIN.sh", OK)
        .state("TWIN.md", "Hello.")
        .run("flow")
        .exits(1)
        .says("TWIN.sh")
        .says("TWIN.md");
}

#[test]
fn a_bom_crlf_or_utf16_changes_nothing() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| utf16(&text.replace('\n', "\r\n")),
    ];
    for encode in encodings {
        let project = Project::new()
            .state("START.md", encode("---\ngate:\n  reply: END\n---\nGrün?\n"))
            .state(
                "END.sh",
                encode("word=grün\nif true; then\necho \"<result>$word</result>\"\nfi\n"),
            );
        let mut run = project.start("flow");
        let gate = run.gate();
        assert!(gate.read().starts_with("Grün?\n"));
        gate.reply("Ja.");
        run.finish().ends_with("grün");
    }
}

#[test]
fn resume_changes_nothing_while_the_next_state_is_gone() {
    let project = Project::new().state("START.sh", "exit 1");
    project.run("flow").exits(1);
    fs::remove_file(project.path("flow/START.sh")).unwrap();
    let journal = project.read(&project.in_run("journal.jsonl"));

    project.run("resume").exits(1).says("START");
    assert_eq!(project.read(&project.in_run("journal.jsonl")), journal);
}

#[test]
fn a_result_that_is_not_ok_exits_with_one() {
    let project = Project::new().state("START.sh", r#"echo '<result ok="false">no</result>'"#);
    assert_eq!(project.run("flow").exits(1).stdout, "no\n");
}

#[test]
fn an_oversized_state_or_input_is_refused_by_name() {
    let project = Project::new()
        .state("START.sh", OK)
        .state("HUGE.md", vec![b'x'; 17 << 20]);
    for args in ["flow/HUGE.md", "flow --input-file flow/HUGE.md"] {
        assert_ne!(
            project.run(args).says("16 MiB").says("HUGE.md").code,
            Some(0)
        );
    }
}
