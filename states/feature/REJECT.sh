#!/usr/bin/env bash
# Records the rejection. The next build reworks it.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

tool begin reject
tool words >"$RUNNER_TASK_FOLDER/reason.md"
tool log user "Build rejected" --detail "$RUNNER_TASK_FOLDER/reason.md" --status building
echo "<goto>NEXT</goto>"
