#!/usr/bin/env bash
# A plan that the workers could not follow goes back at once.
set -euo pipefail
tool() { "$RUNNER_BIN" team tool "$@"; }

if tool check-plan >"$RUNNER_TASK_FOLDER/faults.md"; then
    echo "<goto>STAGE_DONE</goto>"
else
    echo "<goto>FIX_PLAN</goto>"
fi
