input: login
vars: { command: deploy }
files:
  .workflow-adapter/agents/alpha.md: "---\nname: alpha\n---\nYou are alpha."
expect:
  exit: 1
  result: { has: must be execute }
