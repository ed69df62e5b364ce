"""Inglenook's own JSON export."""

import hashlib
import json
from base64 import b64decode
from contextlib import suppress
from typing import Any

from inglenook.core.errors import MALFORMED
from inglenook.core.messages import Message, Unknown, well_formed
from inglenook.core.phrases import Phrase
from inglenook.storage.exporters.endings import ENDINGS
from inglenook.storage.exporters.own_json import FORMAT_VERSION, without_infinities
from inglenook.storage.importers.incoming import (
    DamagedChatError,
    IncomingChat,
    Json,
    Node,
    key_of,
    text_of,
    time_of,
)
from inglenook.storage.importers.omissions import Omission
from inglenook.storage.parts import part_from_json
from inglenook.storage.records import Details, portable


def read(record: Json) -> IncomingChat:
    if int(record["inglenook"]) > FORMAT_VERSION:
        raise DamagedChatError(Phrase("notices", "a newer Inglenook wrote it"))
    if not (identity := text_of(record["id"])):
        raise KeyError("id")
    chat = IncomingChat(
        identity,
        text_of(record["title"]),
        time_of(record.get("created")),
        time_of(record.get("updated")),
        [_node(message) for message in record["messages"]],
        key_of(record.get("leaf")),
        record.get("pinned") is True,
        text_of(record.get("folder")),
    )
    chat.take_settings(record.get("settings") or {})
    if isinstance(details := record.get("details"), dict):
        chat.details = {key: well_formed(text) for key, text in portable(details).items()}
    if isinstance(project := record.get("project"), dict):
        chat.project = _project(project)
    for encoded in (record.get("blobs") or {}).values():
        with suppress(ValueError, TypeError):  # It is reported as missing.
            data = b64decode(encoded)
            chat.blobs[hashlib.sha256(data).hexdigest()] = data
    return chat


def _project(record: Json) -> Json:
    """The file may be anyone's, so it turns on no tool, and no folder is read unasked."""
    paths = tuple(map(text_of, listed)) if isinstance(listed := record.get("paths"), list) else ()
    return {
        **{key: text_of(record.get(key)) for key in ("instructions", "model", "embedder")},
        "paths": tuple(filter(None, paths)),
        "exact_quotes": record.get("exact_quotes") is True,
        "paused": any(paths),
    }


def _node(message: Json) -> Node:
    ending: Any = message.get("ending") or "stop"
    if message["role"] not in ("user", "assistant") or ending not in ("stop", *ENDINGS):
        raise DamagedChatError(Phrase("notices", "a message has an unknown role or ending"))
    content = Message(message["role"], map(part_from_json, without_infinities(message["parts"])))
    written = message.get("details") or {}
    details = without_infinities(written)
    if not _can_be_read(details):
        details = {name: value for name, value in details.items() if _can_be_read({name: value})}
    unknown = tuple(Omission.UNKNOWN_PARTS for part in content.parts if isinstance(part, Unknown))
    return Node(
        key_of(message["id"]) or "",
        key_of(message["parent"]),
        message["role"],
        content.text,
        content.reasoning,
        time_of(message.get("created")),
        ending,
        details,
        content.attachments,
        left_out=unknown + (Omission.DETAILS,) * (details != written),
        parts=content.parts,
    )


def _can_be_read(details: Json) -> bool:
    """Also once it is stored: "inf" as text would become a number that JSON doesn't have."""
    try:
        json.dumps(Details.from_json(details).to_json(), allow_nan=False)
    except MALFORMED:
        return False
    return True
