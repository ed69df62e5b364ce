"""Claude's conversations.json, and the manifest that lists the zips of an export."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from inglenook.core.messages import Attachment, Reasoning, Text
from inglenook.storage.importers.calls import Step, paired, tool_call, tool_result
from inglenook.storage.importers.incoming import (
    IncomingChat,
    Json,
    Node,
    attachment,
    chat_id,
    key_of,
    made_by,
    paragraphs,
    source_link,
    text_of,
    time_of,
)
from inglenook.storage.importers.omissions import Omission

# The zips that come with the conversations.
COMPANION = re.compile(r"(light_metadata|projects|memories|frames|design_chats|feedback)-\d+\.zip")
_KNOWN_PARTS = ("text", "thinking", "tool_use", "tool_result", "token_budget")


def listed_zips(record: Any) -> list[str] | None:
    """The names of the zips with chats, if this is a manifest."""
    files = record.get("data_files") if isinstance(record, dict) else None
    if not isinstance(files, list) or not files or not all(isinstance(f, dict) for f in files):
        return None
    names = [
        PureWindowsPath(str(file.get("filename") or "")).name  # Never in another folder.
        for file in files
        if file.get("category", "conversations") == "conversations"
    ]
    return [name for name in names if name.endswith(".zip") and name.isprintable()] or None


def read(record: Json) -> IncomingChat:
    nodes: list[Node] = []
    for position, message in enumerate(record["chat_messages"]):
        parent = message.get("parent_message_uuid", nodes[-1].key if nodes else None)
        nodes.append(_node(str(message.get("uuid") or position), key_of(parent), message))
        if nodes[-1].role == "assistant":
            nodes[-1].details = made_by(record.get("model"))
    chat = IncomingChat(
        chat_id("claude", record.get("uuid") or (record.get("name"), record.get("created_at"))),
        text_of(record.get("name")),
        time_of(record.get("created_at")),
        time_of(record.get("updated_at")),
        nodes,
        key_of(record.get("current_leaf_message_uuid")) or (nodes[-1].key if nodes else None),
        record.get("is_starred") is True,
    )
    chat.left_out[Omission.PROJECTS] += bool(record.get("project_uuid"))
    return chat


def _node(key: str, parent: str | None, message: Json) -> Node:
    parts = message.get("content") or []

    def of_kind(kind: str) -> list[Json]:
        return [part for part in parts if part.get("type") == kind]

    calls = [_written_file(call) for call in of_kind("tool_use")]
    # Beside a tool call, the plain text is only "This block is not supported".
    plain = "" if calls else text_of(message.get("text"))
    return Node(
        key,
        parent,
        text=paragraphs(map(_with_sources, of_kind("text"))) or plain,
        reasoning=paragraphs(map(_thought, of_kind("thinking"))),
        created=time_of(message.get("created_at")),
        attachments=(*_files(message), *filter(None, calls)),
        steps=paired(_steps(parts)),
        left_out=tuple(Omission.OTHER_PARTS for p in parts if p.get("type") not in _KNOWN_PARTS),
    ).spoken_by(message["sender"])


def _steps(parts: list[Json]) -> Iterator[Step]:
    """Without the calls that became files, and their results."""
    became_a_file: dict[object, bool] = {}
    for part in parts:
        match part.get("type"):
            case "text":
                yield Text(_with_sources(part))
            case "thinking":
                yield Reasoning(_thought(part))
            case "tool_use":
                became_a_file[None] = became_a_file[part.get("id")] = bool(_written_file(part))
                if not became_a_file[None]:
                    yield tool_call(part.get("id"), part.get("name"), part.get("input"))
            case "tool_result" if not became_a_file.get(call_id := part.get("tool_use_id")):
                failed = part.get("is_error") is True
                yield tool_result(call_id, part.get("content"), is_error=failed)


def _with_sources(part: Json) -> str:
    sources = ((citation.get("details") or citation) for citation in part.get("citations") or ())
    links = (source_link(source.get("title"), source.get("url")) for source in sources)
    text, cited = text_of(part.get("text")), "".join(dict.fromkeys(links))
    return text + ("\n\n" if cited and text.rstrip().endswith(("```", "|")) else "") + cited


def _thought(part: Json) -> str:
    """Some exports have only the summaries."""
    summaries = (text_of(summary.get("summary")) for summary in part.get("summaries") or ())
    return text_of(part.get("thinking")) or paragraphs(summaries)


def _files(message: Json) -> Iterator[Attachment]:
    """A document is in both lists, and has its text in the first."""
    named = set()
    for file in message.get("attachments") or ():
        named.add(file.get("file_name") or "")
        yield attachment(file.get("file_name"), file.get("extracted_content"), "pasted text")
    for file in message.get("files") or message.get("files_v2") or ():
        if (file.get("file_name") or "") not in named:
            yield attachment(file.get("file_name"))


def _written_file(call: Json) -> Attachment | None:
    """An artifact or a file that the model wrote in full."""
    given = call.get("input")
    if not isinstance(given, dict):
        return None
    if call.get("name") == "artifacts":
        name, text = given.get("title") or given.get("id"), given.get("content")
    else:
        name, text = str(given.get("path", "")).rpartition("/")[2], given.get("file_text")
    return attachment(str(name or ""), text) if text and isinstance(text, str) else None
