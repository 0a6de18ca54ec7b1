//! Plans, on mutations of one with both forms of task.

use super::tests::set;
use super::{TaskStatus, faults, parse};
use crate::sys::fuzz::{Fuzzer, assert_real_line};

const PLAN: &str = "### Phase 1: Tokens

| Task ID | Description | Assignee | Status | Dependencies |
|---|---|---|---|---|
| T-1 | A `a|b` store | alpha | **DONE** | - |
| T-2 | Login | beta | BLOCKED (waiting for T-1) | T-1 |

### T-NEW-001: Expire
- **Status**: TODO
- **Assignee**: alpha
- **Dependencies**: T-1, T-2

## Agent Todo Lists
- [ ] T-2: Login
";
const WORDS: &[&str] = &[
    "T-1",
    "T-3",
    "TODO",
    "✅ ",
    "**",
    "(",
    ")",
    "\\|",
    "### T-4: a\n",
    "- Status: ",
    "- [x] ",
];

#[test]
fn a_plan_is_refused_at_real_lines_or_takes_any_update() {
    Fuzzer::new(&[], "", WORDS).sample(PLAN).texts(|source| {
        let (plan, mut found) = parse::parse(source);
        found.extend(faults::of(&plan, &["alpha".into(), "beta".into()]));
        for (line, _) in &found {
            assert_real_line(*line, source.as_bytes());
        }
        for task in plan.tasks.iter().filter(|_| found.is_empty()) {
            for (status, note) in [
                (TaskStatus::Done, None),
                (TaskStatus::Blocked, Some("no key")),
            ] {
                let (after, found) = parse::parse(&set(source, &task.id, status, note));
                assert_eq!((after.tasks.len(), found), (plan.tasks.len(), Vec::new()));
                let changed = after.task(&task.id).unwrap();
                assert_eq!((changed.status, changed.note.as_deref()), (status, note));
                assert_eq!(changed.dependencies, task.dependencies);
            }
        }
    });
}
