#!/usr/bin/env python3
"""An ACP agent with the faults that a real one cannot be made to have.

It loads no session, reports no cost and offers no model. A word in the prompt picks a
fault. Each prompt is added to prompts.txt. With the argument `logged-out` it opens no session.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any


def send(**message: Any) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(tag: str, **fields: Any) -> None:
    params = {"sessionId": "only", "update": {"sessionUpdate": tag, **fields}}
    send(method="session/update", params=params)


def answer(request: int, prompt: str) -> None:
    with Path("prompts.txt").open("a") as prompts:
        prompts.write(prompt + "\n")
    if "Stall" in prompt:
        return
    if "Crash" in prompt:
        sys.exit("out of memory")
    if "Edit" in prompt:
        file = [{"path": str(Path("a.txt").resolve())}]
        update("tool_call", toolCallId="1", kind="edit", status="completed", locations=file)
    print("a line of log", flush=True)
    send(id="read", method="fs/read_text_file", params={"sessionId": "only", "path": "a.txt"})
    refusal = json.loads(sys.stdin.readline())["error"]["code"]
    for text in ("<res", f"ult>{refusal}</result>"):
        update("agent_message_chunk", content={"type": "text", "text": text})
    send(id=request, result={"stopReason": "end_turn"})


def main() -> None:
    for line in sys.stdin:
        message = json.loads(line)
        method, request = message.get("method"), message.get("id")
        if method == "initialize":
            send(id=request, result={"protocolVersion": 1})
        elif method == "session/new" and "logged-out" in sys.argv:
            send(id=request, error={"code": -32000, "message": "Who are you?"})
        elif method == "session/new":
            send(id=request, result={"sessionId": "only"})
        elif method == "session/prompt":
            answer(request, message["params"]["prompt"][0]["text"])


if __name__ == "__main__":
    main()
