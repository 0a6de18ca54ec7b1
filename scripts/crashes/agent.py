"""A light stand-in for Claude Code, which follows the scripted model's rules and keeps its log.

It starts hundreds of times in a trial, so it imports little.
"""

from __future__ import annotations

import json
import os
import re
import sys

ROOT = os.environ["SWEEP_ROOT"]


def send(**event: object) -> None:
    print(json.dumps(event), flush=True)


def flag(name: str) -> str | None:
    words = [part for word in sys.argv for part in word.split("=", 1)]
    return words[words.index(name) + 1] if name in words else None


def load(name: str) -> str:
    with open(f"{ROOT}/{name}") as file:
        return file.read()


def append(name: str, entry: object) -> None:
    with open(f"{ROOT}/{name}", "a") as file:
        file.write(json.dumps(entry) + "\n")


def act(prompt: str) -> str:
    rules = json.loads(load("rules.json"))
    *calls, last = next(rule["steps"] for rule in rules if re.search(rule["when"], prompt))
    for call in calls:
        use = {"type": "tool_use", "id": "move", "name": call["tool"], "input": call["input"]}
        send(type="assistant", session_id=flag("--session-id"), message={"content": [use]})
        os.system(f"exec </dev/null >/dev/null; {call['input']['command']}")
    return str(last["text"])


def main() -> None:
    session, anchor = flag("--session-id"), flag("--resume-session-at")
    prompts = json.loads(load(f"anchors/{anchor}")) if anchor else []
    for line in sys.stdin:
        message = json.loads(line)
        if message["type"] == "control_request":
            response = {"subtype": "success", "request_id": message["request_id"]}
            send(type="control_response", response=response)
        elif message["type"] == "user":
            send(type="system", subtype="init", session_id=session, model="scripted")
            prompts.append(message["message"]["content"])
            append("model.jsonl", {"prompts": prompts, "tool_results": []})
            text, anchor = act(prompts[-1]), os.urandom(16).hex()
            append(f"anchors/{anchor}", prompts)
            reply = {"content": [{"type": "text", "text": text}]}
            send(type="assistant", session_id=session, uuid=anchor, message=reply)
            send(
                type="result",
                subtype="success",
                is_error=False,
                result=text,
                num_turns=1,
                model_usage_since_last_result={"scripted": {"costUSD": 0}},
                session_id=session,
                user_message_uuid=message["uuid"],
            )


if __name__ == "__main__":
    main()
