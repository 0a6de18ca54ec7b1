#!/usr/bin/env bash
# Takes what BUILDER changed into the feature's files.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

outcome=$(tool pr fixed "${RUNNER_SNAPSHOT_fix:?the working tree could not be recorded}")
if [ "$outcome" = changed ]; then
    tool log claude "Fix ${attempt:?} for the checks"
    echo '<goto input="fix the checks">PUBLISH</goto>'
else
    echo '<goto input="the checks fail, and BUILDER changed nothing; runner log says why">FAILED</goto>'
fi
