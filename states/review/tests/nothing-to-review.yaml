changes:
  HUMAN_PROMPT.md: Left from another run.
expect:
  result: Nothing to review.
