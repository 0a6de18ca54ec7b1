#!/usr/bin/env bash
# Commits the feature's files and pushes them. The input says what was fixed.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

outcome=$(tool pr publish "${RUNNER_INPUT:-}")
if [ "$outcome" = conflict ]; then
    echo '<goto input="the remote branch has other commits; pull them, and run pr again">FAILED</goto>'
elif [ -z "${url:-}" ]; then
    echo "<goto>OPEN</goto>"
else
    echo "<goto>CHECKS</goto>"
fi
