#!/usr/bin/env bash
# A to-do list, kept one task a line in $TODO_FILE.
set -euo pipefail

file=${TODO_FILE:-todo.txt}
case ${1:-} in
    add) echo "${*:2}" >>"$file" ;;
    list) [ ! -f "$file" ] || awk '{ print NR ". " $0 }' "$file" ;;
    *)
        echo "usage: todo.sh add TEXT | list" >&2
        exit 2
        ;;
esac
