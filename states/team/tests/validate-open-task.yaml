# No model is asked.
input: login
vars: { command: validate }
files:
  .workflow-adapter/agents/alpha.md: "---\nname: alpha\n---\nYou are alpha."
  .workflow-adapter/doc/feature_login/plan.md: |
    | Task ID | Description | Assignee | Status | Dependencies |
    |---|---|---|---|---|
    | T-001 | Token store | alpha | TODO | - |
expect:
  exit: 1
  result: { has: [T-001 of alpha is TODO, WORKFLOW_INCOMPLETE] }
