#!/usr/bin/env bash
# Keeps what BUILDER said of its work, for the reviewers.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

cp "$RUNNER_OUTPUT_FILE" "$RUNNER_TASK_FOLDER/intent.md"
echo "<set name=\"since\">${RUNNER_SNAPSHOT_phase:?the working tree could not be recorded}</set>"
echo '<set name="caution"></set><goto>DIFF</goto>'
