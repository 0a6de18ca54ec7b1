name: review
description: Has three read-only reviewers read a diff at once, merges their findings, and fixes those that you pick.
input:
  mode: optional
  label: Base
  description: The branch or commit to compare with. Without one, the uncommitted changes are reviewed.
requires_human_input: true
