# A proposed task overrules a verdict of ready.
input: login
vars: { command: orchestrator, cleanup: "yes" }
files:
  .workflow-adapter/agents/alpha.md: "---\nname: alpha\n---\nYou are alpha."
  .workflow-adapter/agents/orchestrator.md: "---\nname: orchestrator\n---\nYou are orchestrator."
  .workflow-adapter/doc/feature_login/plan.md: |
    | Task ID | Description | Assignee | Status | Dependencies |
    |---|---|---|---|---|
    | T-001 | Token store | alpha | DONE | - |
states:
  FIND_GAPS: |
    ### T-NEW-007: Expire tokens
    - **Assignee**: alpha
    - **Status**: TODO

    READY_FOR_REVIEW
expect:
  result: { has: ["Added tasks: T-NEW-001", Nothing was cleaned up] }
  files:
    .workflow-adapter/doc/feature_login/plan.md: { has: "### T-NEW-001: Expire tokens", lacks: T-NEW-002 }
    .workflow-adapter/doc/feature_login/completion.md: null
