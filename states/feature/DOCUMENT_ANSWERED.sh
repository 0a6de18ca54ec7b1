#!/usr/bin/env bash
# An answer without words approves the document; one with words is feedback.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

tool words >"$RUNNER_TASK_FOLDER/feedback.md"
if [ ! -s "$RUNNER_TASK_FOLDER/feedback.md" ]; then
    case ${status:?} in
        draft) echo "<goto>APPROVE_SPEC</goto>" ;;
        *) echo "<goto>APPROVE_PLAN</goto>" ;;
    esac
    exit
fi
case ${status:?} in
    draft) kind=spec document=${spec:?} ;;
    *) kind=plan document=${plan:?} ;;
esac
tool log user "Feedback on the $kind" --detail "$RUNNER_TASK_FOLDER/feedback.md"
echo "<set name=\"kind\">$kind</set><set name=\"document\">$document</set>"
echo '<set name="iteration">0</set><set name="retry">APPLY_FEEDBACK</set><goto>APPLY_FEEDBACK</goto>'
