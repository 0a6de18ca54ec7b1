#!/usr/bin/env bash
# Waits for the checks of the commit that was pushed.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

outcome=$(tool pr checks "${poll:-30s}" "${checks_grace:-60s}" "${checks_limit:-2h}")
tool log system "Checks: $outcome"
case $outcome in
    passed | none) echo "<goto>REVIEWS</goto>" ;;
    failed) echo "<goto>CHECKS_FAILED</goto>" ;;
esac
