#!/usr/bin/env bash
# Finds the feature's files, and the branch to commit them on.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

export feature_id=$RUNNER_INPUT
# sets: spec plan call_limit
tool settings
tool pr branch >/dev/null
echo '<set name="url"></set><set name="attempt">0</set><goto>PUBLISH</goto>'
