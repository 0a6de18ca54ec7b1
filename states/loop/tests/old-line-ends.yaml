# A CR alone ends a line, and stays as it is.
input: TASKS.md
vars: { test: "true" }
files:
  TASKS.md: "# Plan\r- [ ] One.\r- [ ] Two.\r"
states:
  3_WORK:
    - { sees: "<task>\nOne.\n</task>", say: <goto>4_TEST</goto> }
    - { sees: "<task>\nTwo.\n</task>", say: <goto>4_TEST</goto> }
expect:
  result: DONE
