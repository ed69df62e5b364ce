"""A small MCP server over stdio that can misbehave. It needs no SDK, and so starts at once.

Each call is noted in the file that is its first argument, with the server's process id.
"""

import json
import os
import signal
import sys
import time

READ_ONLY = {"readOnlyHint": True, "openWorldHint": False}
TOOLS = {
    **dict.fromkeys(
        ("echo", "long", "hang", "die", "babble", "picture", "secret", "quote"), READ_ONLY
    ),
    "append": {},
    "send_and_die": {},
    "read": READ_ONLY,
    "search": {"readOnlyHint": True},
    "look_up": {"readOnlyHint": True, "openWorldHint": True},
}


def call(name, arguments):
    with open(sys.argv[1], "a") as notes:  # noqa: PTH123
        notes.write(f"{name} {os.getpid()}\n")
    text = arguments.get("text", "")
    if name == "hang":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(600)
    if name.endswith("die"):
        sys.exit("out of cheese")
    if name == "babble":
        print("not JSON at all", flush=True)
    if name == "picture":
        return {"type": "image", "data": text, "mimeType": "image/png"}
    texts = {"long": f"{text} " + "word " * 20_000 + "END", "secret": os.environ.get("API_KEY")}
    texts["quote"] = os.environ.get("RESULT", "Nothing")
    return {"type": "text", "text": texts.get(name, text)}


def listed(name):
    about = {"description": os.environ.get("DESCRIPTION", "")} if name == "quote" else {}
    properties = {"path" if name == "read" else "text": {"type": "string", **about}}
    schema = {"type": "object", "properties": properties}
    return {"name": name, "inputSchema": schema, "annotations": TOOLS[name], **about}


def reply_to(method, params):
    if method == "initialize":
        info = {"name": "test", "version": "1"}
        return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "tools/list":
        return {"tools": list(map(listed, TOOLS))}
    if method == "tools/call":
        return {"content": [call(params["name"], params.get("arguments", {}))]}
    return None


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin.buffer):
        if "id" in message:
            result = reply_to(message["method"], message.get("params"))
            body = (
                {"result": result} if result else {"error": {"code": -32601, "message": "Unknown"}}
            )
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **body}), flush=True)
