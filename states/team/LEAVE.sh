#!/usr/bin/env bash
# Nobody is at work any more, so nothing that this worker waits for can come.
set -euo pipefail
tool() { "$RUNNER_BIN" team tool "$@"; }

outcome=$(tool leave)
echo "<result>$outcome</result>"
