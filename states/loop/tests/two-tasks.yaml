# Each task has its own tries: with one count for both, the second would be stuck.
input: TASKS.md
vars: { test: grep -x good state.txt, tries: "1" }
files:
  TASKS.md: |
    # Plan, déjà vu
    - [x] Done before.
    - [ ] Add a greeting.
    ```
    - [ ] An example, not a task.
    ```
    1. [ ] Add a farewell.
states:
  3_WORK:
    - sees: "<task>\nAdd a greeting.\n</task>"
      say: <goto>4_TEST</goto>
    - sees: "<task>\nAdd a farewell.\n</task>"
      write: { state.txt: bad }
      say: <goto>4_TEST</goto>
  5_FIX:
    times: 2
    sees: "[exit status"
    write: { state.txt: good }
    say: Fixed.
expect:
  path: [1_START, 2_NEXT, 3_WORK, 4_TEST, 5_FIX, 4_TEST, 9_TICK, 2_NEXT, 3_WORK, 4_TEST, 5_FIX, 4_TEST, 9_TICK, 2_NEXT]
  result: DONE
  files:
    TASKS.md: |
      # Plan, déjà vu
      - [x] Done before.
      - [x] Add a greeting.
      ```
      - [ ] An example, not a task.
      ```
      1. [x] Add a farewell.
