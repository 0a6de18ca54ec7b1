#!/usr/bin/env bash
# An answer without words approves the build; one with words rejects it.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

tool words >"$RUNNER_TASK_FOLDER/reason.md"
if [ -s "$RUNNER_TASK_FOLDER/reason.md" ]; then
    tool begin reject
    tool log user "Build rejected" --detail "$RUNNER_TASK_FOLDER/reason.md" --status building
    echo "<goto>NEXT</goto>"
else
    echo "<goto>APPROVE</goto>"
fi
