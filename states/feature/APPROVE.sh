#!/usr/bin/env bash
# Records the approval of a build whose last tests passed.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

tool begin approve
if [ "$(tool tests)" = passed ]; then
    tool log user "Build approved" --status implemented
else
    echo "<print>The last tests did not pass, so approving needs a line /force.</print>"
fi
echo "<goto>NEXT</goto>"
