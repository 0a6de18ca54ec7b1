input: missing.md
expect:
  path: []
  result: "File not found: missing.md"
  exit: 1
