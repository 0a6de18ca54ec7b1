#!/usr/bin/env bash
# Records what a person reports.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

tool begin test
tool words | tool keep-test-output
tool log user "Tests failed" --status testing
echo "<goto>NEXT</goto>"
