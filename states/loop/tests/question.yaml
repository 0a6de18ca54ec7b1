# The list changes while the task is under way, and the right one is still ticked.
input: TASKS.md
vars: { test: "true" }
files:
  TASKS.md: "- [ ] Again.\r\n- [ ] Again.\r\n"
states:
  3_WORK:
    - say: <ask next="7_ADVICE">What again?</ask>
      reply: The greeting.
    - <goto>4_TEST</goto>
  7_ADVICE:
    sees: The greeting.
    write: { TASKS.md: "# New\r\n- [ ] Again.\r\n- [ ] Again.\r\n" }
    say: Done.
expect:
  result: DONE
  files:
    TASKS.md: "# New\r\n- [x] Again.\r\n- [x] Again.\r\n"
