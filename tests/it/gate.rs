//! Gate states: what the file says, where each answer leads, and who owns the file.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::Value;

use crate::support::{MARKER, Project, Text, on, wait_for};

#[test]
fn the_file_ends_with_a_hint_and_the_marker() {
    let project = Project::gated();
    let mut run = project.start("flow");
    let gate = run.gate();

    let text = gate.read();
    let [marker, hint] = text
        .lines()
        .rev()
        .take(2)
        .collect::<Vec<_>>()
        .try_into()
        .unwrap();
    assert_eq!((gate.name(), marker), ("HUMAN_PROMPT.md", MARKER));
    hint.has("<!--").has(&gate.id);
    run.says("HUMAN_PROMPT.md");
    run.says("Shall it be blue?");
}

#[test]
fn a_file_with_only_the_hint_is_empty() {
    let project = Project::gated();
    let mut run = project.start("flow");
    let gate = run.gate();
    gate.save(gate.with_reply(" \t").replace("Shall it be blue?", ""));
    run.finish().ends_with("empty");
}

#[test]
fn a_command_counts_only_where_the_human_added_it() {
    let project = Project::gated().state(
        "START.md",
        "---\ngate: {reply: REPLY, commands: {build: BUILD}}\n---\nSay\n/build\n",
    );
    let mut run = project.start("flow");
    run.gate().reply("Not yet.");
    run.finish().ends_with("reply");
}

#[test]
fn a_mistyped_command_reopens_the_gate() {
    let project = Project::gated();
    let mut run = project.start("flow");
    let gate = run.gate();

    gate.reply("Navy.\n/biuld");
    run.says("/biuld");
    project.wait_for_text("HUMAN_PROMPT.md", MARKER);
    gate.save(gate.with_reply("").replace("/biuld", "/build"));
    run.finish().ends_with("build");
    project.read("reply.txt").has("Navy.");
}

#[test]
fn markers_in_the_agents_text_leave_one_to_delete() {
    let report = format!("Delete {MARKER} when done.\n{MARKER}\n<!--composing-->\nThe end.\n");
    let project = Project::gated()
        .file("report", report)
        .state(
            "REPORT.sh",
            r#"cp report "$RUNNER_GATE_FILE"; echo '<goto>START</goto>'"#,
        )
        .state("START.md", "---\ngate: {reply: REPLY}\n---\n");
    let mut run = project.start("flow/REPORT.sh");
    run.gate().reply("");
    run.finish().ends_with("reply");
    project.read("reply.txt").has("when done.").has("The end.");
}

#[test]
fn the_next_prompt_gets_the_reply_and_the_edits() {
    let project = Project::new()
        .state(
            "START.md",
            "---\ngate: {reply: NEXT}\n---\nShall it be blue?\n",
        )
        .state(
            "NEXT.md",
            "id=[{{ask_id}}] input=[{{input}}] edits=[{{edits}}]",
        )
        .agent([on("").say("<goto>START</goto>")]);
    let mut run = project.start("flow");
    let first = run.gate();
    first.save(first.with_reply("").replace("blue", "green"));
    run.gate().reply("");
    run.gate();

    let [edited, approved] = project.model().last().prompts.try_into().unwrap();
    edited.has(&format!("id=[{}] input=[Shall it be green?", first.id));
    edited.has("\n-Shall it be blue?\n+Shall it be green?");
    approved.has("input=[Shall it be blue?").has("edits=[]");
}

#[test]
fn a_timeout_takes_its_own_way_out() {
    let project = Project::gated().state(
        "START.md",
        "---\ngate: {reply: REPLY, timeout: 1s, timeout_next: EMPTY}\n---\nHm?",
    );
    project.run("flow").ends_with("empty");
}

#[test]
fn a_timeout_with_no_way_out_fails_the_run() {
    let project = Project::gated().state(
        "START.md",
        "---\ngate: {reply: REPLY, timeout: 1s}\n---\nHm?",
    );
    project
        .run("flow")
        .exits(1)
        .says("START.md")
        .says("timeout");
}

#[test]
fn two_runs_in_one_folder_have_a_file_each() {
    let project = Project::gated();
    let mut one = project.start("flow --run-id one");
    let first = one.gate();
    let mut two = project.start("flow --run-id two");
    let second = two.gate();

    assert_eq!(first.name(), "HUMAN_PROMPT.md");
    assert_ne!(second.name(), first.name());
    two.says(second.name());
    second.reply("For two.");
    two.finish().ends_with("reply");
    first.read().has(MARKER).lacks("For two.");
    first.clear();
    one.finish().ends_with("empty");
}

#[test]
fn a_dead_run_keeps_its_file_until_it_is_cancelled() {
    let project = Project::gated();
    let mut one = project.start("flow --run-id one");
    let first = one.gate();
    first.draft("Half a thought");
    one.kill();

    assert_ne!(
        project.start("flow --run-id two").gate().name(),
        "HUMAN_PROMPT.md"
    );
    first.read().has("Half a thought");
    project.run("cancel one").exits(0);
    assert_eq!(
        project.start("flow --run-id three").gate().name(),
        "HUMAN_PROMPT.md"
    );
    project.shell("grep -r 'Half a thought' .runner/runs");
}

#[test]
fn notify_gets_the_gate_as_json() {
    let project = Project::gated().user_config("notify = 'cat > partial && mv partial notified'");
    let mut run = project.start("flow");
    let gate = run.gate();

    project.wait_for_text("notified", &gate.id);
    let notice: Value = serde_json::from_str(&project.read("notified")).unwrap();
    notice
        .to_string()
        .has("Shall it be blue?")
        .has("HUMAN_PROMPT.md")
        .has(&project.run_id());
}

#[test]
fn notify_posts_the_gate_to_a_url_and_never_shows_the_url() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let address = server.local_addr().unwrap();
    let project = Project::gated().user_config(&format!("notify = 'http://{address}/s3cret'"));
    let mut run = project.start("flow");
    let gate = run.gate();

    let (mut client, _) = wait_for("the post", || server.accept().ok());
    client.set_nonblocking(false).unwrap();
    let lines = BufReader::new(&client).lines().map(Result::unwrap);
    let mut lines = lines.peekable();
    lines.peek().unwrap().has("POST /s3cret ");
    let body = lines.skip_while(|line| !line.is_empty()).nth(1).unwrap();
    let notice: Value = serde_json::from_str(&body).unwrap();
    assert_eq!(notice["id"], gate.id);
    assert_eq!(notice["run_id"], project.run_id());

    client
        .write_all(b"HTTP/1.1 503 Busy\r\ncontent-length: 0\r\n\r\n")
        .unwrap();
    run.says("503").lacks("s3cret");
    gate.clear();
    run.finish().ends_with("empty");
}

#[test]
fn a_failing_notify_does_not_stop_the_run() {
    let project = Project::gated().user_config("notify = 'exit 7'");
    let mut run = project.start("flow");
    let gate = run.gate();
    run.says("notify");
    gate.clear();
    run.finish().ends_with("empty");
}

#[test]
fn on_ask_pause_exits_with_the_question() {
    let project = Project::gated();
    let asking = project
        .run("flow --run-id r1 --on-ask pause")
        .exits(2)
        .json();

    assert_eq!(
        (&asking["status"], &asking["run_id"]),
        (&"asking".into(), &"r1".into())
    );
    assert_eq!(asking["asking"]["agent_id"], "main");
    assert_eq!(
        asking["asking"]["ask_id"],
        project.status()["gates"][0]["id"]
    );
    asking["asking"]["prompt"]
        .to_string()
        .has("Shall it be blue?");
    asking["workflow"].to_string().has("flow");
    asking["resume"].to_string().has("r1");
    assert!(asking["pending_count"].is_u64());
    assert_eq!(project.status()["status"], "waiting");

    project.run("resume r1 --input Green.").ends_with("reply");
    project.read("reply.txt").has("Green.");
}

#[test]
fn on_ask_reject_fails_the_run() {
    let project = Project::gated();
    project.run("flow --on-ask reject").exits(1).says("reject");
    assert_eq!(project.status()["status"], "failed");
}
