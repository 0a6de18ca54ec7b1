#!/usr/bin/env bash
# Runs the test command, or asks a person for the result.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

tool begin test
tool log system "Test run started" --status testing
if ! tool has-test-command; then
    echo '<set name="status">testing</set><goto>TEST_RESULT</goto>'
    exit
fi
if tool run-tests; then
    tool log system "Tests passed"
else
    tool log system "Tests failed"
fi
echo "<goto>NEXT</goto>"
