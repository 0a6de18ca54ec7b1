#!/usr/bin/env bash
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib/tasks.sh"

refuse() {
  echo "<result ok=\"false\">$1: runner loop --input TASKS.md --var test='make test'</result>"
  exit
}

[[ -f ${RUNNER_INPUT:-} ]] || refuse "Give a task list that exists"
[[ -n ${test:-} ]] || refuse "Give the command that runs the tests"
[[ ${tries:-3} =~ ^[1-9][0-9]{0,3}$ ]] || refuse "Give tries as a number from 1, or leave it out"
cp -- "$RUNNER_INPUT_FILE" "$RUNNER_TASK_FOLDER/list"
[[ -n $(tasks) ]] || refuse "Write each task as a line that starts with '- [ ] '"

echo "<set name='list'>$(list_path | as_text)</set>"
echo "<set name='tries'>${tries:-3}</set>"
echo "<goto>2_NEXT</goto>"
