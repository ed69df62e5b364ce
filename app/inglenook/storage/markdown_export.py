"""A chat's current branch as Markdown."""

import re
from collections.abc import Sequence

from inglenook.storage.records import Chat, StoredMessage

_ENDINGS = {
    None: "still being written",
    "length": "cut off at the length limit",
    "cancelled": "stopped",
    "error": "ended by an error",
    "interrupted": "interrupted",
}


def chat_as_markdown(chat: Chat, messages: Sequence[StoredMessage]) -> str:
    sections = [f"# {_escape(chat.title)}"]
    if system := chat.settings.get("system"):
        sections += ["## System", _closed(system)]
    for message in messages:
        model = message.details.model_name
        sections.append(f"## {message.role.title()}" + (f" ({_escape(model)})" if model else ""))
        sections.append(_closed(message.text))
        if message.role == "assistant" and message.ending != "stop":
            sections.append(f"*({_ENDINGS[message.ending]})*")
    return "\n\n".join(filter(None, sections)) + "\n"


def _escape(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>]", r"\\\g<0>", text)


def _closed(text: str) -> str:
    """Close a code fence that was left open, which would swallow the rest of the chat."""
    fence = ""
    for marks, rest in re.findall(r"^ {0,3}(`{3,}(?!.*`)|~{3,})(.*)", text, re.MULTILINE):
        if not fence:
            fence = marks
        elif marks.startswith(fence) and not rest.strip():
            fence = ""
    return f"{text}\n{fence}" if fence else text
