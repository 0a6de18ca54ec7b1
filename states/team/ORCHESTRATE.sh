#!/usr/bin/env bash
# Tells the orchestrator what can be known without it.
set -euo pipefail
tool() { "$RUNNER_BIN" team tool "$@"; }

tool become orchestrator
{
    tool counts
    tool shortfalls || true
    echo
    tool letters orchestrator
} >"$RUNNER_TASK_FOLDER/facts.md"
echo "<goto>FIND_GAPS</goto>"
