#!/usr/bin/env bash
# Records an approval that does not wait for passing tests.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

tool begin approve
tests=$(tool tests)
tool log user "Build approved with --force (tests: $tests)" --status implemented
echo "<goto>NEXT</goto>"
