# All five stages, with a plan that has to be mended.
input: login
vars: { command: feature, description: Log in with a token }
files:
  .workflow-adapter/agents/alpha.md: "---\nname: alpha\n---\nYou are alpha."
  .workflow-adapter/agents/reviewer.md: "---\nname: reviewer\n---\nYou are reviewer."
states:
  CONTEXT:
    sees: Log in with a token
    write: { .workflow-adapter/doc/feature_login/context.md: Rust. }
    say: Written.
  BRAINSTORM:
    write: { "{{gate_file}}": Which tokens? }
    say: Asked.
  QUESTIONS: { add: Opaque ones. }
  ANSWERS:
    sees: +Opaque ones.
    write: { .workflow-adapter/doc/feature_login/brainstorming.md: Opaque tokens. }
    say: Written.
  SPEC:
    write: { .workflow-adapter/doc/feature_login/spec.md: Store tokens. }
    say: Written.
  PLAN:
    write: { .workflow-adapter/doc/feature_login/plan.md: Just do it. }
    say: Written.
  FIX_PLAN:
    write:
      .workflow-adapter/doc/feature_login/plan.md: |
        | Task ID | Description | Assignee | Status | Dependencies |
        |---|---|---|---|---|
        | T-001 | Token store | alpha | TODO | - |
    say: Fixed.
  REVIEW_PLAN: "APPROVED\nREVIEW_COMPLETE"
expect:
  result: APPROVED
  files:
    HUMAN_PROMPT.md: null
    .workflow-adapter/doc/feature_login/review.md: { has: APPROVED }
