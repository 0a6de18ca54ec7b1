#!/usr/bin/env bash
# Records the go-ahead. Words at that gate may well be a "no", so they ask again.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

words=$(tool words)
if [ -n "$words" ]; then
    echo "<print>That was not taken as a go-ahead: leave the text as it is to give one.</print>"
    echo "<goto>NEXT</goto>"
    exit
fi
tool begin ready
tool log user "Marked ready for build" --status ready-for-build
echo "<goto>NEXT</goto>"
