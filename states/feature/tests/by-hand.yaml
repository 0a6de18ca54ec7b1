# With no test command, a person reports the results. A rejection voids them.
input: dark
vars: { pace: verb }
files:
  # No test asks Claude Code or OpenAI anything, so any program with a version will do, and any key.
  .runner/config.toml: |
    claude = "git"
    [feature]
    openaiApiKey = "unused"
    buildReviewMode = "openai-only"
  docs/features/dark.status.md: "---\nid: dark\nname: Dark\nstatus: code-review\n---\n"
  docs/features/dark.spec.md: It is dark.
  docs/features/dark.plan.md: "## Phase 1: Colours"
changes: { dark.css: black }
states:
  AT_CODE_REVIEW: [{ reply: /failed }, { reply: /test }, { reply: /test }]
  AT_TESTING:
    - { sees: "**failed**", reply: /test }
    - { sees: "**passed**", reply: /failed }
    - { sees: "**failed**", reply: /passed }
    - { sees: "**passed**", reply: /reject }
    - { sees: "**not run**", reply: /test }
  TEST_RESULT: [{ reply: /passed }, { reply: /reject }, { reply: /approve }, { reply: /force }]
  AT_BUILDING: { reply: /review, times: 2 }
  REVIEW_CODE: { sees: +black, review: revise, issues: Nothing gets fixed., times: 2 }
expect:
  result: implemented
  files:
    docs/features/dark.status.md: { has: "--force (tests: not run)" }
