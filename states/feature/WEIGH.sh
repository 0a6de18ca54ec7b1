#!/usr/bin/env bash
# A major issue from either reviewer sends both reviews to BUILDER, up to the limit.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

if [ -n "${major:-}" ] && [ "${phase:?}" != all ]; then
    if [ "${iteration:?}" -lt "${max_build_reviews:?}" ]; then
        tool prompt buildReviewIncorporation --set "phaseNumber=$phase" \
            --file "reviewContent=$RUNNER_TASK_FOLDER/reviews.md"
        echo '<set name="retry">FIX</set><goto>FIX</goto>'
        exit
    fi
    tool log system "Warning: major issues remain in ${piece:?} at the limit of $max_build_reviews reviews"
fi
echo "<goto>PIECE_DONE</goto>"
