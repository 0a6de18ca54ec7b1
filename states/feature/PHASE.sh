#!/usr/bin/env bash
# Picks the next piece of work. Its reviews see what has changed since this moment.
# ---
# snapshot: phase
# ---
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

phase=$(tool next-phase)
if [ "$phase" = none ]; then
    tool log system "Build finished" --status code-review
    echo "<goto>NEXT</goto>"
    exit
fi
tool prompt buildPhaseSystem
system=BUILDER.txt
if [ -f "$RUNNER_TASK_FOLDER/buildPhaseSystem" ]; then
    system=$RUNNER_TASK_FOLDER/buildPhaseSystem
fi
echo "<set name=\"system\">$system</set><set name=\"phase\">$phase</set><set name=\"iteration\">0</set>"

if [ "$phase" = rework ]; then
    tool rejection >"$RUNNER_TASK_FOLDER/rejection.md"
    tool log system "Rework started"
    echo '<set name="piece">Rework</set><set name="retry">REWORK</set><goto>REWORK</goto>'
else
    title=$(tool phase-title "$phase")
    tool log system "Phase $phase started: $title"
    tool prompt buildPhaseUser --set "featureId=${feature_id:?}" --set "planPath=${plan:?}" \
        --set "phaseNumber=$phase" --set "phaseDescription=$title"
    echo "<set name=\"piece\">Phase $phase</set><set name=\"retry\">BUILD_PHASE</set><goto>BUILD_PHASE</goto>"
fi
