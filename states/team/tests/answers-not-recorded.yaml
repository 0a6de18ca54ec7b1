# The requester's words stay until they are in a document.
input: login
vars: { command: feature, stage: brainstorming }
files:
  .workflow-adapter/agents/alpha.md: "---\nname: alpha\n---\nYou are alpha."
states:
  BRAINSTORM:
    write: { "{{gate_file}}": Which tokens? }
    say: Asked.
  QUESTIONS: { add: Opaque ones. }
  ANSWERS: I wrote nothing.
expect:
  exit: 1
  result: { has: wrote no }
  files:
    HUMAN_PROMPT.md: { has: Opaque ones. }
