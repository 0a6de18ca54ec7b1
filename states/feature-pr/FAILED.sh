#!/usr/bin/env bash
# Ends a loop that cannot go on. The input says why.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

remaining=$(tool pr end failed)
news="Review loop failed: $RUNNER_INPUT${remaining:+; comments remaining: $remaining}"
tool log system "$news"
echo "<result ok=\"false\">$news</result>"
