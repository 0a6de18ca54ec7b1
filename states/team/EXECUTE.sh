#!/usr/bin/env bash
# Starts every worker. One that has nothing to do only waits, in case it is asked something.
set -euo pipefail
tool() { "$RUNNER_BIN" team tool "$@"; }

if ! names=$(tool enlist 2>"$RUNNER_TASK_FOLDER/report"); then
    tool result --failed "$RUNNER_TASK_FOLDER/report"
    exit
fi
for name in $names; do
    echo "<fork member=\"$name\">WORKER</fork>"
done
echo "<set name=\"enlisted\">$names</set><join>WORKERS_DONE</join>"
