#!/usr/bin/env bash
# Files the review, and asks ARCHITECT for a second one.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

review=$RUNNER_TASK_FOLDER/openai.md
tool log-review openai "Code review (iteration ${iteration:?})" "$RUNNER_VERDICT" "$RUNNER_INPUT_FILE"
tool file-review "${piece:?}, iteration $iteration: OpenAI" "$review" --also "$RUNNER_TASK_FOLDER/reviews.md"
if [ "$RUNNER_VERDICT" = revise ]; then
    echo '<set name="major">yes</set>'
fi
case ${review_mode:?} in
    openai-only) echo "<goto>WEIGH</goto>" ;;
    *) echo "<goto>ARCHITECT_REVIEW</goto>" ;;
esac
