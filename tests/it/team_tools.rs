//! The agent team apart from `execute`: the install, the Stop hook, and the runs that plan and judge.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::{Project, Text, on};

const FOLDER: &str = ".workflow-adapter/doc/feature_login";
const SETTINGS: &str = ".claude/settings.json";

fn doc(name: &str) -> String {
    format!("{FOLDER}/{name}.md")
}

fn state(agent: &str) -> String {
    format!(".claude/workflow-agent-{agent}.local.md")
}

/// Alpha's task has the `first` status, and beta's, which depends on it, the `second`.
fn plan(first: &str, second: &str) -> String {
    format!(
        "### Phase 1: Tokens\n\n| Task ID | Description | Assignee | Status | Dependencies |\n|---|---|---|---|---|\n\
         | T-001 | Token store | alpha | {first} | - |\n| T-002 | Login route | beta | {second} | T-001 |\n"
    )
}

pub trait Teamwork {
    fn with_team(self) -> Self;
    fn with_login(self, first: &str, second: &str) -> Self;
    fn bind(&self, agent: &str, terms: &str);
    fn hook(&self, input: impl ToString) -> (String, String);
    fn stop(&self, session: &str, message: &str) -> Option<Value>;
    fn assert_only_read(&self, role: &str);
}

impl Teamwork for Project {
    fn with_team(self) -> Self {
        self.run("team install 2").exits(0);
        self
    }

    fn with_login(self, first: &str, second: &str) -> Self {
        self.with_team().file(&doc("plan"), plan(first, second))
    }

    /// Starts the agent's loop in a conversation whose id is the agent's name.
    fn bind(&self, agent: &str, terms: &str) {
        self.run(&format!("team start {agent} {terms} --session {agent}"))
            .exits(0);
    }

    /// The hook's stdout and stderr. It runs in a subfolder, and always succeeds.
    #[track_caller]
    fn hook(&self, input: impl ToString) -> (String, String) {
        self.write("src/deep/input", input.to_string());
        let stdin = File::open(self.path("src/deep/input")).unwrap();
        let hook = self.start_with("team hook", |it| {
            it.current_dir(self.path("src/deep")).stdin(stdin)
        });
        let ended = hook.finish().exits(0);
        (ended.stdout, ended.stderr)
    }

    /// The one object by which the hook continues the conversation, if it does.
    #[track_caller]
    fn stop(&self, session: &str, message: &str) -> Option<Value> {
        let input = json!({"session_id": session, "last_assistant_message": message, "stop_hook_active": true, "new": 1});
        let (stdout, stderr) = self.hook(input);
        assert_eq!(stderr, "");
        (!stdout.is_empty()).then(|| serde_json::from_str(&stdout).unwrap())
    }

    #[track_caller]
    fn assert_only_read(&self, role: &str) {
        let mut turns = self.model().turns();
        turns.retain(|turn| turn.system.contains(&format!("You are the {role}")));
        assert!(!turns.is_empty(), "no turn of the {role}");
        for turn in turns {
            let tools = turn.tools.join(" ");
            tools
                .has("Read")
                .lacks("Edit")
                .lacks("Write")
                .lacks("Bash")
                .lacks("Agent");
        }
    }
}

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

#[test]
fn the_installed_hook_keeps_claude_going_until_its_signal_and_captures_no_other_session() {
    let project = Project::new()
        .agent([
            on("Go on").once().say("I cannot say TASKS_COMPLETE yet"),
            on("Go on").say("Built.\nTASKS_COMPLETE"),
            on("You are alpha").say("Begun."),
            on("").say("Hello."),
        ])
        .with_login("TODO", "TODO");
    project.bind("beta", "login");
    let beta = project.read(&state("beta"));

    let stream = project
        .shell("claude -p 'How is beta doing on login?' --output-format stream-json --verbose");
    let mut events = stream
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let init = events.find(|event| event["subtype"] == "init").unwrap();
    for agent in ["alpha", "beta", "reviewer", "orchestrator"] {
        init["agents"].to_string().has(agent);
        init["slash_commands"]
            .to_string()
            .has(&format!("workflow-adapter:{agent}"));
    }
    for command in ["install", "feature", "execute", "orchestrator", "validate"] {
        init["slash_commands"]
            .to_string()
            .has(&format!("team:{command}"));
    }
    assert_eq!(project.model().turns().len(), 1);

    project
        .shell("claude -p '/workflow-adapter:alpha login'")
        .has("TASKS_COMPLETE");
    let turns = project.model().turns();
    assert_eq!(turns.len(), 4);
    turns[1]
        .prompt()
        .has("You are alpha")
        .has("T-001 [TODO]")
        .lacks("T-002");
    turns[3].prompt().has("T-001 [TODO]");
    assert!(!project.exists(&state("alpha")));

    project.shell("claude -p '/workflow-adapter:alpha login --complete --max-iter 2'");
    project
        .read(&state("alpha"))
        .has("iteration: 2\n")
        .has("outcome: max-iterations")
        .has(".jsonl");
    assert_eq!(project.read(&state("beta")), beta);
}

#[test]
fn the_hook_prints_json_alone_and_takes_only_the_last_line_as_a_signal() {
    let project = Project::new().with_login("TODO", "TODO");
    project.bind("alpha", "login --max-iter 0");
    project.run("team send login alpha --subject Salt").exits(0);
    let block = project
        .stop("alpha", "I cannot say TASKS_COMPLETE yet")
        .unwrap();
    assert_eq!(block["decision"], "block");
    assert_eq!(
        block["systemMessage"],
        "alpha, iteration 2/unlimited, login"
    );
    block["reason"]
        .to_string()
        .has("You are alpha")
        .has("T-001")
        .has("Salt");
    for message in [
        "> TASKS_COMPLETE",
        "```\nTASKS_COMPLETE",
        "REVIEW_COMPLETE",
        "WAITING_FOR_DEPENDENCY",
        "",
    ] {
        project
            .stop("alpha", message)
            .unwrap()
            .to_string()
            .lacks("Salt");
    }
    project.read(&state("alpha")).has("iteration: 7");

    let said = |text: &str| json!({"type": "assistant", "message": {"content": [{"type": "thinking"}, {"type": "text", "text": text}]}});
    let input = json!({"session_id": "alpha", "cwd": project.path("src"), "transcript_path": project.path("t.jsonl")});
    let user = json!({"type": "user", "message": {"content": "TASKS_COMPLETE"}});
    project.write(
        "t.jsonl",
        format!("{}\n{}\n{user}\n", said("TASKS_COMPLETE"), said("No.")),
    );
    project.hook(&input).0.has("iteration 8");
    project.write(
        "t.jsonl",
        format!("{}\n{user}\n", said("Done.\n**TASKS_COMPLETE**")),
    );
    assert_eq!(project.hook(&input).0, "");
    assert!(!project.exists(&state("alpha")));
}

#[test]
fn finishing_on_the_last_turn_is_success_and_every_other_ending_keeps_its_outcome() {
    let project = Project::new().with_login("TODO", "TODO");
    for (agent, message, outcome) in [
        ("alpha", "CRITICAL_ERROR", Some("failed")),
        ("alpha", "FATAL_ERROR", Some("failed")),
        ("alpha", "Nearly.", Some("max-iterations")),
        ("alpha", "TASKS_COMPLETE", None),
        ("beta", "WAITING_FOR_DEPENDENCY", Some("waiting")),
        ("reviewer", "TASKS_COMPLETE", Some("max-iterations")),
        ("reviewer", "REVIEW_COMPLETE", None),
    ] {
        project.bind(agent, "login --max-iter 1");
        assert_eq!(project.stop(agent, message), None, "{message}");
        assert_eq!(project.stop(agent, "And another thing."), None);
        match outcome {
            Some(outcome) => {
                project
                    .read(&state(agent))
                    .has("active: false")
                    .has("iteration: 1\n")
                    .has(&format!("outcome: {outcome}"));
            }
            None => assert!(!project.exists(&state(agent))),
        }
    }
    project.bind("alpha", "login");
    project
        .run("team cancel")
        .exits(0)
        .stdout
        .has("alpha  login  iteration 1/10");
    project.run("team cancel alpha").exits(0);
    assert_eq!(project.stop("alpha", "Nearly."), None);
    project.read(&state("alpha")).has("outcome: cancelled");
}

#[test]
fn complete_reads_both_task_forms_by_whole_names_and_never_passes_a_missing_plan() {
    let project = Project::new().with_login("DONE", "TODO");
    project.run("team install 8").exits(0);
    project.bind("eta", "login --complete");
    let added = |status| {
        plan("DONE", "TODO")
            + &format!("\n### T-NEW-001: Expiry\n- **Status**: {status}\n- **Assignee**: eta\n")
    };
    project.write(&doc("plan"), added("TODO"));
    project
        .stop("eta", "TASKS_COMPLETE")
        .unwrap()
        .to_string()
        .has("T-NEW-001")
        .lacks("T-002");
    std::fs::remove_file(project.path(&doc("plan"))).unwrap();
    project
        .stop("eta", "TASKS_COMPLETE")
        .unwrap()
        .to_string()
        .has("The plan cannot be read");
    project.write(&doc("plan"), added("DONE"));
    assert_eq!(project.stop("eta", "TASKS_COMPLETE"), None);
    assert!(!project.exists(&state("eta")));
}

#[test]
fn a_state_file_belongs_to_its_session_and_nothing_unreadable_is_success() {
    let project = Project::new();
    assert_eq!(project.stop("alpha", "Hello."), None);
    assert!(!project.exists(".runner") && !project.exists(".claude"));

    let project = project.with_login("TODO", "TODO");
    project.bind("alpha", "login");
    let bound = project.read(&state("alpha"));
    assert_eq!(
        project.stop("other", "As alpha of login:\nTASKS_COMPLETE"),
        None
    );
    assert_eq!(project.hook("{}"), (String::new(), String::new()));
    project
        .run("team start alpha login --session other")
        .exits(1)
        .says("runner team cancel alpha");

    let done = r#"{"session_id": "alpha", "last_assistant_message": "TASKS_COMPLETE"}"#;
    for (input, file, warning) in [
        ("", bound.clone(), "input"),
        (r#"{"session_id": "alpha"}"#, bound.clone(), "neither"),
        (
            r#"{"session_id": "alpha", "transcript_path": "gone.jsonl"}"#,
            bound.clone(),
            "gone.jsonl",
        ),
        (
            done,
            bound.replace("iteration: 1", "iteration: many"),
            "alpha.local.md:5",
        ),
        (
            done,
            bound.replace("name: alpha", "name: beta"),
            "`agent_name` must be alpha",
        ),
    ] {
        project.write(&state("alpha"), &file);
        let (stdout, stderr) = project.hook(input);
        stderr.has(warning);
        assert_eq!(
            (stdout, project.read(&state("alpha"))),
            (String::new(), file)
        );
    }
}

#[test]
fn feature_goes_through_its_stages_mends_a_faulty_plan_and_revises_it() {
    let project = Project::new()
        .agent([
            on("# Gather the context")
                .write(&doc("context"), "Rust.")
                .say("Done."),
            on("# Ask about")
                .create("HUMAN_PROMPT.md", "1. Which tokens? I assume JWT.\n")
                .say("Asked."),
            on("# Record the answers")
                .create(&doc("brainstorming"), "Opaque.")
                .say("Done."),
            on("# Write the spec")
                .write(&doc("spec"), "Tokens.")
                .say("Done."),
            on("# Write the plan")
                .create(&doc("plan"), &plan("TODO", "SOON"))
                .say("Done."),
            on("# Fix the plan")
                .write(&doc("plan"), &plan("TODO", "TODO"))
                .say("Fixed."),
            on("# Revise the plan")
                .write(&doc("plan"), &plan("TODO", "TODO").replace("route", "page"))
                .say("Done."),
            on("# Review the documents")
                .once()
                .say("Major: not APPROVED <result>yet</result>\nNEEDS_REVISION\nREVIEW_COMPLETE"),
            on("# Review the documents").say("**Verdict: APPROVED**\nREVIEW_COMPLETE"),
        ])
        .with_team();
    let mut run = project.start("team feature login 'Log in with $(a) {{token}}'");
    run.gate().read().has("Which tokens?");
    run.kill();
    let mut run = project.start("team feature login");
    run.says("HUMAN_PROMPT.md");
    project.run("answer 'Opaque ones.'").exits(0);
    run.finish()
        .ends_with("NEEDS_REVISION")
        .says("runner team feature login --revise");

    let model = project.model();
    model
        .wait_for_prompt("# Gather")
        .prompt()
        .has("Log in with $(a) {{token}}");
    model
        .wait_for_prompt("# Record")
        .prompt()
        .has("Opaque ones.");
    model
        .wait_for_prompt("# Write the plan")
        .prompt()
        .has("alpha, beta.");
    assert_eq!(model.turns().len(), 7);
    assert_eq!(project.read(&doc("plan")), plan("TODO", "TODO"));
    project.read(&doc("review")).has("<result>yet</result>");
    assert!(!project.exists("HUMAN_PROMPT.md"));

    project
        .run("team feature login")
        .exits(1)
        .says("all its stages");
    project
        .run("team feature login --revise")
        .ends_with("APPROVED");
    project.read(&doc("plan")).has("Login page");
    project.read(&doc("review")).lacks("Major");
    project
        .run("team feature login --stage spec")
        .ends_with(&doc("spec"));
    assert_eq!(model.turns().len(), 10);
    project.assert_only_read("reviewer");
}

#[test]
fn the_orchestrator_adds_tasks_answers_and_cleans_up_only_its_own_feature() {
    let proposal = |assignee: &str| {
        format!(
            "Use bcrypt.\n\n### T-NEW-001: Expiry\n- **Status**: TODO\n- **Assignee**: {assignee}\n- **Priority**: high\n\
             - **Description**: Expire tokens\n- **Reason**: R3: a gap\n- **Dependencies**: T-001\n\nREADY_FOR_REVIEW"
        )
    };
    let project = Project::new()
        .agent([
            on("# Check").once().say(&proposal("omega")),
            on("# Check").once().say(&proposal("beta")),
            on("# Check").once().say(
                &proposal("beta")
                    .replace("\n###", "\n```md\n    ###")
                    .replace("\nREADY", "```\nREADY"),
            ),
            on("# Check")
                .once()
                .say("| ID | Status |\n|---|---|\n| T-NEW-002 | TODO |\n\nBLOCKED"),
            on("# Check").say("READY_FOR_REVIEW"),
        ])
        .with_login("DONE", "DONE")
        .file(
            ".workflow-adapter/doc/feature_search/plan.md",
            plan("TODO", "TODO"),
        );
    let pass = || {
        project
            .run("team orchestrator login --cleanup")
            .exits(0)
            .stdout
    };
    project.bind("alpha", "login");
    project.bind("beta", "search");
    let request = project
        .run("team send login orchestrator --from alpha --type request --subject 'Which hash?'")
        .exits(0)
        .stdout;
    // Having been read, it still wants its answer.
    project.bind("orchestrator", "login");

    pass()
        .has("would break the plan")
        .has("omega")
        .has("Nothing was cleaned up")
        .has("\nNEEDS_MORE_WORK\n");
    assert_eq!(project.read(&doc("plan")), plan("DONE", "DONE"));
    project
        .run("team inbox login alpha --json")
        .stdout
        .has("Use bcrypt.")
        .has(request.trim());

    pass()
        .has("Added tasks: T-NEW-001\n")
        .has("Tasks: 1 TODO, 2 DONE")
        .has("runner team execute login");
    project
        .read(&doc("plan"))
        .has(&plan("DONE", "DONE"))
        .has("(Added by Orchestrator)")
        .has("**Reason**: R3: a gap");
    project.run("team task login T-NEW-001 DONE").exits(0);
    pass().has("Added tasks: T-NEW-002\n");
    pass().has("Added tasks: none\n").has("a person has to act");
    assert!(!project.exists(&doc("completion")));
    project.run("team task login T-NEW-002 DONE").exits(0);

    pass().has("Cleaned up").has("runner team validate login");
    project
        .read(&doc("completion"))
        .has("4 DONE")
        .has("- beta: 3 DONE")
        .has("T-001: Token store");
    assert_eq!(
        project.shell(&format!(
            "cd {FOLDER}/messages; ls; ls archive | grep -c from_"
        )),
        "archive\n2\n"
    );
    assert!(!project.exists(&state("alpha")) && project.exists(&state("beta")));
    project.assert_only_read("orchestrator");
}

#[test]
fn validate_asks_each_check_only_once_the_one_before_has_passed() {
    let judges = "| T-003 | Review | reviewer | TODO | T-002 |\n| T-004 | Verify | orchestrator | TODO | T-003 |\n";
    let project = Project::new()
        .agent([
            on("# Verify")
                .once()
                .say("It is not COMPLETE: add expiry.\nINCOMPLETE"),
            on("# Verify").say("COMPLETE"),
            on("# Give the final")
                .once()
                .say("Hash the tokens.\nNEEDS_WORK\nREVIEW_COMPLETE"),
            on("# Give the final")
                .once()
                .say("> APPROVED\nREVIEW_COMPLETE"),
            on("# Give the final").say("APPROVED\nREVIEW_COMPLETE"),
        ])
        .with_login("TODO", "DONE");
    let incomplete = |turns: usize| {
        let report = project.run("team validate").exits(1).stdout;
        assert!(report.ends_with("\nWORKFLOW_INCOMPLETE\n"), "{report}");
        assert_eq!(project.model().turns().len(), turns);
        report
    };
    let request = project
        .run("team send login beta --type request --subject Why")
        .exits(0)
        .stdout;
    project.bind("alpha", "login");
    project.stop("alpha", "FATAL_ERROR");
    incomplete(0)
        .has("T-001 of alpha is TODO")
        .has("its dependency T-001")
        .has("beta has not answered")
        .has("alpha ended as failed");

    project
        .run(&format!(
            "team send login user --from beta --subject So --reply-to {request}"
        ))
        .exits(0);
    std::fs::remove_file(project.path(&state("alpha"))).unwrap();
    project.write(&doc("plan"), "Lost.");
    incomplete(0).has("plan.md");
    let done = plan("DONE", "DONE") + judges;
    project.write(&doc("plan"), &done);
    incomplete(1).has("add expiry");
    incomplete(3).has("Hash the tokens.");
    incomplete(5);
    assert_eq!(project.read(&doc("plan")), done);

    project
        .run("team validate login")
        .ends_with("WORKFLOW_COMPLETE");
    assert_eq!(project.read(&doc("plan")), done.replace("TODO", "DONE"));
    project.assert_only_read("reviewer");
    project.assert_only_read("orchestrator");
}
