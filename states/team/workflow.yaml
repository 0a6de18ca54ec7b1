name: Agent team
description: Several workers build one feature in parallel from a shared plan, and a reviewer judges it.
input:
  mode: required
  label: Feature
  description: The name of a feature made with `runner team feature`.
