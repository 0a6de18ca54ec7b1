#!/usr/bin/env bash
# Records a failed Claude session and fails the run. Resuming runs this again, and retries.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

tool log system "Claude session failed" --detail "$RUNNER_INPUT_FILE"
case ${retry:?} in
    BUILD_PHASE | REWORK | FIX) tool task-failed "$RUNNER_INPUT_FILE" ;;
esac
if tool first-time; then
    echo "The Claude session failed, and the status is kept: $(cat "$RUNNER_INPUT_FILE")" >&2
    exit 1
fi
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
