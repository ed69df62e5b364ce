"""Claude's conversations.json."""

from inglenook.storage.importers.shapes import (
    IncomingChat,
    Json,
    Node,
    chat_id,
    spoken_role,
    text_of,
    time_of,
)


def read(record: Json) -> IncomingChat:
    nodes: list[Node] = []
    for position, message in enumerate(record["chat_messages"]):
        parts = message.get("content") or []
        text = _join(parts, "text") or text_of(message.get("text"))
        for attachment in message.get("attachments") or ():
            if content := text_of(attachment.get("extracted_content")):
                text = f"{text}\n\n{text_of(attachment.get('file_name'))}\n{content}".lstrip("\n")
        if not text and message.get("files"):
            text = "[image]"
        reasoning = _join(parts, "thinking")
        nodes.append(
            Node(
                str(message.get("uuid") or position),
                message.get("parent_message_uuid", nodes[-1].key if nodes else None),
                spoken_role(message["sender"], text, reasoning),
                text,
                reasoning,
                time_of(message.get("created_at")),
            )
        )
    return IncomingChat(
        chat_id("claude", record.get("uuid") or (record.get("name"), record.get("created_at"))),
        text_of(record.get("name")),
        time_of(record.get("created_at")),
        time_of(record.get("updated_at")),
        nodes,
        record.get("current_leaf_message_uuid") or (nodes[-1].key if nodes else None),
    )


def _join(parts: list[Json], kind: str) -> str:
    texts = (text_of(part.get(kind)) for part in parts if part.get("type") == kind)
    return "\n\n".join(filter(None, texts))
