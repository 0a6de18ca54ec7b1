#!/usr/bin/env bash
# Takes the feature up at whatever status its file has.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

export feature_id=$RUNNER_INPUT
# sets: feature_id request spec spec_review plan plan_review code_review
# sets: max_reviews max_build_reviews call_limit review_model review_mode
tool settings
echo '<set name="caution"></set>'
if [ "$(tool status)" != requested ]; then
    tool log system "New run: ARCHITECT and BUILDER start in new sessions, briefed from the files"
fi
echo "<goto>NEXT</goto>"
