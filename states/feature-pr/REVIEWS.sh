#!/usr/bin/env bash
# Waits for an approval, or for comments that BUILDER has not seen.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

outcome=$(tool pr reviews "${poll:-30s}" "${review_wait:-120s}")
case $outcome in
    comments) echo "<goto>TRIAGE</goto>" ;;
    approved | nothing) echo "<goto input=\"$outcome\">DONE</goto>" ;;
esac
