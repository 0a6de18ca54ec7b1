"""Stands in for Claude Code in `scripts/sweep`: it follows the scripted model's rules and keeps its log.

It starts hundreds of times in a trial, so it imports little.
"""

from __future__ import annotations

import json
import os
import re

from stream import Turn, flag, next_turn

ROOT = os.environ["SWEEP_ROOT"]


def load(name: str) -> str:
    with open(f"{ROOT}/{name}") as file:
        return file.read()


def append(name: str, entry: object) -> None:
    with open(f"{ROOT}/{name}", "a") as file:
        file.write(json.dumps(entry) + "\n")


def act(turn: Turn) -> str:
    rules = json.loads(load("rules.json"))
    *calls, last = next(rule["steps"] for rule in rules if re.search(rule["when"], turn.prompt))
    for call in calls:
        turn.use(call["tool"], call["input"])
        os.system(f"exec </dev/null >/dev/null; {call['input']['command']}")
    return str(last["text"])


def main() -> None:
    anchor = flag("--resume-session-at")
    prompts = json.loads(load(f"anchors/{anchor}")) if anchor else []
    while turn := next_turn():
        prompts.append(turn.prompt)
        append("model.jsonl", {"prompts": prompts, "tool_results": []})
        text = act(turn)
        append(f"anchors/{turn.anchor}", prompts)
        turn.end(text)


if __name__ == "__main__":
    main()
