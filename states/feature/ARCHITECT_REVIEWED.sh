#!/usr/bin/env bash
# Files the review. A message without a readable verdict is a failed review, never a pass.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

review=$RUNNER_TASK_FOLDER/architect.md
verdict=$(tool verdict "$RUNNER_OUTPUT_FILE" "$review")
tool log-review claude "Architect review (iteration ${iteration:?})" "$verdict" "$review"
tool file-review "${piece:?}, iteration $iteration: ARCHITECT" "$review" --also "$RUNNER_TASK_FOLDER/reviews.md"
if [ "$verdict" = revise ]; then
    echo '<set name="major">yes</set>'
fi
echo "<goto>WEIGH</goto>"
