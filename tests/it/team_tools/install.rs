//! `runner team install`, and what the other commands say without it.

use serde_json::{Value, json};

use super::{SETTINGS, doc, plan};
use crate::support::{Project, Text};

#[test]
fn reinstalling_keeps_edited_agents_and_adds_the_hook_once() {
    let mine = json!({"hooks": [{"type": "command", "command": "say \"fertig\" ü"}]});
    let before = format!(r#"{{"z": [1.5, null, "!x"], "hooks": {{"Stop": [{mine}]}}, "a": {{}}}}"#);
    let project = Project::new()
        .file(SETTINGS, &before)
        .file(&doc("spec"), "Mine.");
    let first = project.run("team install").exits(0).stdout;
    first
        .has("NEW     .workflow-adapter/agents/gamma.md")
        .has("UPDATE  .claude/settings.json")
        .lacks("delta");

    let alpha = ".workflow-adapter/agents/alpha.md";
    project.write(alpha, project.read(alpha) + "Use tabs.\n");
    let second = project.run("team install 2").exits(0).stdout;
    second
        .has(&format!("KEPT    {alpha}"))
        .has("UPDATE  .workflow-adapter/agents/beta.md")
        .has("SURPLUS gamma")
        .lacks("NEW");
    project
        .read(".claude/agents/workflow-adapter/alpha.md")
        .has("Use tabs.");
    assert!(project.exists(".workflow-adapter/agents/gamma.md"));
    project.run("team install --force").exits(0);
    project.read(alpha).lacks("Use tabs.");
    assert_eq!(project.read(&doc("spec")), "Mine.");

    let text = project.read(SETTINGS);
    assert!(text.find("\"z\"") < text.find("\"a\""), "{text}");
    let mut after: Value = serde_json::from_str(&text).unwrap();
    let ours = after["hooks"]["Stop"]
        .as_array_mut()
        .unwrap()
        .pop()
        .unwrap();
    ours.to_string().has(" team hook");
    assert_eq!(after, serde_json::from_str::<Value>(&before).unwrap());

    // The hook follows the program to its new place, unless someone has edited it.
    let runner = env!("CARGO_BIN_EXE_runner");
    project.shell(&format!("ln -s '{runner}' ../bin/runner"));
    project.run("team install").exits(0);
    let edited = project
        .read(SETTINGS)
        .has("\"runner team hook\"")
        .replace("runner team", "nice runner team");
    project.write(SETTINGS, &edited);
    project
        .run("team install")
        .exits(0)
        .stdout
        .has("KEPT    .claude/settings.json");
    assert_eq!(project.read(SETTINGS), edited);
}

#[test]
fn broken_settings_stop_the_install_before_it_writes() {
    for (settings, why) in [
        ("{\n\"a\": 1,\n}", "line 3"),
        ("[]", "line 1"),
        (r#"{"hooks": {"Stop": 1}}"#, "a list"),
    ] {
        let project = Project::new().file(SETTINGS, settings);
        project
            .run("team install")
            .exits(1)
            .says(SETTINGS)
            .says(why);
        assert_eq!(project.read(SETTINGS), settings);
        assert!(!project.exists(".workflow-adapter"));
    }
}

#[test]
fn an_error_names_the_command_to_run_first() {
    let project = Project::new().agent([]);
    let refuses = |commands: &[&str], text: &str| {
        for command in commands {
            project.run(&format!("team {command}")).exits(1).says(text);
        }
    };
    let of_login = [
        "execute login",
        "orchestrator login",
        "start alpha login",
        "validate login",
    ];
    refuses(&of_login, "run `runner team install` first");
    refuses(
        &["feature login", "cancel"],
        "run `runner team install` first",
    );
    project.run("team install 25").exits(64);
    project.run("team install").exits(0);
    refuses(&of_login, "run `runner team feature login` first");
    refuses(
        &["feature login --stage spec"],
        "--stage brainstorming` first",
    );
    refuses(&["feature login --revise"], "--stage plan` first");
    refuses(&["feature ../login"], "is not a name");
    project.write(&doc("spec"), "Tokens.");
    project.write(".workflow-adapter/doc/feature_search/spec.md", "Words.");
    refuses(
        &of_login[..3],
        "no plan.md yet; run `runner team feature login` first",
    );
    refuses(&["validate", "validate logon"], "login, search");
    project.write(&doc("plan"), plan("TODO", "SOON"));
    refuses(
        &["feature login", "feature login --stage review"],
        "plan.md:6: `SOON`",
    );
    project.write(&doc("plan"), plan("TODO", "TODO"));
    project
        .run("team start alpha login")
        .exits(64)
        .says("/workflow-adapter:alpha login");
    project.write(
        "../home/.config/runner/config.toml",
        "claude = 'no-such-claude'",
    );
    refuses(&["validate login", "feature other"], "install");
    assert!(project.runs().is_empty() && project.model().requests().is_empty());
}
