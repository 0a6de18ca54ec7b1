name: Feature pipeline
description: Takes a feature from its request to approved code, with a second model reviewing each stage.
input:
  mode: required
  label: Feature id
  description: Of a feature made with `runner feature new`.
requires_human_input: true
