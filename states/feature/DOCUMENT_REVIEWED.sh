#!/usr/bin/env bash
# Has the document revised, or ends the loop. No revision follows the last review.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

case ${kind:?} in
    spec) name=Spec status=draft ;;
    plan) name=Plan status=plan-created ;;
esac
tool log-review openai "$name review (iteration ${iteration:?})" "$RUNNER_VERDICT" "$RUNNER_INPUT_FILE"

if [ "$RUNNER_VERDICT" = revise ]; then
    if [ "$iteration" -lt "${max_reviews:?}" ]; then
        cp "$RUNNER_INPUT_FILE" "$RUNNER_TASK_FOLDER/review.md"
        tool prompt reviewIncorporation --set "artifactType=$kind" --file "reviewContent=$RUNNER_INPUT_FILE"
        echo '<set name="retry">REVISE_DOCUMENT</set><goto>REVISE_DOCUMENT</goto>'
        exit
    fi
    tool log system "Warning: major issues remain in the $kind at the limit of $max_reviews reviews"
fi
if [ "$kind" = plan ]; then
    tool check-plan
fi
tool log claude "$name generated" --status "$status"
echo "<goto>NEXT</goto>"
