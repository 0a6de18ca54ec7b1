#!/usr/bin/env bash
# The reviewer starts only once every worker has completed.
set -euo pipefail
tool() { "$RUNNER_BIN" team tool "$@"; }

if ! tool summary >"$RUNNER_TASK_FOLDER/report"; then
    tool result --failed "$RUNNER_TASK_FOLDER/report"
    exit
fi
tool enlist-reviewer
tool become reviewer
tool letters reviewer >"$RUNNER_TASK_FOLDER/messages.md"
echo '<set name="iteration">1</set><goto>REVIEW</goto>'
