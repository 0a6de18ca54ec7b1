//! Raymond's spellings on the command line.

use crate::support::{Project, Text};

#[test]
fn raymonds_flags_start_list_and_resume_a_run() {
    let project = Project::gated();
    project
        .run("flow/EMPTY --workflow-id old")
        .ends_with("empty");
    project
        .run("flow --workflow-id new --name tab --no-debug -m opus --on-ask=pause")
        .exits(2);

    assert_eq!(
        project
            .run("--list --json")
            .json()
            .as_array()
            .unwrap()
            .len(),
        2
    );
    let unfinished = project.run("--recover --json").json();
    assert_eq!(unfinished.as_array().unwrap().len(), 1);
    assert_eq!(unfinished[0], project.run("--status new --json").json());

    project.run("flow --resume new").exits(64);
    project.run("--list --resume new").exits(64);
    project.run("--resume new --input blue").ends_with("reply");
    project.run("--init-config").exits(0);
    assert!(project.exists(".runner/config.toml"));
}

#[test]
fn skipping_permissions_can_be_turned_on_and_off() {
    for (config, value, expected) in [
        ("edits", "", "skip"),
        ("skip", "=false", "edits"),
        ("read-only", "=false", "read-only"),
    ] {
        let project = Project::gated().user_config(&format!("permissions = '{config}'"));
        project
            .run(&format!("--dangerously-skip-permissions{value} flow/EMPTY"))
            .exits(0);
        assert_eq!(
            project.journal(&project.run_id())[0]["options"]["permissions"],
            expected
        );
    }
}

#[test]
fn await_is_the_older_spelling_of_ask() {
    let project = Project::gated().state("OLD.sh", r#"echo '<await next="REPLY">Blue?</await>'"#);
    project.run("flow/OLD --on-await=pause").exits(2);
    project.run("resume --input yes").ends_with("reply");
}

#[test]
fn the_help_leaves_them_out() {
    let help = Project::new().shell(concat!("'", env!("CARGO_BIN_EXE_runner"), "' --help"));
    help.has("--run-id")
        .lacks("--recover")
        .lacks("--workflow-id")
        .lacks("dangerously");
}
