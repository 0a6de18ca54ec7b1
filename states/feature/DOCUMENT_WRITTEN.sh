#!/usr/bin/env bash
# Sends the document to its review, if there is a document.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

case ${kind:?} in
    spec) document=${spec:?} writer=WRITE_SPEC ;;
    plan) document=${plan:?} writer=WRITE_PLAN ;;
esac
if ! grep -qs '[^[:space:]]' "$document"; then
    echo "<set name=\"retry\">$writer</set>"
    echo "<goto input=\"ARCHITECT left $document missing or empty\">FAILED</goto>"
    exit
fi
tool prompt "${kind}ReviewSystem"
echo "<set name=\"document\">$document</set><set name=\"iteration\">$((${iteration:?} + 1))</set>"
case $kind in
    spec) echo "<goto>REVIEW_SPEC</goto>" ;;
    plan) echo "<goto>REVIEW_PLAN</goto>" ;;
esac
