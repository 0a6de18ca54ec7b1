#!/usr/bin/env bash
# Works out what there is to review, and hands it to the first reviewer.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

rm -f "$RUNNER_TASK_FOLDER/reviews.md"
diff=$RUNNER_TASK_FOLDER/changes.diff
built=true
if [ "${phase:?}" = all ]; then
    built=false
fi
tool diff "${since:?}" "$diff" "${piece:?}" --built "$built"
if [ ! -s "$diff" ]; then
    tool log system "$piece: no changes, so the review is skipped"
    echo "<goto>PIECE_DONE</goto>"
    exit
fi
tool prompt codeReviewSystem
tool prompt codeReviewUser --set "phaseNumber=${phase:?}" --file "specContent=${spec:?}" \
    --file "planContent=${plan:?}" --file "gitDiff=$diff" --file "intentSummary=$RUNNER_TASK_FOLDER/intent.md"
tool prompt architectCodeReviewUser --set "planPath=$plan" --set "phaseNumber=$phase" --file "diffSummary=$diff"

echo "<set name=\"iteration\">$((${iteration:?} + 1))</set><set name=\"major\"></set>"
echo '<set name="retry">ARCHITECT_REVIEW</set>'
case ${review_mode:?} in
    architect-only) echo "<goto>ARCHITECT_REVIEW</goto>" ;;
    *) echo "<goto>REVIEW_CODE</goto>" ;;
esac
