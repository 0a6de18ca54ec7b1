# A failed session fails the run, and keeps the status.
input: dark
files:
  # No test asks Claude Code or OpenAI anything, so any program with a version will do, and any key.
  .runner/config.toml: |
    claude = "git"
    [feature]
    openaiApiKey = "unused"
  docs/features/dark.status.md: "---\nid: dark\nname: Dark\nstatus: spec-reviewed\n---\n"
states:
  WRITE_PLAN: { fail: Down. }
expect:
  exit: 1
  error: the status is kept
  files:
    docs/features/dark.status.md: { has: ["status: spec-reviewed", "Claude session failed"] }
