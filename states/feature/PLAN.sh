#!/usr/bin/env bash
# Starts the document loop on the plan.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

tool begin plan
tool log system "Plan generation started"
tool prompt planGenerationUser --set "featureId=${feature_id:?}" --set "specPath=${spec:?}"
echo '<set name="kind">plan</set><set name="iteration">0</set><set name="retry">WRITE_PLAN</set>'
echo "<goto>WRITE_PLAN</goto>"
