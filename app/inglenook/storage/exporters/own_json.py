"""Chats with all their branches, in the form that `importers.own_json` reads back."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from inglenook.storage.history import History
from inglenook.storage.records import Chat

FORMAT_VERSION = 1


def json_document(history: History, chats: Iterable[Chat]) -> Iterator[str]:
    yield "["
    for number, chat in enumerate(chats):
        yield ",\n"[not number :] + json.dumps(_describe(history, chat), ensure_ascii=False)
    yield "\n]\n"


def _describe(history: History, chat: Chat) -> dict[str, Any]:
    with history.transaction():
        chat = history.chats.get(chat.id)
        tree = history.messages.tree(chat.id)
    keys: dict[int | None, str] = {message.id: message.key for message in tree}
    messages = []
    for message in tree:
        details = message.details.to_json()
        if "first_seen_id" in details:
            details["first_seen_id"] = keys.get(details["first_seen_id"])
        messages.append(
            {
                "id": message.key,
                "parent": keys.get(message.parent_id),
                "role": message.role,
                "created": message.created,
                "parts": message.parts(),
                "ending": message.ended().ending,
                "details": details,
            }
        )
    return {
        "inglenook": FORMAT_VERSION,
        "id": chat.id,
        "title": chat.title,
        "created": chat.created,
        "updated": chat.updated,
        "pinned": chat.pinned,
        "folder": chat.folder,
        "settings": chat.settings,
        "leaf": keys.get(chat.leaf_id),
        "messages": messages,
    }
