#!/usr/bin/env bash
# Starts the build, or takes it up again.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

tool begin build
if [ "${status:?}" = building ]; then
    tool baseline --keep
    tool log system "Build resumed"
    echo "<goto>VERIFY</goto>"
else
    tool baseline
    tool log system "Build started" --status building
    echo "<goto>PHASE</goto>"
fi
