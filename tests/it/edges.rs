//! Corners that a run reaches only through bad luck or an odd workflow.

use crate::support::{Project, Text};

#[test]
fn a_step_stays_finished_when_the_record_after_it_cannot_be_written() {
    let gate = format!("---\ngate: {{reply: START}}\n---\n{}", "x".repeat(100_000));
    let block = r#"touch ".runner/runs/$RUNNER_WORKFLOW_ID/large""#;
    let project = Project::new()
        .state(
            "START.sh",
            format!("{block}; echo ran >> count; echo '<goto>LONG</goto>'"),
        )
        .state("LONG.md", gate);
    project.run("flow").exits(1).stderr.has("large");

    std::fs::remove_file(project.path(&project.in_run("large"))).unwrap();
    project.run("resume --on-ask pause").exits(2);

    assert_eq!(project.read("count"), "ran\n");
}
