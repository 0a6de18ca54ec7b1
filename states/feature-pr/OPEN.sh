#!/usr/bin/env bash
# Opens the pull request, unless the branch has one.
set -euo pipefail
tool() { "$RUNNER_BIN" feature tool "$@"; }

url=$(tool pr open)
tool log system "Pull request: $url"
echo "<set name=\"url\">$url</set><goto>CHECKS</goto>"
