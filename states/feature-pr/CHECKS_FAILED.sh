#!/usr/bin/env bash
# Counts the attempts at the checks. A fix is what changes from this moment on.
# ---
# snapshot: fix
# ---
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

limit=$(tool pr limit)
if [ "${attempt:?}" -ge "$limit" ]; then
    echo "<goto input=\"the checks still fail after $limit fixes\">EXHAUSTED</goto>"
else
    echo "<set name=\"attempt\">$((${attempt:?} + 1))</set><goto>FIX_CHECKS</goto>"
fi
