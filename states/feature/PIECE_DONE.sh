#!/usr/bin/env bash
# The history is what says which phases are finished, so these lines keep their first words.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

if [ "${phase:?}" = all ]; then
    tool log system "Code review of the whole feature finished" --status code-review
    echo "<goto>NEXT</goto>"
else
    tool log claude "${piece:?} finished"
    echo "<goto>PHASE</goto>"
fi
