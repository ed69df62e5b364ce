"""ChatGPT's conversations.json."""

import re

from inglenook.storage.importers.shapes import (
    IncomingChat,
    Json,
    Node,
    chat_id,
    made_by,
    spoken_role,
    text_of,
    time_of,
)

# Marks that point at sources which the export doesn't hold.
_CITATION = re.compile("【[^】†]{1,20}†[^】]{0,200}】|\ue200(?!entity)[^\ue201]{0,500}\ue201")
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"]*)"[^\ue201]{0,500}\ue201')


def read(record: Json) -> IncomingChat:
    nodes = {key: _node(key, entry) for key, entry in record["mapping"].items()}
    _hand_thoughts_down(nodes)
    source_id = record.get("conversation_id") or record.get("id")
    return IncomingChat(
        chat_id("chatgpt", source_id or min(nodes, default="")),
        text_of(record.get("title")),
        time_of(record.get("create_time")),
        time_of(record.get("update_time")),
        list(nodes.values()),
        record.get("current_node"),
    )


def _node(key: str, entry: Json) -> Node:
    node = Node(key, entry.get("parent"))
    message = entry.get("message") or {}
    metadata, content = message.get("metadata") or {}, message.get("content") or {}
    hidden = metadata.get("is_visually_hidden_from_conversation")
    if not message or hidden or (message.get("recipient") or "all") != "all":
        return node
    kind = content.get("content_type", "text")
    if kind == "thoughts":
        node.reasoning = "\n\n".join(
            text_of(t.get("content")) for t in content.get("thoughts") or ()
        )
    elif kind == "code":
        node.text = f"```{text_of(content.get('language'))}\n{text_of(content.get('text'))}\n```"
    elif kind in ("text", "multimodal_text"):
        if not isinstance(parts := content.get("parts") or [], list):
            raise TypeError("parts is not a list")
        node.text = "\n\n".join(filter(None, map(_part, parts)))
    node.role = spoken_role(message["author"]["role"], node.text)
    if node.role == "assistant":
        node.text = re.sub("[\ue200-\ue206]", "", _ENTITY.sub(r"\1", _CITATION.sub("", node.text)))
        node.details = made_by(metadata.get("model_slug"))
    node.created = time_of(message.get("create_time"))
    return node


def _part(part: object) -> str:
    if not isinstance(part, dict):
        return text_of(part)
    # Speech comes with its transcript. A picture leaves a mark, so that its question still reads.
    is_picture = part.get("content_type") == "image_asset_pointer"
    return "[image]" if is_picture else text_of(part.get("text"))


def _hand_thoughts_down(nodes: dict[str, Node]) -> None:
    """Reasoning is stored in nodes of its own, above the answer that it led to."""
    for node in nodes.values():
        seen = set()
        above = nodes.get(node.parent or "") if node.role == "assistant" else None
        while above and not above.role and above.key not in seen:
            seen.add(above.key)
            node.reasoning = "\n\n".join(filter(None, (above.reasoning, node.reasoning)))
            above = nodes.get(above.parent or "")
