//! The `<ask>` tag.

use chrono::{DateTime, Utc};

use crate::support::{Project, Text, on, wait_until};

fn asking(attributes: &str) -> Project {
    let ask = format!(r#"echo 'Two ways exist. <ask next="NEXT" {attributes}>Ship it?</ask>'"#);
    Project::new()
        .state("START.sh", ask)
        .state("NEXT.sh", r#"echo "<result>[$RUNNER_INPUT]</result>""#)
        .state("LATE.sh", "echo '<result>late</result>'")
}

#[test]
fn the_next_state_gets_the_answer_alone() {
    let project = asking("");
    let mut run = project.start("flow");
    let gate = run.gate();
    gate.read()
        .has("Two ways exist.")
        .has("Ship it?")
        .lacks("<ask");
    gate.reply("  yes, today \n");
    run.finish().ends_with("[yes, today]");
    assert!(!gate.file.exists());
}

#[test]
fn an_answer_above_the_question_counts() {
    let project = asking("");
    let mut run = project.start("flow");
    let gate = run.gate();
    gate.save(format!("no\n{}", gate.with_reply("")));
    run.finish().ends_with("[no]");
}

#[test]
fn an_agent_asks_and_keeps_its_conversation() {
    let project = Project::new()
        .state("START.md", "Plan.")
        .state("NEXT.md", "They said: {{input}}")
        .agent([
            on("Plan").say(r#"<ask next="NEXT">Which colour?</ask>"#),
            on("They said").say("<result>noted</result>"),
        ]);
    let mut run = project.start("flow");
    run.gate().reply("teal");
    run.finish().ends_with("noted");
    assert_eq!(project.model().last().prompts, ["Plan.", "They said: teal"]);
}

#[test]
fn a_timeout_goes_to_timeout_next() {
    asking(r#"timeout="1s" timeout_next="LATE""#)
        .run("flow")
        .ends_with("late");
}

#[test]
fn a_timeout_without_timeout_next_fails() {
    asking(r#"timeout="1s""#)
        .run("flow")
        .exits(1)
        .says("START.sh");
}

#[test]
fn a_deadline_survives_a_restart() {
    let project = asking(r#"timeout="3s" timeout_next="LATE""#);
    let mut run = project.start("flow");
    let posed = run.record("gate_posed");
    let deadline: DateTime<Utc> = posed["gate"]["deadline"].as_str().unwrap().parse().unwrap();
    run.gate();
    run.kill();

    wait_until("the deadline", || Utc::now() > deadline);
    project.run("resume").ends_with("late");
    assert_eq!(project.count("gate_posed"), 1);
}

#[test]
fn a_bad_duration_is_named() {
    asking(r#"timeout="soon""#)
        .run("flow")
        .exits(1)
        .says("soon");
}
