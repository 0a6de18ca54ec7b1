//! Workflows in a zip or in one YAML file.

use std::io::{Cursor, Write};

use sha2::{Digest, Sha256};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{Project, on, utf16};

const DONE: &str = "echo '<result>done</result>'";

pub fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[track_caller]
fn refused(name: &str, content: impl AsRef<[u8]>, why: &str) {
    let project = Project::new().file(name, content);
    project.run(name).exits(1).says(name).says(why);
    assert!(project.runs().is_empty());
}

#[test]
fn a_zip_runs_flat_or_from_its_one_folder() {
    let nested = zip(&[
        ("top/START.sh", r#""$(dirname "$0")/bin/helper""#),
        ("top/bin/helper", "echo '<goto>END</goto>'"),
        ("top/END.sh", DONE),
        ("__MACOSX/top/._START.sh", ""),
    ]);
    let project = Project::new()
        .file("flat.zip", zip(&[("OTHER.sh", DONE)]))
        .file("states/nested.zip", nested);
    project.run("flat.zip/OTHER").ends_with("done");
    project.run("nested.zip").ends_with("done");
    project
        .run("states/gone.zip")
        .exits(64)
        .says("no such workflow");
}

#[test]
fn the_hash_in_a_zips_name_is_checked() {
    let bytes = zip(&[("START.sh", DONE)]);
    let name = format!("flow-{:X}.zip", Sha256::digest(&bytes));
    Project::new()
        .file(&name, bytes)
        .run(&name)
        .ends_with("done");
    refused(
        &name,
        zip(&[("START.sh", "true")]),
        "not the one in its name",
    );
}

#[test]
fn a_bad_zip_is_refused_with_its_cause() {
    let good = zip(&[("START.sh", DONE)]);
    refused("x.zip", &good[..good.len() / 2], "cannot be read as a zip");
    for name in ["../out.sh", "a/../../out.sh", "..\\out.sh", "/out.sh"] {
        refused(
            "x.zip",
            zip(&[("START.sh", DONE), (name, "")]),
            "would land outside",
        );
    }

    let mut linked = ZipWriter::new(Cursor::new(Vec::new()));
    (linked.add_symlink("START.sh", "other", SimpleFileOptions::default())).unwrap();
    refused(
        "x.zip",
        linked.finish().unwrap().into_inner(),
        "`START.sh` is a symlink",
    );

    let mut big = ZipWriter::new_append(Cursor::new(zip(&[("0", &"0".repeat(1 << 20))]))).unwrap();
    for copy in 1..=256 {
        big.deep_copy_file("0", &copy.to_string()).unwrap();
    }
    refused(
        "x.zip",
        big.finish().unwrap().into_inner(),
        "limit of 256 MiB",
    );
}

#[test]
fn a_yaml_workflow_runs_and_its_scalars_keep_their_spelling() {
    let yaml = r#"
states:
  START:
    sh: |
      echo "<goto input='$(cat "$(dirname "$0")/data/topic")'>2</goto>"
    bat: echo ignored
  2:
    prompt: Write about {{input}}.
    allowed_transitions: [{tag: result, payload: 1.10}]
files:
  data/topic: YES
"#;
    let project = Project::new()
        .file("x.yml", utf16(&yaml.replace('\n', "\r\n")))
        .agent([on("Write about YES").say("Written.")]);
    project.run("x.yml").ends_with("1.10");
    assert_eq!(project.path_taken(), "START.sh 2.md");
}

#[test]
fn a_problem_in_a_yaml_workflow_names_its_line() {
    let first = "states:\n  START:\n    prompt: timeout, tools or GONE\n    allowed_transitions: [{tag: goto, target: B}]\n  B:\n";
    for (rest, why) in [
        ("    prompt: x\n    timeout: soon\n", "x.yaml:7"),
        ("    prompt: x\n    tools: [a, b, c]\n", "x.yaml:7"),
        ("    prompt: x\n\n    on_error: GONE\n", "x.yaml:8"),
        ("    prompt: a: b\n", "x.yaml:6"),
        ("    prompt: {{input}}\n", "`|` block"),
        ("\tprompt: x\n", "not tabs"),
        ("    model:\u{a0}x\n    prompt: x\n", "no-break space"),
        ("    model: x\n", "x.yaml:5"),
        ("    prompt: x\n    sh: y\n", "keep one"),
        ("    prompt: x\n  B:\n    sh: y\n", "duplicate"),
        ("    prompt: x\n  ../C:\n    sh: y\n", "no path in it"),
        ("    prompt: x\nfiles: {../a: b}\n", "would land outside"),
    ] {
        refused("x.yaml", format!("{first}{rest}"), why);
    }
    refused("x.yaml", "START: {sh: ls}", "under a top-level `states:`");
}

#[test]
fn an_alias_bomb_is_refused() {
    let level = |n: u8| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    let nested: String = (1..12).map(level).collect();
    refused(
        "x.yaml",
        format!("a0: &a0 x\n{nested}"),
        "aliases expand past",
    );
}

#[test]
fn a_yaml_workflow_is_read_again_once_it_changes() {
    let yaml = "states:\n  START:\n    sh: cp new.yaml x.yaml; echo '<goto>END</goto>'\n  END:\n    sh: echo '<result>old</result>'\n";
    let project = Project::new()
        .file("x.yaml", yaml)
        .file("new.yaml", yaml.replace("old", "fresh"));
    project.run("x.yaml").ends_with("fresh");
}

#[test]
fn each_kind_of_workflow_finds_its_siblings() {
    let become_ = |target| format!("echo '<reset-workflow>{target}</reset-workflow>'");
    let yaml = format!("states:\n  MID:\n    sh: {}", become_("../last"));
    let project = Project::new()
        .state("START.sh", become_("../a.zip"))
        .file("a.zip", zip(&[("START.sh", &become_("..\\b.yaml\\MID"))]))
        .file("b.yaml", yaml)
        .file("last/START.sh", DONE);
    project.run("flow").ends_with("done");
}
