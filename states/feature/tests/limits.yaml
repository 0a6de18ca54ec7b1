# With issues left at each limit, the feature goes on.
input: dark
files:
  # No test asks Claude Code or OpenAI anything, so any program with a version will do, and any key.
  .runner/config.toml: |
    claude = "git"
    [feature]
    openaiApiKey = "unused"
    buildReviewMode = "openai-only"
    maxReviewIterations = 1
    maxBuildIterations = 1
  docs/features/dark.status.md: "---\nid: dark\nname: Dark\nstatus: draft\n---\n"
  docs/features/dark.spec.md: It is dark.
states:
  AT_DRAFT: { reply: /approve }
  WRITE_PLAN: { write: { docs/features/dark.plan.md: "## Phase 1: Colours" }, say: Written. }
  REVIEW_PLAN: { review: revise, issues: No tests. }
  AT_PLAN_CREATED: { reply: /approve }
  AT_PLAN_REVIEWED: { human: approve }
  BUILD_PHASE: { write: { dark.css: black }, say: Built. }
  REVIEW_CODE: { review: revise, issues: No tests. }
  TEST_RESULT: { reply: /failed }
  AT_TESTING: { reply: /force }
expect:
  result: implemented
  files:
    docs/features/dark.status.md:
      has: [issues remain in the plan, issues remain in Phase 1, "--force (tests: failed)"]
