#!/usr/bin/env bash
# Starts one review of the whole feature, after which nothing is fixed.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

tool begin review
tool log system "Code review of the whole feature started"
echo "The whole feature, as it stands in the working tree." >"$RUNNER_TASK_FOLDER/intent.md"
since=$(tool baseline --show)
echo "<set name=\"since\">$since</set><set name=\"phase\">all</set><set name=\"piece\">Whole feature</set>"
echo '<set name="iteration">0</set><goto>DIFF</goto>'
