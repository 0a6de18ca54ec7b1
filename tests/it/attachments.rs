//! The files that an `<ask>` shows and takes.

use crate::support::{Project, Text};

pub const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";

/// The state after the question copies the gate's folder to `got`.
pub fn asking(attributes: &str) -> Project {
    let start = format!(
        r#"cd "$RUNNER_TASK_FOLDER"; echo chart > chart.txt; ln -s "$OLDPWD/a.txt" link
        echo '<ask next="NEXT" {attributes}>Well?</ask>'"#
    );
    let next = r#"cp -R "$RUNNER_TASK_FOLDER/asks/$RUNNER_ASK_ID" got; echo "<result>[$RUNNER_INPUT]</result>""#;
    Project::new()
        .state("START.sh", start)
        .state("NEXT.sh", next)
        .file("a.txt", "first")
        .file("b.txt", "second")
        .file("real.png", PNG)
        .file("fake.png", "text")
}

#[test]
fn files_are_shown_and_slots_are_filled() {
    let project = asking(
        r#"display_files="chart.txt,chart.txt:The chart" upload_slots="logo:image/png,a.txt""#,
    );
    let mut run = project.start("flow");
    let gate = run.gate();
    gate.read()
        .has("/The chart")
        .has("logo (image/png)")
        .has("--attach NAME=PATH");
    run.says("logo (image/png)");
    let files = &project.status()["gates"][0]["files"];
    assert_eq!(files["shown"][1]["name"], "The chart");
    assert_eq!(files["slots"][0]["mime"][0], "image/png");

    gate.reply("my draft");
    run.says("needs the file `logo`");
    for (args, why) in [
        ("--attach a.txt", "needs the file `logo`"),
        ("--attach real.png", "no slot `real.png`"),
        ("--attach logo=fake.png --attach a.txt", "must be image/png"),
    ] {
        project.run(&format!("answer hi {args}")).exits(1).says(why);
    }
    project
        .run("answer --attach logo=real.png --attach a.txt")
        .exits(0);
    run.finish().ends_with("[my draft]");
    assert_eq!(
        project.shell("LC_ALL=C ls got"),
        "The chart\na.txt\nchart.txt\nlogo\n"
    );
    assert_eq!(std::fs::read(project.path("got/logo")).unwrap(), PNG);
}

#[test]
fn a_bucket_keeps_to_its_limits() {
    let project = asking(
        r#"display_files="chart.txt" upload_bucket="true" upload_max_count="2" upload_max_size="6" upload_max_total_size="10" upload_mime="text/csv,image/*""#,
    );
    project.run("flow --on-ask pause").exits(2);
    for (files, why) in [
        ("1.csv=a.txt 2.csv=a.txt 3.csv=a.txt", "at most 2"),
        ("real.png", "the limit is 6"),
        ("1.csv=a.txt 2.csv=b.txt", "11 bytes in all"),
        ("fake.png", "is text/plain"),
        ("../1.csv=a.txt", "not a plain file name"),
        ("1.csv=a.txt 1.CSV=a.txt", "two files are named"),
        ("chart.txt=a.txt", "two files are named"),
        ("gone.csv", "gone.csv: No such file"),
    ] {
        let args = format!("answer hi --attach {}", files.replace(' ', " --attach "));
        project.run(&args).exits(1).says(why);
    }
    project
        .run("answer hi --attach 1.csv=a.txt --attach 2.csv=a.txt")
        .exits(0);
    project.run("resume").ends_with("[hi]");
    assert_eq!(project.shell("ls got"), "1.csv\n2.csv\nchart.txt\n");
}

#[test]
fn finishing_declines_to_fill_the_slots() {
    let project = asking(r#"upload_slots="cv""#);
    project.run("flow --on-ask pause").exits(2);
    project
        .run("resume --input hi")
        .exits(1)
        .says("--attach cv=PATH");
    project.run("answer --finish").exits(0);
    project.run("resume").ends_with("[]");
}

#[test]
fn a_gate_that_wants_no_files_takes_none() {
    let project = asking("");
    project.run("flow --on-ask pause").exits(2);
    project
        .run("answer hi --attach a.txt")
        .exits(1)
        .says("takes no files");
}

#[test]
fn a_bad_declaration_fails_its_state() {
    for (attributes, why) in [
        (r#"display_files="link""#, "outside the task folder"),
        (
            r#"display_files="../../../../a.txt""#,
            "outside the task folder",
        ),
        (r#"display_files="gone""#, "is not a file"),
        (
            r#"display_files="chart.txt:../up""#,
            "not a plain file name",
        ),
        (r#"upload_slots="a" upload_bucket="true""#, "not both"),
        (
            r#"upload_bucket="true" upload_max_size="big""#,
            "whole number",
        ),
    ] {
        asking(attributes).run("flow").exits(1).says(why);
    }
}
