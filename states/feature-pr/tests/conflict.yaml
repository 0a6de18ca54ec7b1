input: dark
files:
  docs/features/dark.status.md: "---\nstatus: implemented\n---\n"
states:
  1_START:
    run: |
      feature_id=dark "$RUNNER_BIN" feature tool settings
      "$RUNNER_BIN" feature ledger step dark pr-opened PR >&2
      echo '<set name="url">PR</set><set name="attempt">0</set><goto>PUBLISH</goto>'
  PUBLISH: '<goto input="a conflict">FAILED</goto>'
expect:
  exit: 1
  files:
    docs/features/dark.status.md: { has: "Review loop failed: a conflict" }
    specs/dark/feature.yaml: { has: failed, lacks: review-approved }
