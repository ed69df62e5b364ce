"""Open WebUI's chat export."""

import html
import re

from inglenook.storage.importers.shapes import (
    IncomingChat,
    Json,
    Node,
    chat_id,
    made_by,
    spoken_role,
    system_prompt,
    text_of,
    time_of,
)

_OPENING = re.compile(r'<details\s+type="(reasoning|tool_calls|code_interpreter)"[^>]*>')


def read(record: Json) -> IncomingChat:
    chat = record.get("chat") or record
    history = chat.get("history") or {}
    if tree := history.get("messages"):
        nodes = [_node(key, message, message.get("parentId")) for key, message in tree.items()]
    else:
        flat = chat.get("messages") or ()
        nodes = [_node(str(n), message, str(n - 1)) for n, message in enumerate(flat)]
    first = [(node.key, node.text) for node in nodes[:1]]
    return IncomingChat(
        chat_id("open-webui", record.get("id") or first),
        text_of(record.get("title") or chat.get("title")),
        time_of(record.get("created_at") or chat.get("timestamp")),
        time_of(record.get("updated_at")),
        nodes,
        history.get("currentId"),
        system_prompt((chat.get("params") or {}).get("system") or chat.get("system")),
        pinned=record.get("pinned") is True,
    )


def _node(key: str, message: Json, parent: str | None) -> Node:
    text, reasoning = text_of(message.get("content")), ""
    if spoken_role(message["role"], "any") == "assistant":
        text, reasoning = _without_details(text)
        text = text or _output(message, "message")
        reasoning = reasoning or _output(message, "reasoning")
    return Node(
        key,
        parent,
        spoken_role(message["role"], text, reasoning),
        text,
        reasoning,
        time_of(message.get("timestamp")),
        details=made_by(message.get("modelName") or message.get("model")),
    )


def _without_details(content: str) -> tuple[str, str]:
    """Reasoning and tool calls sit in the text as <details> blocks."""
    text, *blocks = _OPENING.split(content)
    thoughts = []
    for kind, rest in zip(blocks[::2], blocks[1::2], strict=True):
        inside, _, after = rest.partition("</details>")
        text += after.lstrip("\n")
        if kind == "reasoning":
            quoted = html.unescape(inside.rpartition("</summary>")[2].strip())
            thoughts.append(re.sub(r"(?m)^> ?", "", quoted))
    if text.lstrip().startswith("<think>"):
        thought, _, text = (part.strip() for part in text.partition("</think>"))
        thoughts.append(thought.removeprefix("<think>").strip())
    return text, "\n\n".join(thoughts)


def _output(message: Json, kind: str) -> str:
    items = (item for item in message.get("output") or () if item.get("type") == kind)
    return "".join(
        text_of(part.get("text")) for item in items for part in item.get("content") or ()
    )
