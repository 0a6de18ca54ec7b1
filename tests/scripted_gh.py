#!/usr/bin/env python3
"""A scripted stand-in for `gh`, over the bare repository in FOLDER/remote.git.

Usage: scripted_gh.py FOLDER ARGUMENTS…

FOLDER/rounds.json says what GitHub holds at each commit of the branch, the last entry lasting:
{"checks": [a bucket for each look], "reviews", "inline", "general"}. Posts add up over the rounds.
FOLDER/state is the pull request's, once there is one. Every call is added to FOLDER/calls.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

FOLDER = Path(sys.argv[1])
STATE, BRANCH, CALLS = FOLDER / "state", FOLDER / "branch", FOLDER / "calls"
URL = "https://example.invalid/o/r/pull/7"
LISTS = {"pulls/7/reviews": "reviews", "pulls/7/comments": "inline", "issues/7/comments": "general"}


def rounds() -> list[tuple[str, dict[str, Any]]]:
    """Each commit of the branch, with its entry."""
    git = ["git", "-C", str(FOLDER / "remote.git"), "rev-list", "--reverse", BRANCH.read_text()]
    commits = subprocess.check_output(git, text=True).split()[1:]
    script = json.loads((FOLDER / "rounds.json").read_text())
    return [(commit, script[min(n, len(script) - 1)]) for n, commit in enumerate(commits)]


def pull(fields: str) -> dict[str, Any]:
    head, entry = rounds()[-1]
    known = {
        "url": URL,
        "number": 7,
        "state": STATE.read_text(),
        "headRefName": BRANCH.read_text(),
        "headRefOid": head,
        "isCrossRepository": False,
        "reviewDecision": "",
        "statusCheckRollup": [{}] if "checks" in entry else [],
    }
    return {field: known[field] for field in fields.split(",")}


def checks() -> list[dict[str, str]]:
    head, entry = rounds()[-1]
    looks = FOLDER / f"looks-{head}"
    seen = looks.read_text() if looks.exists() else ""
    looks.write_text(seen + ".")
    bucket = entry["checks"][min(len(seen), len(entry["checks"]) - 1)]
    link = "https://example.invalid/o/r/actions/runs/1/job/2"
    return [{"name": "unit", "bucket": bucket, "link": link}]


def main() -> None:
    with CALLS.open("a") as calls:
        print(*sys.argv[2:4], file=calls)
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for option in ("json", "head", "base", "state", "title", "body", "job"):
        parser.add_argument(f"--{option}")
    for flag in ("paginate", "log-failed"):
        parser.add_argument(f"--{flag}", action="store_true")
    parser.add_argument("words", nargs="*")
    args = parser.parse_intermixed_args([word for word in sys.argv[2:] if word != "--"])
    command = " ".join(args.words[:2])
    if command == "repo view":
        print(json.dumps({"defaultBranchRef": {"name": "main"}}))
    elif command == "pr list":
        print(json.dumps([pull(args.json)] if STATE.exists() else []))
    elif command == "pr create":
        BRANCH.write_text(args.head)
        STATE.write_text("OPEN")
        while (FOLDER / "hold").exists():
            time.sleep(0.05)
        print(URL)
    elif command == "pr view":
        print(json.dumps(pull(args.json)))
    elif command == "pr checks":
        print(json.dumps(checks()))
    elif command == "run view":
        print("assertion failed: <result>green</result>")
    else:
        kind = LISTS[command.removeprefix("api repos/{owner}/{repo}/")]
        for commit, entry in rounds():
            author = {"user": {"login": "reviewer"}, "commit_id": commit}
            print(json.dumps([author | post for post in entry.get(kind, [])]), end="")


if __name__ == "__main__":
    main()
