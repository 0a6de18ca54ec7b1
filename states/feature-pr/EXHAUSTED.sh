#!/usr/bin/env bash
# Ends a loop that is at its limit. The input says why.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

remaining=$(tool pr end exhausted)
news="Review loop exhausted: $RUNNER_INPUT${remaining:+; comments remaining: $remaining}"
tool log system "$news"
echo "<result ok=\"false\">$news</result>"
