//! What an earlier release stored opens whole in this one. Each format version has its fixture.

use serde_json::json;

use crate::support::Project;

/// The fixture, as if its run had been started in `project`.
fn moved_to(project: &Project, journal: &str) -> String {
    let line = |line: &str| {
        let (covered, _) = line.rsplit_once(r#","crc""#).unwrap();
        let covered = covered.replace("/tmp/shop", project.dir().to_str().unwrap());
        format!(
            "{covered},\"crc\":\"{:08x}\"}}\n",
            crc32fast::hash(covered.as_bytes())
        )
    };
    journal.lines().map(line).collect()
}

#[test]
fn a_version_1_journal_replays_and_goes_on() {
    let journal = include_str!("../fixtures/journal-v1.jsonl");
    let path = ".runner/runs/stored/journal.jsonl";
    let project = Project::new()
        .file(path, journal)
        .state("END.sh", r#"echo "<result>$RUNNER_INPUT, $k</result>""#);

    let status = project.status();
    assert_eq!(status["status"], "waiting");
    assert_eq!(status["cost_usd"], 0.024);
    assert_eq!(status["gates"][0]["prompt"], "All good?");
    let log = project.log();
    let states: Vec<_> = log
        .iter()
        .map(|step| step["state"].as_str().unwrap())
        .collect();
    assert_eq!(
        states.join(" "),
        "START.sh WORK.sh WORK.sh JOINED.sh SUB.sh ASK.sh RUN.md GATE.md"
    );
    assert_eq!(log[5]["input"], "sub");
    assert_eq!(log[6]["gates"][0]["answer"], json!("/allow"));

    project.write(path, moved_to(&project, journal));
    project.run("resume --input Fine").ends_with("Fine, v");
}
