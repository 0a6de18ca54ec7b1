# All three checks pass.
input: login
vars: { command: validate }
files:
  .workflow-adapter/agents/alpha.md: "---\nname: alpha\n---\nYou are alpha."
  .workflow-adapter/agents/orchestrator.md: "---\nname: orchestrator\n---\nYou are orchestrator."
  .workflow-adapter/agents/reviewer.md: "---\nname: reviewer\n---\nYou are reviewer."
  .workflow-adapter/doc/feature_login/plan.md: |
    | Task ID | Description | Assignee | Status | Dependencies |
    |---|---|---|---|---|
    | T-001 | Token store | alpha | DONE | - |
states:
  VERIFY_TASKS: COMPLETE
  FINAL_REVIEW: "APPROVED\nREVIEW_COMPLETE"
expect:
  result: WORKFLOW_COMPLETE
