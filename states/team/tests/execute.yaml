# The worker and the reviewer each need a second turn.
input: login
vars: { command: execute }
files:
  .workflow-adapter/agents/alpha.md: "---\nname: alpha\n---\nYou are alpha."
  .workflow-adapter/agents/reviewer.md: "---\nname: reviewer\n---\nYou are reviewer."
  .workflow-adapter/doc/feature_login/plan.md: |
    | Task ID | Description | Assignee | Status | Dependencies |
    |---|---|---|---|---|
    | T-001 | Token store | alpha | TODO | - |
states:
  WORK:
    - sees: "T-001 [TODO]"
      say: I cannot say TASKS_COMPLETE yet.
    - sees: Turn 2 of alpha
      write:
        .workflow-adapter/doc/feature_login/plan.md: |
          | Task ID | Description | Assignee | Status | Dependencies |
          |---|---|---|---|---|
          | T-001 | Token store | alpha | DONE | - |
      say: TASKS_COMPLETE
  REVIEW: [Still reading., "APPROVED\nREVIEW_COMPLETE"]
expect:
  result: { has: ["alpha: completed", "reviewer: completed"] }
  files:
    .claude/workflow-agent-alpha.local.md: null
