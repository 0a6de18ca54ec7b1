#!/usr/bin/env bash
# Starts the document loop on the specification.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

tool begin spec
tool log system "Spec generation started"
tool prompt specGenerationUser --set "featureId=${feature_id:?}" --set "requestPath=${request:?}"
echo '<set name="kind">spec</set><set name="iteration">0</set><set name="retry">WRITE_SPEC</set>'
echo "<goto>WRITE_SPEC</goto>"
