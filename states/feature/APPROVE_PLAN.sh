#!/usr/bin/env bash
# Records the approval.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

tool begin approve-plan
tool log user "Plan approved" --status plan-reviewed
echo "<goto>NEXT</goto>"
