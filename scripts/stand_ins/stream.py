"""As much of Claude Code's stream as a stand-in for it needs."""

from __future__ import annotations

import json
import os
import sys


def flag(name: str) -> str | None:
    words = [part for word in sys.argv for part in word.split("=", 1)]
    return words[words.index(name) + 1] if name in words else None


def send(**event: object) -> None:
    print(json.dumps(event | {"session_id": flag("--session-id")}), flush=True)


class Turn:
    def __init__(self, uuid: str, prompt: str) -> None:
        self.uuid, self.prompt, self.anchor = uuid, prompt, os.urandom(16).hex()
        send(type="system", subtype="init", model="scripted")

    def use(self, tool: str, arguments: object) -> None:
        use = {"type": "tool_use", "id": "move", "name": tool, "input": arguments}
        send(type="assistant", message={"content": [use]})

    def end(self, text: str) -> None:
        reply = {"content": [{"type": "text", "text": text}]}
        send(type="assistant", uuid=self.anchor, message=reply)
        send(
            type="result",
            subtype="success",
            is_error=False,
            result=text,
            num_turns=1,
            model_usage_since_last_result={"scripted": {"costUSD": 0}},
            user_message_uuid=self.uuid,
        )


def next_turn() -> Turn | None:
    """Agrees to every request until a prompt comes, or the input ends."""
    for line in sys.stdin:
        message = json.loads(line)
        if message["type"] == "control_request":
            response = {"subtype": "success", "request_id": message["request_id"]}
            send(type="control_response", response=response)
        elif message["type"] == "user":
            return Turn(message["uuid"], message["message"]["content"])
    return None
