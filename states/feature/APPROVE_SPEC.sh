#!/usr/bin/env bash
# Records the approval.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

tool begin approve-spec
tool log user "Spec approved" --status spec-reviewed
echo "<goto>NEXT</goto>"
