"""LM Studio's .conversation.json: a flat list of turns, each with its versions."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from inglenook.core.messages import Attachment, Reasoning, Text
from inglenook.storage.importers.calls import Step, paired, tool_call, tool_result
from inglenook.storage.importers.incoming import (
    IncomingChat,
    Json,
    Node,
    attachment,
    chat_id,
    made_by,
    paragraphs,
    system_prompt,
    text_of,
    time_of,
)
from inglenook.storage.importers.omissions import Omission
from inglenook.storage.importers.tree import variant_key

# Each with our name for it, and the value that it has when its box isn't ticked.
_SETTINGS: dict[str, tuple[str, Any]] = {
    "systemPrompt": ("system", ""),
    "temperature": ("temperature", 1),
    "topKSampling": ("top_k", 0),
    "topPSampling": ("top_p", 1),
    "minPSampling": ("min_p", 0),
    "repeatPenalty": ("repeat_penalty", 1),
    "maxPredictedTokens": ("max_tokens", None),
    "stopStrings": ("stop", ()),
    "seed": ("seed", None),
    "llama.presencePenalty": ("presence_penalty", 0),
    "llama.frequencyPenalty": ("frequency_penalty", 0),
    "llama.locallyTypicalSampling": ("typical_p", 1),
    "llama.xtcProbability": ("xtc_probability", 0),
    "llama.xtcThreshold": ("xtc_threshold", 0.1),
}
_KNOWN_PARTS = ("text", "file", "toolCallRequest", "toolCallResult")
_FULL_CONTENT = re.compile(r"^\*\* (.{1,300}) full content \*\*\n\n", re.MULTILINE)


def read(record: Json) -> IncomingChat:
    nodes: list[Node] = []
    shown = None
    for slot in record["messages"]:
        versions = [_node(version, shown) for version in slot["versions"]]
        firsts: dict[str, Node] = {}
        for version in versions:  # Two may differ only in their files.
            if firsts.setdefault(version.key, version) != version:
                version.key = variant_key(version, shown)
        nodes += versions
        if versions:
            shown = versions[min(int(slot.get("currentlySelected") or 0), len(versions) - 1)].key
    chat = IncomingChat(
        chat_id("lm-studio", time_of(record.get("createdAt")), [node.key for node in nodes[:1]]),
        text_of(record.get("name")),
        time_of(record.get("createdAt")),
        None,
        nodes,
        shown,
        record.get("pinned") is True,
    )
    settings = settings_in(record.get("perChatPredictionConfig"))
    prompt = system_prompt(settings.pop("system", "") or record.get("systemPrompt"))
    chat.take_settings(settings | prompt)
    return chat


def settings_in(config: Json | None) -> Json:
    """Under our names, where we have them. Its presets hold theirs in the same way."""
    return dict(map(_setting, (config or {}).get("fields") or ()))


def _setting(field: Json) -> tuple[str, Any]:
    key, value = str(field.get("key")), field.get("value")
    name, off = _SETTINGS.get(key.removeprefix("llm.prediction."), (key, None))
    if isinstance(value, dict) and "checked" in value:
        value = value.get("value") if value["checked"] else off
    return name, value


def _node(version: Json, parent: str | None) -> Node:
    texts: dict[bool, list[str]] = {False: [], True: []}
    parts: list[Json] = []
    steps: list[Step] = []
    for block in version.get("steps") or [{**version, "type": "contentBlock"}]:
        if block.get("type") != "contentBlock":
            continue
        if block.get("roleOverride") != "tool":
            thinking = (block.get("style") or {}).get("type") == "thinking"
            texts[thinking].append(_text(block))
            parts += block.get("content") or ()
            steps.append((Reasoning if thinking else Text)(_text(block)))
        steps += _uses_of_tools(block)
    text, reasoning = paragraphs(texts[False]), paragraphs(texts[True])
    files = [part for part in parts if part.get("type") == "file"]
    return Node(
        chat_id("version", parent, text, reasoning),  # Versions have no ids, and can be deleted.
        parent,
        text=text,
        reasoning=reasoning,
        details=made_by((version.get("senderInfo") or {}).get("senderName")),
        attachments=_files(files, text, _text(version.get("preprocessed") or {})) if files else (),
        steps=paired(steps),
        left_out=tuple(Omission.OTHER_PARTS for p in parts if p.get("type") not in _KNOWN_PARTS),
    ).spoken_by(version["role"])


def _uses_of_tools(block: Json) -> Iterator[Step]:
    for part in block.get("content") or ():
        call_id = part.get("toolCallRequestId") or part.get("callId")
        if part.get("type") == "toolCallRequest":
            yield tool_call(call_id, part.get("name"), part.get("parameters"))
        elif part.get("type") == "toolCallResult":
            yield tool_result(call_id, part.get("content"))


def _text(block: Json) -> str:
    parts = (part for part in block.get("content") or () if part.get("type") == "text")
    return "".join(text_of(part.get("text")) for part in parts)


def _files(parts: list[Json], question: str, sent: str) -> tuple[Attachment, ...]:
    """What was `sent` to the model holds the documents in full, or passages of them."""
    _, *sections = _FULL_CONTENT.split(sent)
    whole = [
        Attachment(name, rest.rpartition(f"\n\n** end of {name} **")[0] or rest)
        for name, rest in zip(sections[::2], sections[1::2], strict=True)
    ]
    names = {file.name for file in whole}
    passages = "" if whole or sent == question else sent
    others = []
    for part in parts:
        is_picture = part.get("fileType") == "image"
        file = attachment(part.get("name") or part.get("fileIdentifier") or part.get("identifier"))
        if passages and not is_picture:
            file, passages = replace(file, text=passages), ""
        # A document that has only an identifier here has its name in `whole`.
        if file.name not in names and (is_picture or part.get("name") or not whole):
            others.append(file)
    return (*whole, *others)
