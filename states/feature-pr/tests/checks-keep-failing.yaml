input: dark
files:
  docs/features/dark.status.md: "---\nstatus: implemented\n---\n"
states:
  1_START:
    run: |
      feature_id=dark "$RUNNER_BIN" feature tool settings
      "$RUNNER_BIN" feature ledger step dark pr-opened PR >&2
      echo '<set name="url">PR</set><set name="attempt">0</set><goto>PUBLISH</goto>'
  PUBLISH: { say: <goto>CHECKS</goto>, times: 6 }
  CHECKS: { say: <goto>CHECKS_FAILED</goto>, times: 6 }
  FIX_CHECKS: { say: Fixed., times: 5 }
  CHECKS_FIXED: { say: <goto>PUBLISH</goto>, times: 5 }
expect:
  exit: 1
  files:
    docs/features/dark.status.md: { has: "Review loop exhausted: the checks still fail after 5 fixes" }
    specs/dark/feature.yaml: { has: exhausted, lacks: review-approved }
