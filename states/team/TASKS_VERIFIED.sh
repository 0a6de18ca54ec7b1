#!/usr/bin/env bash
# Only a complete feature goes to the reviewer. No verdict is not a good one.
set -euo pipefail
tool() { "$RUNNER_BIN" team tool "$@"; }

if [ "$(tool verdict COMPLETE INCOMPLETE CRITICAL_ERROR FATAL_ERROR)" = COMPLETE ]; then
    tool become reviewer
    echo "<goto>FINAL_REVIEW</goto>"
else
    cp "$RUNNER_OUTPUT_FILE" "$RUNNER_TASK_FOLDER/items"
    echo "<goto>INCOMPLETE</goto>"
fi
