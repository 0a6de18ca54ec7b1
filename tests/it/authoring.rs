//! `lint`, `diagram`, `new`, `completions` and `clean`.

use serde_json::json;

use crate::support::Project;

const OK: &str = "echo '<result>ok</result>'";

#[test]
fn lint_shows_each_finding_with_its_line() {
    let project = Project::new().state("START.md", "---\nefort: low\n---\n<goto>STRAT</goto>\n");
    let shown = project.run("lint flow").exits(1).says("1 error, 1 warning");
    assert!(
        shown.stdout.contains("4 | <goto>STRAT</goto>"),
        "{}",
        shown.stdout
    );
    assert_eq!(
        project
            .run("lint flow --json --level error")
            .exits(1)
            .json(),
        json!([{
            "severity": "error", "check": "missing-target", "file": "flow/START.md", "line": 4,
            "message": "there is no state `STRAT`; did you mean `START`?",
        }])
    );
}

#[test]
fn warnings_and_notes_do_not_fail_lint() {
    let project = Project::new()
        .state(
            "START.md",
            "---\nallowed_transitions: [{tag: goto, target: B}]\n---\n{{who}}",
        )
        .state("B.sh", "python3 next.py");
    project.run("lint flow").exits(0).says("1 warning");
    let notes = project
        .run("lint flow --var who=me --level info --json")
        .exits(0)
        .json();
    let checks: Vec<_> = notes
        .as_array()
        .unwrap()
        .iter()
        .map(|note| &note["check"])
        .collect();
    assert_eq!(
        checks,
        ["script-state-no-static-analysis", "implicit-transition"]
    );
}

#[test]
fn a_diagram_keeps_names_as_text() {
    let project = Project::new()
        .state(
            "START.md",
            "---\ngate: {reply: 'a\"<b>', empty: START}\n---\n",
        )
        .state("a\"<b>.sh", OK);
    assert_eq!(
        project.run("diagram flow").exits(0).stdout,
        r#"flowchart TD
    n0(("start"))
    n1{{"START"}}
    n2["a#34;#60;b#62;"]
    n3(["ok"])
    n0 --> n1
    n1 -->|"reply"| n2
    n1 -->|"empty"| n1
    n2 --> n3
"#
    );
    let page = project.run("diagram flow --html").exits(0).stdout;
    assert!(page.contains(r#"data-from="START.md" data-to="a&quot;&lt;b&gt;.sh""#));
    assert!(page.contains(r#"data-state="START.md""#));
    for foreign in ["<b>", "http", "<script", "NaN"] {
        assert!(!page.contains(foreign), "{foreign}");
    }
}

#[test]
fn a_new_workflow_is_clean_and_never_overwrites() {
    let project = Project::new();
    project.run("new mine").exits(0).says("states/mine");
    project.run("lint mine").exits(0).says("No problems");
    project.run("test mine --crash --require-coverage").exits(0);

    project.write("states/mine/1_START.md", "Mine.");
    project
        .run("new mine --from feat")
        .exits(1)
        .says("already exists");
    assert_eq!(project.read("states/mine/1_START.md"), "Mine.");
    project.run("new ../out").exits(64);
    project
        .run("new other --from nothing")
        .exits(64)
        .says("feat");
    project.run("new other --from feat").exits(0);
    assert!(project.exists("states/other/2_ANALYZE.md"));
}

#[test]
fn completions_offer_the_commands() {
    let project = Project::new();
    project.write("done.bash", project.run("completions bash").exits(0).stdout);
    let offered = project.shell(
        "bash -c '. done.bash; COMP_WORDS=(runner dia); COMP_CWORD=1; _runner runner dia runner; echo $COMPREPLY'",
    );
    assert_eq!(offered.trim(), "diagram");
}

#[test]
fn clean_removes_only_runs_that_are_done() {
    let project = Project::new()
        .state("START.sh", OK)
        .state(
            "NOTES.sh",
            format!("echo x > \"$RUNNER_TASK_FOLDER/notes\"; {OK}"),
        )
        .state("FAILS.sh", "exit 1")
        .state("WAITS.md", "---\ngate: {reply: START}\n---\nWell?")
        .file(".runner/worktrees/mine/work", "unmerged");
    project.run("flow --run-id done").exits(0);
    project.run("flow/NOTES --run-id notes").exits(0);
    project.run("flow/FAILS --run-id failed").exits(1);
    project.run("flow/FAILS --run-id dropped").exits(1);
    project.run("cancel dropped").exits(0);
    let mut live = project.start("flow/WAITS --run-id live");
    let gate = live.gate();

    let planned = project.run("clean --dry-run --tasks").exits(0).stdout;
    assert_eq!(
        planned,
        "would remove run done\nwould remove run dropped\nwould remove run notes\n"
    );
    assert_eq!(project.runs().len(), 5);

    project.run("clean").exits(0).says("--tasks");
    let mut left = project.runs();
    left.sort();
    assert_eq!(left, ["failed", "live"]);
    assert!(project.exists(".runner/tasks/notes/main/notes"));
    assert!(!project.exists(".runner/tasks/done"));

    project.run("clean --tasks").exits(0);
    assert!(!project.exists(".runner/tasks/notes"));
    assert!(project.exists(".runner/tasks/failed"));
    assert!(project.exists(".runner/worktrees/mine/work"));
    gate.reply("Yes.");
    live.finish().ends_with("ok");
}

#[test]
fn clean_forgets_the_snapshots_of_what_it_removes() {
    let project = Project::new()
        .state("START.sh", format!("# ---\n# snapshot: a\n# ---\n{OK}"))
        .state("FAILS.sh", "# ---\n# snapshot: a\n# ---\nexit 1");
    project.shell("git init -q");
    project.run("flow --run-id a").exits(0);
    project.run("flow/FAILS --run-id ab").exits(1);
    let references = || project.shell("git for-each-ref refs/runner");
    assert!(references().contains("runs/a/"));

    project.run("clean").exits(0);
    assert!(!references().contains("runs/a/") && references().contains("runs/ab/"));
}
