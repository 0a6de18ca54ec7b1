#!/usr/bin/env bash
# Before building on phases that were finished earlier, checks that they still hold.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

next=$(tool next-phase)
doubts=$(tool missing-files)
if [ "$next" != rework ] && [ -n "$(tool finished-phases)" ]; then
    if [ -z "$doubts" ] && tool has-test-command && ! tool run-tests; then
        doubts="the tests fail"
    fi
    if [ -n "$doubts" ]; then
        tool log system "Warning: the finished phases do not hold: $doubts"
        echo '<set name="caution">The earlier phases did not pass a check just now: files of theirs are missing, or the tests fail. Put that right first.</set>'
    fi
fi
echo "<goto>PHASE</goto>"
