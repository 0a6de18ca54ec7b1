//! Wait states.

use crate::support::{ECHO, Project, Text, linger, until_exists};

const WAIT: &str = "until: CHECK, watch: [box/flag], next: END";

fn waiting(settings: &str) -> Project {
    Project::new()
        .state("WAIT.md", format!("---\n{settings}\n---\n"))
        .state("CHECK.sh", "echo x >> checks; grep ready box/flag")
        .state("END.sh", ECHO)
        .state("STALLED.sh", "echo '<result>stalled</result>'")
        .state("START.sh", "echo '<fork next=\"WAIT\">WORK</fork>'")
        .state(
            "WORK.sh",
            format!("{}; echo '<result></result>'", until_exists("go")),
        )
}

#[test]
fn a_lone_wait_goes_on_with_its_scripts_output_once_a_change_contents_it() {
    let project = waiting(&format!("wait: {{{WAIT}}}"));
    let run = project.start("flow/WAIT");
    project.wait_for_text("checks", "x");
    project.write("box/flag", "soon");
    linger();
    assert_eq!(project.status()["result"], serde_json::Value::Null);
    project.write("box/flag", "ready now");
    run.finish().exits(0).stdout.has("ready now");
}

#[test]
fn a_wait_runs_its_script_only_when_a_watched_path_changes() {
    let project = waiting(&format!("wait: {{{WAIT}}}")).file("box/flag", "");
    let run = project.start("flow");
    project.wait_for_text("checks", "x");
    project.write("box/other", "ready");
    linger();
    assert_eq!(project.read("checks"), "x\n");

    run.kill();
    project.write("box/flag", "ready");
    project.write("go", "");
    project.run("resume").exits(0).stdout.has("ready");
}

#[test]
fn a_wait_stalls_only_once_the_others_have_ended() {
    let project = waiting(&format!("wait: {{{WAIT}, stalled: STALLED}}"));
    let run = project.start("flow");
    project.wait_for_text("checks", "x");
    linger();
    assert_eq!(project.count("stalled"), 0);
    project.write("go", "");
    run.finish().ends_with("stalled");
}

#[test]
fn the_last_workers_last_change_is_no_stall() {
    let project = waiting(&format!("wait: {{{WAIT}, stalled: STALLED}}")).state(
        "WORK.sh",
        format!(
            "{}; mkdir box; echo ready > box/flag; echo '<result></result>'",
            until_exists("checks")
        ),
    );
    project.run("flow").exits(0).stdout.has("ready");
}

#[test]
fn agents_that_wait_for_each_other_all_stall() {
    let project = waiting(&format!("wait: {{{WAIT}, stalled: STALLED}}")).state(
        "START.sh",
        "echo '<fork>WAIT</fork><fork>WAIT</fork><join>END</join>'",
    );
    assert_eq!(
        project
            .run("flow")
            .exits(0)
            .stdout
            .matches("stalled")
            .count(),
        2
    );
}

#[test]
fn an_agent_at_a_gate_is_no_stall() {
    let project = waiting(&format!("wait: {{{WAIT}, stalled: STALLED}}"))
        .state("WORK.sh", r#"echo '<ask next="TELL">Well?</ask>'"#)
        .state(
            "TELL.sh",
            format!("mkdir box; echo ready > box/flag; {ECHO}"),
        );
    project.run("flow --on-ask pause").exits(2);
    project
        .run("resume --input Yes.")
        .exits(0)
        .stdout
        .has("ready");
}

#[test]
fn a_deadline_ends_a_wait() {
    let project = waiting(&format!("wait: {{{WAIT}}}\ndeadline: 200ms\non_error: END"));
    project.run("flow/WAIT").exits(0).stdout.has("deadline");
}

#[test]
fn a_wait_names_a_script_that_is_missing() {
    let project = waiting("wait: {until: ABSENT, watch: [.], next: END}");
    project.run("flow/WAIT").exits(1).says("ABSENT");
}
