//! The files that a gate shows and takes.

use serde_json::json;

use super::{assert_fields, each};
use crate::attachments::{PNG, asking};
use crate::support::{Part, Project, Reply, Server, Text};

const WORDS: Part = ("response", None, b"Here.");

fn paused(attributes: &str) -> Project {
    let project = asking(attributes);
    project.pause_at_gate("r1");
    project
}

#[track_caller]
fn upload(server: &Server, route: &str, files: &[Part]) -> Reply {
    let parts = [&[WORDS], files].concat();
    server.call("POST", route).multipart(&parts).send()
}

#[test]
fn files_are_shown_and_slots_are_filled() {
    let project =
        paused(r#"display_files="chart.txt:The chart.txt" upload_slots="logo:image/png""#);
    let server = project.serve("");
    let route = server.gate_of("r1");
    assert_fields(
        &server.json(&route)["uploads"],
        json!({"slots": [{"name": "logo", "mime": ["image/png"]}], "bucket": false}),
    );
    let chart = server
        .get(&format!("{route}/files/The%20chart.txt"))
        .is(200);
    assert_eq!(chart.text(), "chart\n");
    chart.header("content-type").has("text/plain");

    server
        .post(&route, json!({"response": "None."}))
        .fails(422, "logo");
    upload(&server, &route, &[("logo", Some("a.png"), b"text")]).fails(422, "image/png");
    upload(&server, &route, &[("other", Some("a.png"), PNG)]).fails(422, "a.png");
    upload(&server, &route, &[("logo", Some("a.png"), PNG)]).is(200);
    assert_eq!(server.result_of("r1"), "[Here.]");
    assert_eq!(std::fs::read(project.path("got/logo")).unwrap(), PNG);

    let files = server.json(&format!("{route}/files"));
    assert_eq!(each(&files, "name"), ["The chart.txt", "logo"]);
    assert_eq!(each(&files, "role"), ["display", "upload"]);
    assert_fields(
        &files[1],
        json!({"size": PNG.len(), "content_type": "image/png"}),
    );
    let logo = server.get(&format!("{route}/files/logo")).is(200);
    assert_eq!(
        (logo.header("content-type"), &*logo.body),
        ("image/png", PNG)
    );
    logo.header("content-disposition").lacks("attachment");
}

#[test]
fn a_bucket_keeps_to_its_limits_and_its_folder() {
    let project = paused(
        r#"display_files="chart.txt" upload_bucket="true" upload_max_count="2" upload_max_size="6" upload_max_total_size="10""#,
    );
    let server = project.serve("");
    let route = server.gate_of("r1");
    assert_fields(
        &server.json(&route)["uploads"],
        json!({"bucket": true, "max_count": 2, "max_size": 6, "max_total_size": 10}),
    );
    let outside = project.path("escaped");
    let file = |name, content: &'static str| ("file", Some(name), content.as_bytes());
    for (files, why) in [
        (
            vec![file("1", "a"), file("2", "a"), file("3", "a")],
            "at most 2",
        ),
        (vec![file("1", "seventy")], "the limit is 6"),
        (
            vec![file("1", "first"), file("2", "second")],
            "11 bytes in all",
        ),
        (vec![file("a", "1"), file("A", "2")], "two files are named"),
        (vec![file("chart.txt", "mine")], "two files are named"),
        (
            vec![file("../../../../../escaped", "a")],
            "not a plain file name",
        ),
        (
            vec![file(outside.to_str().unwrap(), "a")],
            "not a plain file name",
        ),
        (vec![file("..", "a")], "not a plain file name"),
    ] {
        upload(&server, &route, &files).fails(422, why);
    }
    assert_eq!(project.shell("find .. -name escaped"), "");

    upload(
        &server,
        &route,
        &[file("-n é.csv", "a,b"), file("2.csv", "")],
    )
    .is(200);
    server.result_of("r1");
    assert_eq!(
        project.shell("cat got/-n* got/2.csv got/chart.txt"),
        "a,bchart\n"
    );
    assert_eq!(
        server
            .get(&format!("{route}/files/-n%20%C3%A9.csv"))
            .is(200)
            .text(),
        "a,b"
    );
}

#[test]
fn a_gate_that_wants_no_files_takes_a_form_without_any() {
    let project = paused("");
    let server = project.serve("");
    let route = server.gate_of("r1");
    assert_eq!(server.json(&format!("{route}/files")), json!([]));
    upload(&server, &route, &[("file", Some("a"), b"a")]).fails(422, "takes no files");
    // What a browser sends for a file field that was left alone.
    upload(&server, &route, &[("file", Some(""), b"")]).is(200);
    assert_eq!(server.result_of("r1"), "[Here.]");
}

#[test]
fn a_file_that_could_run_script_is_never_shown_inline() {
    let html = b"<!DOCTYPE html><script>alert(1)</script>";
    let svg = br#"<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>"#;
    let files: [Part; 5] = [
        ("file", Some("a.html"), html),
        ("file", Some("a.svg"), svg),
        ("file", Some("a.xml"), svg),
        ("file", Some("a.png"), html),
        ("file", Some("bare"), svg),
    ];
    let project = paused(r#"upload_bucket="true""#);
    let server = project.serve("");
    let route = server.gate_of("r1");
    upload(&server, &route, &files).is(200);
    server.result_of("r1");
    for (_, name, content) in files {
        let file = server
            .get(&format!("{route}/files/{}", name.unwrap()))
            .is(200);
        assert_eq!(file.body, content);
        assert_eq!(file.header("x-content-type-options"), "nosniff");
        if !file.header("content-type").starts_with("text/plain") {
            file.header("content-disposition").has("attachment");
        }
    }
}

#[test]
fn no_name_or_link_leads_out_of_a_gates_folder() {
    let project = paused(r#"display_files="chart.txt""#).file("private/chart.txt", "secret");
    let server = project.serve("");
    let route = format!("{}/files", server.gate_of("r1"));
    let folder = project.shell("find \"$PWD/.runner/tasks\" -path '*/asks/*' -type d");
    let (folder, private) = (folder.trim(), project.path("private").display().to_string());
    let absolute = format!("{private}/chart.txt").replace('/', "%2F");
    for name in [
        "..",
        "%2E%2E",
        "../../chart.txt",
        "..%2F..%2Fchart.txt",
        "%00",
        &absolute,
    ] {
        server.get(&format!("{route}/{name}")).fails(404, "");
    }

    // An agent can write in its task folder.
    for swap in [
        format!("ln -sf {private}/chart.txt {folder}/chart.txt"),
        format!("rm {folder}/chart.txt; mkfifo {folder}/chart.txt"),
        format!("rm -r {folder}; ln -s {private} {folder}"),
    ] {
        project.shell(&swap);
        server.get(&format!("{route}/chart.txt")).fails(404, "");
        assert_eq!(server.json(&route), json!([]), "{swap}");
    }
}
