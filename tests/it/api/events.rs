//! The two streams of server-sent events.

use serde_json::{Value, json};

use super::history::counting_to;
use super::{assert_fields, held};
use crate::pipeline::{STATUS, feature_at};
use crate::support::{Event, Project, Signal, on};

/// The sequence numbers of the journal's records among these events, each checked against its id.
fn records(events: impl Iterator<Item = Event>) -> Vec<usize> {
    let numbered = events.filter_map(|event| {
        let seq = event.data.get("seq")?.to_string();
        assert_eq!(event.id.as_ref(), Some(&seq));
        seq.parse().ok()
    });
    numbered.collect()
}

#[test]
fn the_output_of_a_finished_run_is_its_journal_and_then_ends() {
    let large = "printf '<result>%070000d</result>' 0";
    let project = Project::new().state("START.sh", large);
    project.run("flow --run-id r1").exits(0);
    let server = project.serve("");
    let mut events: Vec<_> = server.events("/runs/r1/output").map(|it| it.data).collect();
    assert_eq!(
        events.pop().unwrap(),
        json!({"type": "closed", "status": "finished"})
    );
    events.retain(|event| event["type"] != "output");

    let journal = project.journal("r1");
    assert_eq!(events.len(), journal.len());
    for (event, record) in events.iter().zip(&journal) {
        match record.get("large") {
            Some(seq) => assert!(event["seq"] == *seq && event.to_string().len() > 70_000),
            None => assert_fields(record, event.clone()),
        }
    }
    server.get("/runs/r2/output").fails(404, "r2");
    server.get("/runs/r1/output?after=soon").fails(400, "");
}

#[test]
fn output_taken_up_again_loses_and_repeats_no_record() {
    let project = counting_to(60);
    let mut run = project.start("flow --run-id r1 --on-ask pause");
    run.record("started");
    let server = project.serve("");
    let mut seen = vec![0];
    for round in 0.. {
        let last = seen.last().unwrap().to_string();
        let call = match round % 2 {
            0 => server.call("GET", &format!("/runs/r1/output?after={last}")),
            // A browser asks for its first address again, and the header must win.
            _ => server
                .call("GET", "/runs/r1/output?after=0")
                .header("Last-Event-ID", &last),
        };
        let more = records(
            call.events()
                .filter(|it| it.data["type"] != "output")
                .take(17),
        );
        if more.is_empty() {
            break;
        }
        seen.extend(more);
    }
    run.finish().exits(2);
    assert_eq!(seen, Vec::from_iter(0..=project.journal("r1").len()));
}

#[test]
fn a_script_and_an_agent_are_heard_while_they_work() {
    let project = Project::new()
        .state(
            "START.sh",
            format!("echo Compiling; {}", held("<goto>WORK</goto>")),
        )
        .state("WORK.md", "Work.")
        .agent([on("").bash("ls flow").say("<result>done</result>").held()]);
    let mut run = project.start("flow --run-id r1");
    run.record("started");
    let server = project.serve("");
    let mut events = server.events("/runs/r1/output");
    let mut hear = |kind: &str, text: &str| {
        let has_text = |event: &Value| event["text"].as_str().is_some_and(|it| it.contains(text));
        let heard = events.until(|event| event["type"] == "output" && has_text(event));
        assert_fields(&heard, json!({"agent": "main", "kind": kind}));
    };
    hear("script", "Compiling");
    project.write("go", "");
    hear("tool", "ls flow");
    project.model().release();
    assert_eq!(events.last().unwrap().data["status"], "finished");
}

#[test]
fn both_streams_notice_a_killed_run() {
    let project = Project::new().state("START.sh", held("<result>done</result>"));
    let mut run = project.start("flow --run-id r1");
    run.record("attempted");
    let server = project.serve("");
    let (output, mut changes) = (server.events("/runs/r1/output"), server.events("/events"));
    changes.until(|event| event["type"] == "sync");
    run.stop_with(Signal::KILL);
    assert_eq!(
        output.last().unwrap().data,
        json!({"type": "closed", "status": "interrupted"})
    );
    changes.until(|event| event["run"]["status"] == "interrupted");
}

#[test]
fn events_follow_a_projects_first_run_from_its_gate_to_its_removal() {
    let project = Project::gated();
    let server = project.serve("");
    let mut events = server.events("/events");
    assert_eq!(events.next().unwrap().data, json!({"type": "sync"}));

    let mut run = project.start("flow --run-id r1");
    let gate = run.gate();
    let waiting = events.until(|event| event["run"]["gates"][0]["id"] == gate.id);
    assert_eq!(waiting, json!({"type": "run", "run": project.status()}));

    gate.reply("Blue.");
    events.until(|event| event["run"]["result"] == "reply" && event["run"]["alive"] == false);
    project.shell("rm -r .runner/runs/r1");
    let removed = events.until(|event| event["type"] == "removed");
    assert_eq!(removed["run_id"], "r1");
}

#[test]
fn events_tell_of_a_run_that_was_at_rest_when_the_server_started() {
    let project = Project::gated();
    project.pause_at_gate("r1");
    let server = project.serve("");
    let mut events = server.events("/events");
    events.until(|event| event["type"] == "sync");
    project.run("resume --input Blue.").ends_with("reply");
    events.until(|event| event["run"]["status"] == "finished");
}

#[test]
fn events_tell_of_changes_to_features_and_the_team() {
    let project = feature_at("draft", "");
    let server = project.serve("");
    let mut events = server.events("/events");
    events.until(|event| event["type"] == "sync");
    project.write(
        STATUS,
        project.read(STATUS).replace("draft", "spec-reviewed"),
    );
    events.until(|event| event["type"] == "features");
    project.write(".workflow-adapter/doc/feature_login/plan.md", "# Plan\n");
    events.until(|event| event["type"] == "team");
}
