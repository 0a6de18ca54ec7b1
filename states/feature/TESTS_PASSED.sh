#!/usr/bin/env bash
# Records what a person reports.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

tool begin test
tool log user "Tests passed" --status testing
echo "<goto>NEXT</goto>"
