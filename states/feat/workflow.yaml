id: feat
name: feat
description: Refines an idea into a feature document with you, and builds it when you say so.
input:
  # The first state answers a missing input itself.
  mode: optional
  label: Feature document
  description: The path of a file that holds the idea.
requires_human_input: auto
