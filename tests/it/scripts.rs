//! Script states: their environment, their output and their failures.

use crate::support::{Pid, Project, Text, linger};

fn script(body: &str) -> Project {
    Project::new().state("START.sh", body)
}

#[test]
fn the_environment_has_the_new_names_and_the_old() {
    let project = script(r#"env > env; cp "$RUNNER_INPUT_FILE" input; echo '<result>ok</result>'"#);
    project
        .run("flow --run-id r1 --var colour=teal --input '$(touch ran) \"x\"'")
        .ends_with("ok");

    let env = project.read("env");
    let task_folder = project.path(".runner/tasks/r1/main");
    for prefix in ["RUNNER", "RAYMOND"] {
        env.has(&format!("{prefix}_INPUT=$(touch ran) \"x\"\n"))
            .has(&format!("{prefix}_WORKFLOW_ID=r1\n"))
            .has(&format!("{prefix}_AGENT_ID=main\n"))
            .has(&format!("{prefix}_TASK_FOLDER={}\n", task_folder.display()));
    }
    env.has("RAYMOND_RESULT=$(touch ran)")
        .has("colour=teal\n")
        .has("RUNNER_OUTPUT_FILE=");
    env.has("RUNNER_GATE_FILE=").has("RUNNER_BIN=/");
    assert_eq!(project.read("input"), "$(touch ran) \"x\"");
    assert!(!project.exists("ran"));
}

#[test]
fn without_input_an_outer_runs_input_is_unset() {
    script(r#"echo "<result>${RUNNER_INPUT-none} ${RAYMOND_RESULT-none}</result>""#)
        .env("RUNNER_INPUT", "outer")
        .env("RAYMOND_RESULT", "outer")
        .run("flow")
        .ends_with("none none");
}

#[test]
fn input_too_big_for_the_environment_comes_by_file() {
    script(r#"cmp big "$RUNNER_INPUT_FILE" && echo "<result>${RUNNER_INPUT-unset}</result>""#)
        .file("big", "x".repeat(2 << 20))
        .run("flow --input-file big")
        .ends_with("unset")
        .says("RUNNER_INPUT_FILE");
}

#[test]
fn a_script_is_not_rendered_and_its_result_is_raw() {
    script("cat; echo '<result> {{input}} </result>'")
        .run("flow --input x")
        .ends_with(" {{input}} ");
}

#[test]
fn a_failure_shows_the_end_of_both_streams() {
    for ending in [
        "echo '<result>x</result>'; exit 7",
        "true",
        "echo '<goto>../UP</goto>'",
    ] {
        let project = script(&format!("echo on-stdout; echo on-stderr >&2; {ending}"));
        let failed = project
            .run("flow")
            .exits(1)
            .says("START.sh")
            .says("on-stdout")
            .says("on-stderr");
        assert_eq!(failed.stdout, "");
        assert_eq!(project.status()["status"], "failed");
    }
}

#[test]
fn a_failed_script_can_be_fixed_and_resumed() {
    let project = script("echo ran >> log; echo '<goto>NEXT</goto>'").state("NEXT.sh", "exit 1");
    project.run("flow").exits(1).says("runner resume");
    project.write("flow/NEXT.sh", "echo '<result>fixed</result>'");
    project.run("resume").ends_with("fixed");
    assert_eq!(project.read("log"), "ran\n");
}

#[test]
fn print_is_shown_while_the_script_runs() {
    let body = "echo '<print>Half way</print>'; until [ -e go ]; do sleep 0.02; done";
    let project = script(&format!("{body}; echo '<result>ok</result>'"));
    let mut run = project.start("flow");
    run.says("Half way");
    project.write("go", "");
    run.finish().ends_with("ok");
}

#[test]
fn a_silent_script_with_a_timeout_is_stopped() {
    let project = script("# ---\n# timeout: 1\n# ---\nsleep 600").env("RUNNER_RETRIES", "0");
    assert_ne!(project.run("flow").says("START.sh").code, Some(0));
    project.wait_for_no_processes();
}

#[test]
fn a_server_left_in_the_background_lives_on() {
    let project = script("sleep 600 & echo $! > pid; echo '<result>ok</result>'");
    project.run("flow").ends_with("ok");
    linger();
    assert!(Pid(project.read("pid").trim().parse().unwrap()).is_alive());
}

#[test]
fn output_has_no_limit() {
    script("yes 'a line of a long build log' | head -c 20000000; echo '<result>ok</result>'")
        .run("flow")
        .ends_with("ok");
}

#[test]
fn reset_with_cd_moves_the_agent_for_good() {
    script(r#"echo '<reset cd="sub">NEXT</reset>'"#)
        .file("sub/name", "inside")
        .state("NEXT.sh", "echo '<goto>LAST</goto>'")
        .state("LAST.sh", r#"echo "<result>$(cat name)</result>""#)
        .run("flow")
        .ends_with("inside");
}
