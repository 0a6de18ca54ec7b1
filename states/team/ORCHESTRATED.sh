#!/usr/bin/env bash
# Adds the proposed tasks and reports. The plan has the last word on whether all is done.
set -euo pipefail
tool() { "$RUNNER_BIN" team tool "$@"; }

report=$RUNNER_TASK_FOLDER/report
tool answer-requests
verdict=$(tool verdict READY_FOR_REVIEW NEEDS_MORE_WORK BLOCKED)
added=$(tool add-tasks 2>&1) || added="none, since they would break the plan: $added"
faults=$(tool shortfalls) || faults=${faults:-"- the checks could not be run"}
if [ "$verdict" = none ] || { [ "$verdict" = READY_FOR_REVIEW ] && [ -n "$faults$added" ]; }; then
    verdict=NEEDS_MORE_WORK
fi
{
    printf '%s\n\n' "$(cat "$RUNNER_OUTPUT_FILE")"
    tool counts
    printf 'Faults:\n%s\nAdded tasks: %s\n' "${faults:-- none}" "${added:-none}"
    case $verdict in
        READY_FOR_REVIEW) echo "Next step: runner team validate ${feature:?}" ;;
        NEEDS_MORE_WORK) echo "Next step: runner team execute ${feature:?}" ;;
        BLOCKED) echo "Next step: a person has to act, as the report says" ;;
    esac
    if [ -n "${cleanup:-}" ] && [ "$verdict" = READY_FOR_REVIEW ]; then
        tool clean-up
        echo "Cleaned up: see ${folder:?}/completion.md"
    elif [ -n "${cleanup:-}" ]; then
        echo "Nothing was cleaned up, since the feature is not ready"
    fi
    echo "$verdict"
} >"$report"
tool result "$report"
