# A worker that waits for a failed one takes no turn.
input: login
vars: { command: execute }
files:
  .workflow-adapter/agents/alpha.md: "---\nname: alpha\n---\nYou are alpha."
  .workflow-adapter/agents/beta.md: "---\nname: beta\n---\nYou are beta."
  .workflow-adapter/doc/feature_login/plan.md: |
    | Task ID | Description | Assignee | Status | Dependencies |
    |---|---|---|---|---|
    | T-001 | Token store | alpha | TODO | - |
    | T-002 | Login route | beta | TODO | T-001 |
states:
  WORK@member=alpha: CRITICAL_ERROR
expect:
  exit: 1
  result: { has: ["alpha: failed", "beta: blocked", T-002 waits for T-001 of alpha] }
