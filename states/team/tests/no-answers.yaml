# One stage alone, whose questions are left empty.
input: login
vars: { command: "feature:brainstorming", stage: brainstorming }
files:
  .workflow-adapter/agents/alpha.md: "---\nname: alpha\n---\nYou are alpha."
states:
  BRAINSTORM:
    write: { "{{gate_file}}": Which tokens? }
    say: Asked.
  QUESTIONS: { human: finish }
  ANSWERS:
    write: { .workflow-adapter/doc/feature_login/brainstorming.md: All is assumed. }
    say: Written.
expect:
  result: .workflow-adapter/doc/feature_login/brainstorming.md
