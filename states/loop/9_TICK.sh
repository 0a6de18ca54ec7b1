#!/usr/bin/env bash
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib/tasks.sh"

rm -f -- "$RUNNER_GATE_FILE"
if [[ $RUNNER_INPUT != passed ]]; then
  echo '<result ok="false">STOPPED</result>'
  exit
fi

# The list may have been edited meanwhile, so the task is found by its words. If fewer open tasks
# have them than before, it is ticked already: by hand, or by this script before a crash.
offset=$(open_tasks | LC_ALL=C awk '
  { offset = $1; sub(/^[0-9]+\t/, "") }
  NR == 1 { task = $0 }
  $0 != task { next }
  NR == FNR { before++; next }
  !now++ { first = offset }
  END { if (now >= before) print first }
' "$RUNNER_TASK_FOLDER/open" -)
if [[ -n $offset ]]; then
  # One byte in place: no crash can cost the list a word.
  printf x | dd of="$(list_path)" bs=1 seek="$offset" conv=notrunc
fi
echo "<goto>2_NEXT</goto>"
