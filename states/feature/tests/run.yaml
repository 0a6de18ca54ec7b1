# `runner feature run`: only decisions stop it.
input: dark
files:
  # No test asks Claude Code or OpenAI anything, so any program with a version will do, and any key.
  .runner/config.toml: |
    claude = "git"
    [feature]
    openaiApiKey = "unused"
    testCommand = "cat contrast.css"
  docs/features/dark.status.md: "---\nid: dark\nname: Dark\nstatus: requested\n---\n"
  docs/features/dark.request.md: A dark theme.
states:
  WRITE_SPEC: { write: { docs/features/dark.spec.md: It is dark. }, say: Written. }
  REVIEW_SPEC:
    - { sees: [A dark theme., It is dark.], review: revise, issues: How dark? }
    - { sees: It is black., review: pass }
    - { sees: It is navy., review: pass }
  REVISE_DOCUMENT:
    - { write: { docs/features/dark.spec.md: It is black. }, say: Revised. }
    - Revised.
  AT_DRAFT: [{ add: "Navy, please." }, { human: approve }]
  APPLY_FEEDBACK:
    - { sees: dark.spec.md, write: { docs/features/dark.spec.md: It is navy. }, say: Changed. }
    - { sees: dark.plan.md, say: Changed. }
  WRITE_PLAN:
    write: { docs/features/dark.plan.md: "## Phase 1: Colours\n## Phase 2: Check them\n" }
    say: Written.
  REVIEW_PLAN: [{ review: revise, issues: No tests. }, { review: failed }, { review: pass }]
  AT_PLAN_CREATED: [{ reply: Keep it short. }, { human: approve }]
  AT_PLAN_REVIEWED: [{ reply: Not yet. }, { human: approve }]
  BUILD_PHASE:
    - { sees: Build phase 1, write: { dark.css: black }, say: Added the colours. }
    - { sees: Build phase 2, say: There was nothing to change. }
  REVIEW_CODE:
    - { sees: [+black, Added the colours.], review: revise, issues: It is not navy. }
    - { sees: { has: +navy, lacks: black }, review: pass }
    - { sees: { has: +high, lacks: +navy }, review: failed }
  ARCHITECT_REVIEW: { say: '{"hasMajorIssues": false}', times: 3 }
  FIX: { write: { dark.css: navy }, say: It is navy now. }
  AT_TESTING:
    - { sees: "**failed**", human: approve }
    - { sees: "**failed**", reply: The contrast is too low. }
    - { sees: "**passed**", human: approve }
  REWORK: { write: { contrast.css: high }, say: Raised it. }
expect:
  result: implemented
  files:
    HUMAN_PROMPT.md: null
    docs/features/dark.status.md:
      has:
        - "Feedback on the spec: Navy, please."
        - "Plan review (iteration 2): failed, so not reviewed"
        - "Phase 2: no changes"
        - "Build rejected: The contrast is too low."
