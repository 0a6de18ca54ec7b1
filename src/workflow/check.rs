//! What can be known to fail before a run spends anything.

use std::collections::BTreeSet;

use super::{Problem, State, Workflow, tags, template};

/// The problems of every state that `first` can reach. Only what is certain to fail is an error.
pub fn preflight(workflow: &Workflow, first: &str) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut seen = BTreeSet::from([first.to_owned()]);
    let mut queue = vec![first.to_owned()];
    while let Some(name) = queue.pop() {
        match workflow.state(&name) {
            Ok(state) => {
                problems.extend(state.unknown_keys());
                let next = successors(workflow, &state, &mut problems);
                queue.extend(next.into_iter().filter(|name| seen.insert(name.clone())));
            }
            Err(problem) => problems.push(problem),
        }
    }
    problems.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    problems.dedup();
    problems
}

fn successors(workflow: &Workflow, state: &State, problems: &mut Vec<Problem>) -> Vec<String> {
    let settings = match state.static_settings() {
        Ok(settings) => settings,
        Err(problem) => {
            problems.push(problem);
            return Vec::new();
        }
    };
    let mut next = Vec::new();
    for target in settings
        .targets()
        .filter(|target| !template::has_placeholder(target))
    {
        match workflow.resolve(target) {
            Ok(name) => next.push(name),
            Err(problem) => problems.push(state.problem(problem.check, target, problem.message)),
        }
    }
    if settings.policy.allowed.is_empty() && settings.gate.is_none() {
        // A tag in the body may be an example or computed, so a miss here proves nothing.
        for tag in tags::in_output(&state.body) {
            next.extend(
                tag.states()
                    .filter_map(|target| workflow.resolve(target).ok()),
            );
        }
    }
    next
}
