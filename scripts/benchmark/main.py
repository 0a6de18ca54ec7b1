"""The command line of scripts/bench."""

from __future__ import annotations

import argparse
import json
import os
import platform
import subprocess
from pathlib import Path

from . import gates, growth, serve, team, turns, workers
from .harness import REPO, Case, scratch_bench

DESCRIPTION = "Measures a release build against its targets, with Claude Code on a scripted model."
CASES: dict[str, Case] = {
    "goto": turns.goto,
    "save": gates.save,
    "waiting": gates.waiting,
    "fork": workers.fork,
    "wake": team.wake,
    "script": growth.script,
    "long": growth.long,
    "many": growth.many,
    "loud": growth.loud,
    "start": growth.start,
    "serve": serve.serve,
}


def build_release() -> str:
    build = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics"]
    messages = map(json.loads, subprocess.check_output(build, cwd=REPO).splitlines())
    return next(str(message["executable"]) for message in messages if message.get("executable"))


def main() -> int:
    parser = argparse.ArgumentParser(description=DESCRIPTION)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; default: all")
    parser.add_argument("--runner", type=Path, help="measure this binary instead of building one")
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")

    (REPO / "target").mkdir(exist_ok=True)
    runner = str(args.runner.resolve()) if args.runner else build_release()
    claude = subprocess.check_output([REPO / "scripts/claude-path"], text=True).strip()
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, load {os.getloadavg()[0]:.1f}")
    missed = False
    for name in args.cases or CASES:
        print(f"\n{name}: {CASES[name].__doc__}", flush=True)
        with scratch_bench(runner, claude) as bench:
            for figure in CASES[name](bench):
                print(figure, flush=True)
                missed |= figure.missed
    return int(missed)
