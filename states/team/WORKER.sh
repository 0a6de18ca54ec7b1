#!/usr/bin/env bash
# The first step of each worker.
set -euo pipefail
tool() { "$RUNNER_BIN" team tool "$@"; }

tool become "${member:?}"
echo '<set name="iteration">1</set><goto>WAIT</goto>'
