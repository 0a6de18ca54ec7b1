# A review without a verdict approves nothing.
input: login
vars: { command: "feature:revise", stage: revise }
files:
  .workflow-adapter/agents/alpha.md: "---\nname: alpha\n---\nYou are alpha."
  .workflow-adapter/agents/reviewer.md: "---\nname: reviewer\n---\nYou are reviewer."
  .workflow-adapter/doc/feature_login/plan.md: |
    | Task ID | Description | Assignee | Status | Dependencies |
    |---|---|---|---|---|
    | T-001 | Token store | alpha | TODO | - |
states:
  REVISE_PLAN: Revised.
  REVIEW_PLAN: "It could be APPROVED one day.\nREVIEW_COMPLETE"
expect:
  result: NEEDS_REVISION
