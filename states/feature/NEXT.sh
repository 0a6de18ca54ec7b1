#!/usr/bin/env bash
# Goes to the gate of the present status. Unless one verb was asked for, only decisions stop the run.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

status=$(tool status)
echo "<set name=\"status\">$status</set><set name=\"verb\"></set>"
case $status:${pace:-run} in
    requested:run) echo "<goto>SPEC</goto>" ;;
    requested:*) echo "<goto>AT_REQUESTED</goto>" ;;
    draft:*) echo "<goto>AT_DRAFT</goto>" ;;
    spec-reviewed:run) echo "<goto>PLAN</goto>" ;;
    spec-reviewed:*) echo "<goto>AT_SPEC_REVIEWED</goto>" ;;
    plan-created:*) echo "<goto>AT_PLAN_CREATED</goto>" ;;
    plan-reviewed:*) echo "<goto>AT_PLAN_REVIEWED</goto>" ;;
    ready-for-build:run | building:run) echo "<goto>BUILD</goto>" ;;
    ready-for-build:*) echo "<goto>AT_READY_FOR_BUILD</goto>" ;;
    building:*) echo "<goto>AT_BUILDING</goto>" ;;
    code-review:run) echo "<goto>TEST</goto>" ;;
    code-review:*) echo "<goto>AT_CODE_REVIEW</goto>" ;;
    testing:*)
        tests=$(tool tests)
        echo "<set name=\"tests\">$tests</set><goto>AT_TESTING</goto>"
        ;;
    implemented:*) echo "<result>implemented</result>" ;;
esac
