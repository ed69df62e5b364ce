"""ChatGPT's conversations.json."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from inglenook.core.errors import MALFORMED
from inglenook.core.messages import Attachment, File, Image, ToolResult
from inglenook.storage.importers.calls import tool_call, tool_result
from inglenook.storage.importers.incoming import (
    IncomingChat,
    Json,
    Node,
    attachment,
    chat_id,
    entries,
    key_of,
    made_by,
    paragraphs,
    role_of,
    source_link,
    text_of,
    time_of,
)
from inglenook.storage.importers.omissions import Omission
from inglenook.storage.records import Ending

# Takes a file's id and its name; gives its text or its pictures, or nothing.
Upload = Callable[[str, str], list[File]]
PICTURE_MARK = "[image]"

_CITATION = re.compile("【[^】†]{1,20}†[^】]{0,200}】|\ue200(?!entity)[^\ue201]{0,500}\ue201")
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]{0,99}", ?"([^"]{0,500})"[^\ue201]{0,500}\ue201')
_ENDINGS: dict[str, Ending] = {"max_tokens": "length", "interrupted": "cancelled"}
_REDACTED = "The output of this plugin was redacted."
_STEPS_TO_A_QUESTION = 100


def read(record: Json, upload: Upload) -> IncomingChat:
    mapping = record.get("mapping") or {}
    quoted = _quoted_files(mapping)

    def files_of(file_id: str, name: str) -> list[File]:
        """A file that has no name is called by its id, as it is in the zip."""
        text = paragraphs(quoted.get(file_id, ()))
        return upload(file_id, name or file_id) or [attachment(name or file_id, text, "image")]

    nodes = [_node(key, entry, mapping, files_of) for key, entry in entries(mapping)]
    source_id = record.get("conversation_id") or record.get("id")
    chat = IncomingChat(
        chat_id("chatgpt", source_id or min(mapping, default="")),
        text_of(record.get("title")),
        time_of(record.get("create_time")),
        time_of(record.get("update_time")),
        nodes,
        key_of(record.get("current_node")),
        bool(record.get("is_starred") or record.get("pinned_time")),
    )
    chat.left_out[Omission.PROJECTS] += str(record.get("gizmo_id")).startswith("g-p-")
    return chat


def _opened(entry: Json) -> tuple[Json, Json, Json]:
    message = entry.get("message") or {}
    return message, message.get("content") or {}, message.get("metadata") or {}


def _quoted_files(mapping: Json) -> dict[str, dict[str, None]]:
    """By each file's id, the distinct pieces of it that a tool gave to the model."""
    quoted: dict[str, dict[str, None]] = defaultdict(dict)
    for entry in mapping.values():
        _, content, metadata = _opened(entry)
        if content.get("content_type") == "tether_quote":
            quoted[str(content.get("url"))][text_of(content.get("text"))] = None
        elif metadata.get("command") == "context_stuff":
            files = _files_asked_about(mapping, entry)
            place = metadata.get("retrieval_file_index", 0 if len(files) == 1 else None)
            parts = content.get("parts") or ()
            text = "".join(part for part in parts if isinstance(part, str) and part != _REDACTED)
            if isinstance(place, int) and 0 <= place < len(files):
                quoted[str(files[place].get("id"))][text] = None
    return quoted


def _files_asked_about(mapping: Json, entry: Json) -> list[Json]:
    for _ in range(_STEPS_TO_A_QUESTION):
        message, _content, metadata = _opened(entry := mapping.get(str(entry.get("parent"))) or {})
        if not message or message["author"]["role"] == "user":
            files = metadata.get("attachments") or ()
            return [file for file in files if not str(file.get("mime_type")).startswith("image")]
    return []


def _result(mapping: Json, entry: Json) -> ToolResult:
    """It may be one of several messages that follow their call."""
    _, content, metadata = _opened(entry)
    for _ in range(_STEPS_TO_A_QUESTION):
        message = _opened(above := mapping.get(key := str(entry.get("parent"))) or {})[0]
        if not message or message["author"]["role"] != "tool":
            break
        entry = above
    groups = metadata.get("search_result_groups") or ()
    found = (
        "\n".join(filter(None, (text_of(page.get(name)) for name in ("title", "url", "snippet"))))
        for group in groups
        for page in group.get("entries") or ()
    )
    run = metadata.get("aggregate_result") or {}
    failed = content.get("content_type") == "system_error" or "fail" in str(run.get("status"))
    return tool_result(key, paragraphs([_tool_text(content), *found]), is_error=failed)


def _tool_text(content: Json) -> str:
    fields = [content.get(name) for name in ("title", "url", "text", "result")]
    texts = (text for text in [*fields, *(content.get("parts") or ())] if isinstance(text, str))
    return "\n".join(filter(None, texts))


def _node(key: str, entry: Json, mapping: Json, files_of: Upload) -> Node:
    message, content, metadata = _opened(entry)
    node = Node(key, key_of(entry.get("parent")), created=time_of(message.get("create_time")))
    if not message:
        return node
    author, kind = message["author"]["role"], content.get("content_type", "text")
    if (recipient := message.get("recipient") or "all") != "all":
        node.attachments = _canvas(recipient, content)
        node.steps = () if node.attachments else (tool_call(key, recipient, _tool_text(content)),)
    elif author == "tool":  # A picture in a result was shown as the answer's own.
        node.steps = (_result(mapping, entry),)
        node.attachments = tuple(f for each in _picture_ids(content) for f in files_of(each, ""))
    elif kind == "user_editable_context":
        fields = ("user_profile", "user_instructions")
        node.text = paragraphs(text_of(content.get(name)) for name in fields)
        node.spoken_by("system")
    elif metadata.get("is_visually_hidden_from_conversation"):
        node.left_out = (Omission.OTHER_PARTS,) * any(content.get("parts") or ())
    elif kind == "thoughts":
        thoughts = content.get("thoughts") or ()
        node.reasoning = paragraphs(text_of(thought.get("content")) for thought in thoughts)
    elif kind in ("text", "multimodal_text", "code"):
        _fill(node, author, content, metadata, files_of)
    elif kind not in ("reasoning_recap", "model_editable_context") or content.get("parts"):
        node.left_out = (Omission.OTHER_PARTS,)
    return node


def _fill(node: Node, author: str, content: Json, metadata: Json, files_of: Upload) -> None:
    names = {str(f.get("id")): text_of(f.get("name")) for f in metadata.get("attachments") or ()}
    found = {
        each: files_of(each, names.get(each, "")) for each in {**names, **_picture_ids(content)}
    }
    node.attachments = tuple(file for files in found.values() for file in files)
    if content.get("content_type") == "code":
        node.text = f"```{text_of(content.get('language'))}\n{text_of(content.get('text'))}\n```"
    else:
        node.text = paragraphs(_part(part, found) for part in _parts(content))
    node.left_out = tuple(Omission.OTHER_PARTS for part in _parts(content) if _is_unknown(part))
    if role_of(author) == "assistant":
        _link_citations(node, metadata)
        node.details = made_by(metadata.get("model_slug"))
        node.ending = _ENDINGS.get((metadata.get("finish_details") or {}).get("type", ""), "stop")
    node.spoken_by(author)


def _parts(content: Json) -> list[object]:
    if not isinstance(parts := content.get("parts") or [], list):
        raise TypeError("parts is not a list")
    return parts


def _is_picture(part: object) -> bool:
    return isinstance(part, dict) and part.get("content_type") == "image_asset_pointer"


def _is_unknown(part: object) -> bool:
    return isinstance(part, dict) and not _is_picture(part) and "text" not in part


def _part(part: object, found: dict[str, list[File]]) -> str:
    if not isinstance(part, dict):
        return text_of(part)
    if not _is_picture(part):
        return text_of(part.get("text"))  # Speech comes with its transcript.
    # A picture that the export lacks leaves a mark, so that its question still reads.
    return "" if isinstance(found[_picture_id(part)][0], Image) else PICTURE_MARK


def _picture_id(part: Json) -> str:
    return text_of(part.get("asset_pointer")).rpartition("/")[2]


def _picture_ids(content: Json) -> dict[str, None]:
    return dict.fromkeys(map(_picture_id, filter(_is_picture, content.get("parts") or ())))


def _canvas(recipient: str, content: Json) -> tuple[Attachment, ...]:
    """A document that the model wrote beside the chat, or wrote again in full."""
    if not recipient.startswith("canmore."):
        return ()
    with suppress(*MALFORMED):
        call = json.loads(content.get("text") or content["parts"][0])
        rewrites = [u["replacement"] for u in call.get("updates", ()) if u["pattern"] == ".*"]
        name, text = call.get("name", "canvas"), rewrites[-1] if rewrites else call["content"]
        (name + text).encode()  # Escaped twice, half a surrogate pair is still there.
        return (attachment(name, text),)
    return ()


def _link_citations(node: Node, metadata: Json) -> None:
    links = {}
    for citation in metadata.get("citations") or ():
        source, start, end = (citation.get(name) for name in ("metadata", "start_ix", "end_ix"))
        if source and isinstance(start, int) and isinstance(end, int) and 0 < end - start < 999:
            links[node.text[start:end]] = source_link(source.get("title"), source.get("url"))
    for reference in metadata.get("content_references") or ():
        items = (item for item in reference.get("items") or [reference] if isinstance(item, dict))
        if link := "".join(source_link(item.get("title"), item.get("url")) for item in items):
            links[text_of(reference.get("matched_text"))] = link
    lost = sum(not links.get(mark) for mark in _CITATION.findall(node.text))
    node.left_out += (Omission.CITATIONS,) * lost
    linked = _CITATION.sub(lambda mark: links.get(mark[0], ""), node.text)
    node.text = re.sub("[\ue200-\ue206]", "", _ENTITY.sub(r"\1", linked))
