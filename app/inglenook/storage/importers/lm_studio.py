"""LM Studio's .conversation.json: a flat list of turns, each with its versions."""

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


def read(record: Json) -> IncomingChat:
    nodes: list[Node] = []
    shown = None
    for slot in record["messages"]:
        versions = [_node(version, shown) for version in slot["versions"]]
        nodes += versions
        if versions:
            shown = versions[min(int(slot.get("currentlySelected") or 0), len(versions) - 1)].key
    fields = (record.get("perChatPredictionConfig") or {}).get("fields") or ()
    config = {field.get("key"): field.get("value") for field in fields}
    return IncomingChat(
        chat_id("lm-studio", time_of(record.get("createdAt")), [node.key for node in nodes[:1]]),
        text_of(record.get("name")),
        time_of(record.get("createdAt")),
        None,
        nodes,
        shown,
        system_prompt(config.get("llm.prediction.systemPrompt") or record.get("systemPrompt")),
        pinned=record.get("pinned") is True,
    )


def _node(version: Json, parent: str | None) -> Node:
    texts: dict[bool, list[str]] = {False: [], True: []}
    for step in version.get("steps") or [{**version, "type": "contentBlock"}]:
        if step.get("type") == "contentBlock" and step.get("roleOverride") != "tool":
            parts = (part for part in step.get("content") or () if part.get("type") == "text")
            thinking = (step.get("style") or {}).get("type") == "thinking"
            texts[thinking].append("".join(text_of(part.get("text")) for part in parts))
    text, reasoning = ("\n\n".join(filter(None, texts[thinking])) for thinking in (False, True))
    return Node(
        chat_id("version", parent, text, reasoning),  # Versions have no ids, and can be deleted.
        parent,
        spoken_role(version["role"], text, reasoning),
        text,
        reasoning,
        details=made_by((version.get("senderInfo") or {}).get("senderName")),
    )
