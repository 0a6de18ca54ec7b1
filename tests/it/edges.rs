//! Corners that a run reaches only through bad luck or an odd workflow.

use crate::support::{Project, Text};

#[test]
fn a_run_that_stops_on_an_error_records_how_its_steps_ended() {
    // The draft cannot be kept, which is an error of the run as a whole.
    let project = Project::gated()
        .state("FORK.sh", r#"echo '<fork next="START">WORK</fork>'"#)
        .state("WORK.sh", "sleep 1000");
    let mut run = project.start("flow/FORK");
    run.gate().draft("a draft");
    project.write(&project.in_run("kept"), "");

    project.run("answer yes");

    run.finish().exits(1).says("kept");
    assert_eq!(project.count("failed"), 1);
}

#[test]
fn a_resumed_ask_leaves_the_file_to_the_run_that_took_it_meanwhile() {
    let ask = r#"echo '<ask next="REPLY" timeout="0.01">Why?</ask>'"#;
    let project = Project::gated().state("ASK.sh", ask);
    project.run("flow/ASK --run-id first").exits(1);
    let mut second = project.start("flow --run-id second --on-ask pause");
    let gate = second.gate();
    second.finish().exits(2);
    gate.draft("my draft");

    project.run("resume first").exits(1);

    // On Temporal so brief a gate may close before the terminal has shown it.
    let journal = project.journal("first");
    let reopened = journal.iter().rfind(|it| it["type"] == "gate_opened");
    let file = reopened.unwrap()["file"].as_str().unwrap();
    file.has("HUMAN_PROMPT.first.md");
    gate.read().has("my draft");
}

#[test]
fn a_save_between_an_answer_and_the_resume_is_kept() {
    let overwrite = r#"echo new > "$RUNNER_GATE_FILE"; echo '<result>done</result>'"#;
    let project = Project::gated().state("REPLY.sh", overwrite);
    project.run("flow --on-ask pause").exits(2);
    project.run("answer yes").exits(0);
    project.write("HUMAN_PROMPT.md", "yes\nand an afterthought\n");

    project.run("resume").ends_with("done").says("is kept at");

    project.kept().has("an afterthought");
}

#[test]
fn a_script_in_a_windows_code_page_runs_with_its_bytes_unchanged() {
    let script =
        b"if true; then\r\nprintf 'caf\xe9' > word\r\nfi\r\necho '<result>ok</result>'\r\n";
    let project = Project::new().state("START.sh", script);

    project.run("flow").ends_with("ok");

    assert_eq!(std::fs::read(project.path("word")).unwrap(), b"caf\xe9");
}

#[test]
fn a_carriage_return_within_a_script_line_starts_no_new_line() {
    let script = "# not\rexit 3\nprintf 'a\rb' > word\necho '<result>ok</result>'\n";
    let project = Project::new().state("START.sh", script);

    project.run("flow").ends_with("ok");

    assert_eq!(project.read("word"), "a\rb");
}

#[test]
fn a_long_output_is_handed_on_whole_though_it_is_not_utf8() {
    let script = r"printf 'caf\351 first\n'; seq 10000; echo '<goto>SHOW</goto>'";
    let project = Project::new()
        .state("START.sh", script)
        .state("SHOW.md", "---\ngate: {reply: START}\n---\n{{output}}");

    project.start("flow").gate().read().has("caf\u{fffd} first");
}

#[test]
fn a_pipe_in_place_of_the_gate_file_fails_the_run() {
    let project = Project::new()
        .state(
            "START.sh",
            "mkfifo HUMAN_PROMPT.md; echo '<goto>SHOW</goto>'",
        )
        .state("SHOW.md", "---\ngate: {reply: START}\n---\n");

    project.run("flow").exits(1).says("not a regular file");
}

#[test]
fn the_input_may_come_through_a_named_pipe() {
    let project = Project::new().state("START.sh", r#"echo "<result>$RUNNER_INPUT</result>""#);
    project.shell("mkfifo pipe");

    let run = project.start("flow --input-file pipe");
    project.write("pipe", "piped");

    run.finish().ends_with("piped");
}

#[test]
fn a_config_line_pasted_from_a_web_page_is_explained() {
    for line in ["model =\u{a0}\"opus\"", "model = “opus”"] {
        let project = Project::gated().file(".runner/config.toml", line);

        project
            .run("flow")
            .exits(1)
            .says("config.toml:1")
            .says("as plain ones");
    }
}

#[test]
fn an_on_error_circle_of_states_that_cannot_start_fails_the_run() {
    let project = Project::new().state("START.md", "---\nbackend: none\non_error: START\n---\nGo.");

    project
        .run("flow")
        .exits(1)
        .says("no backend `none`")
        .says("circle");
}
