#!/usr/bin/env bash
set -uo pipefail

# Put your project's own check here, such as its tests.
check() { true; }

if check >"$RUNNER_TASK_FOLDER/check.log" 2>&1; then
  echo "<goto>4_APPROVE</goto>"
else
  echo "<goto>3_FIX</goto>"
fi
