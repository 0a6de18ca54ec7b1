name: Feature pull request
description: Opens a feature's pull request, and has its failed checks and review comments fixed.
input:
  mode: required
  label: Feature id
  description: Of a feature that is implemented.
