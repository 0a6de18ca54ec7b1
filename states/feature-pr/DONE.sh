#!/usr/bin/env bash
# Ends a loop that has nothing left to do.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

news="Pull request approved"
if [ "$RUNNER_INPUT" != approved ]; then
    news="Pull request not approved yet, with nothing to fix"
fi
tool log system "$news"
tool pr end "$RUNNER_INPUT" >/dev/null
echo "<result>$news: ${url:?}</result>"
