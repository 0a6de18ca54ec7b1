//! Where settings come from. `on_ask` shows which one won: `pause` exits with 2, `reject` with 1.

use crate::support::{Project, Text};

const PAUSE: &str = "on_ask = 'pause'";
const REJECT: &str = "on_ask = 'reject'";

#[test]
fn flag_beats_environment_beats_project_beats_user() {
    let project = Project::gated().user_config(PAUSE);
    project.run("flow").exits(2);
    let project = project.file(".runner/config.toml", REJECT);
    project.run("flow").exits(1).says("reject");
    let project = project.env("RUNNER_ON_ASK", "pause");
    project.run("flow").exits(2);
    project.run("flow --on-ask reject").exits(1).says("reject");
}

#[test]
fn xdg_config_home_moves_the_users_config() {
    let project = Project::gated()
        .user_config(REJECT)
        .file("xdg/runner/config.toml", PAUSE);
    let xdg = project.path("xdg");
    project.env("XDG_CONFIG_HOME", xdg).run("flow").exits(2);
}

#[test]
fn raymonds_config_is_read_only_without_ours() {
    let project = Project::gated().file(".raymond/config.toml", format!("[raymond]\n{PAUSE}"));
    project.run("flow").exits(2);
    project
        .file(".runner/config.toml", REJECT)
        .run("flow")
        .exits(1)
        .says("reject");
}

#[test]
fn resume_changes_only_what_is_given_again() {
    let project = Project::gated();
    project.run("flow --on-ask pause").exits(2);
    project.write(".runner/config.toml", REJECT);
    project.run("resume").exits(2);
    project
        .run("resume --on-ask reject")
        .exits(1)
        .says("reject");
}

#[test]
fn a_bad_value_is_named_with_its_source() {
    let project = Project::gated().file(".runner/config.toml", "\nbudget = 'lots'");
    assert_ne!(
        project.run("flow").says("config.toml").says("budget").code,
        Some(0)
    );
    let project = Project::gated().env("RUNNER_RETRY_DELAY", "soon");
    assert_ne!(project.run("flow").says("RUNNER_RETRY_DELAY").code, Some(0));
}

#[test]
fn an_unknown_key_is_named_with_the_nearest_known_one() {
    let project = Project::gated().file(".runner/config.toml", "bugdet = 5");
    project.run("flow/EMPTY.sh").says("bugdet").says("budget");
}

#[test]
fn init_writes_a_config_that_loads_and_never_overwrites_one() {
    let project = Project::gated();
    project.run("init").exits(0);
    project
        .read(".runner/config.toml")
        .has("model")
        .has("budget")
        .has("on_ask");
    project
        .run("flow/EMPTY.sh")
        .ends_with("empty")
        .stderr
        .lacks("warning");
    project
        .shell("git status --porcelain --untracked-files=all")
        .has(".runner/config.toml");

    project.write(".runner/config.toml", PAUSE);
    project.run("init").says("config.toml");
    assert_eq!(project.read(".runner/config.toml"), PAUSE);
}
