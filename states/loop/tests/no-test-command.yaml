input: TASKS.md
files:
  TASKS.md: "- [ ] Add a greeting.\n"
expect:
  result: { has: Give the command that runs the tests }
  exit: 1
