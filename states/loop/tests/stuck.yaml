input: TASKS.md
vars: { test: echo no such library; false }
files:
  TASKS.md: "- [ ] Add a greeting.\n"
states:
  3_WORK: <goto>4_TEST</goto>
  5_FIX: { times: 3, say: I tried. }
  6_STUCK:
    - sees: [Add a greeting., no such library]
      add: Look in vendor/.
    - add: /retest
    - human: finish
  7_ADVICE: { sees: Look in vendor/., say: I looked. }
expect:
  result: STOPPED
  exit: 1
  files:
    TASKS.md: "- [ ] Add a greeting."
    HUMAN_PROMPT.md: null
