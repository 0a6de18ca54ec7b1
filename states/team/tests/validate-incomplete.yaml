# The reviewer is not asked.
input: login
vars: { command: validate }
files:
  .workflow-adapter/agents/alpha.md: "---\nname: alpha\n---\nYou are alpha."
  .workflow-adapter/agents/orchestrator.md: "---\nname: orchestrator\n---\nYou are orchestrator."
  .workflow-adapter/doc/feature_login/plan.md: |
    | Task ID | Description | Assignee | Status | Dependencies |
    |---|---|---|---|---|
    | T-001 | Token store | alpha | DONE | - |
states:
  VERIFY_TASKS: "Add expiry.\nINCOMPLETE"
expect:
  exit: 1
  result: { has: [Add expiry., WORKFLOW_INCOMPLETE] }
