#!/usr/bin/env bash
# The checks that need no model come first.
set -euo pipefail
tool() { "$RUNNER_BIN" team tool "$@"; }

if tool shortfalls >"$RUNNER_TASK_FOLDER/items"; then
    tool become orchestrator
    echo "<goto>VERIFY_TASKS</goto>"
else
    echo "<goto>INCOMPLETE</goto>"
fi
