#!/usr/bin/env bash
# Takes what BUILDER changed into the feature's files, and counts the round.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

outcome=$(tool pr fixed "${RUNNER_SNAPSHOT_fix:?the working tree could not be recorded}" --round "${round:?}")
if [ "$outcome" = changed ]; then
    tool log claude "Review comments addressed (round $round)"
    echo '<goto input="address review comments">PUBLISH</goto>'
else
    echo '<goto input="BUILDER changed nothing for the comments; runner log says why">FAILED</goto>'
fi
