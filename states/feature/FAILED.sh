#!/usr/bin/env bash
# Records a failed Claude session and fails the run. Resuming runs this again, and retries.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

why=$RUNNER_TASK_FOLDER/failure.txt
sed 's/.deadline:./sessionTimeoutMinutes/' "$RUNNER_INPUT_FILE" >"$why"
tool log system "Claude session failed" --detail "$why"
case ${retry:?} in
    BUILD_PHASE | REWORK | FIX) tool task-failed "$why" ;;
esac
if tool first-time; then
    echo "The Claude session failed, and the status is kept. The same command tries again." >&2
    exit 1
fi
tool settings
case $retry in
    WRITE_SPEC) echo "<goto>WRITE_SPEC</goto>" ;;
    WRITE_PLAN) echo "<goto>WRITE_PLAN</goto>" ;;
    REVISE_DOCUMENT) echo "<goto>REVISE_DOCUMENT</goto>" ;;
    APPLY_FEEDBACK) echo "<goto>APPLY_FEEDBACK</goto>" ;;
    ARCHITECT_REVIEW) echo "<goto>ARCHITECT_REVIEW</goto>" ;;
    BUILD_PHASE) tool check build && echo "<goto>BUILD_PHASE</goto>" ;;
    REWORK) tool check build && echo "<goto>REWORK</goto>" ;;
    FIX) tool check build && echo "<goto>FIX</goto>" ;;
esac
