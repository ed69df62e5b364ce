"""The list of chats: titles, pins, folders, the trash, drafts and search."""

import json
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from inglenook.core.errors import UserError
from inglenook.core.messages import Attachment, Part
from inglenook.core.phrases import Phrase
from inglenook.core.settings.kinds import Values
from inglenook.storage.blobs import hashes_in
from inglenook.storage.database.connection import Database
from inglenook.storage.folding import plain
from inglenook.storage.parts import part_from_json, part_to_json
from inglenook.storage.records import Chat
from inglenook.storage.search import Hit, find_chats, find_hits


class Chats:
    def __init__(self, database: Database, id_prefix: str = "") -> None:
        self._database, self._id_prefix = database, id_prefix
        self._transaction = database.transaction

    def create(self, title: str, settings: Values, details: Values | None = None) -> Chat:
        """`details` may name a "folder" to put it in."""
        now, chat_id = time.time(), self._id_prefix + os.urandom(8).hex()
        folder = str((details := dict(details or {})).pop("folder", ""))
        chat = Chat(chat_id, title, now, now, None, settings, folder=folder, details=details)
        self.put(chat)
        return chat

    def put(self, chat: Chat) -> None:
        row = vars(chat) | {
            "settings": json.dumps(chat.settings),
            "details": json.dumps(chat.details),
            "folded_title": plain(chat.title),
        }
        with self._transaction(write=True) as db:
            db.execute(
                f"""INSERT INTO chat ({", ".join(row)}) VALUES (:{", :".join(row)})
                ON CONFLICT (id) DO UPDATE SET {", ".join(f"{name} = :{name}" for name in row)}""",
                row,
            )

    def change(self, chat_id: str, **fields: Any) -> Chat:
        with self._transaction(write=True):
            chat = replace(self.get(chat_id), **fields)
            self.put(chat)
            return chat

    def note(self, chat_id: str, **details: Any) -> Chat:
        """Changes only these of the chat's details. An empty value removes its key."""
        with self._transaction(write=True):
            merged = {**self.get(chat_id).details, **details}
            return self.change(chat_id, details={key: v for key, v in merged.items() if v})

    def find(self, chat_id: str) -> Chat | None:
        return next(iter(self._select("id = ?", chat_id)), None)

    def get(self, chat_id: str) -> Chat:
        if chat := self.find(chat_id):
            return chat
        raise UserError(
            Phrase(
                "errors",
                "There is no chat {id}; it may have been deleted. Choose one from the list "
                "(`inglenook chats`).",
            ),
            id=chat_id,
        )

    def all(self, query: str = "") -> list[Chat]:
        """The chats that match and aren't in the trash, the latest first."""
        with self._transaction() as db:
            return find_chats(db, query)

    def overview(self, limit: int) -> list[Chat]:
        """Pinned chats, those in folders, and then the latest `limit` of the others."""
        return [
            *self._select("trashed = 0 AND pinned = 1 ORDER BY updated DESC"),
            *self._select(
                "trashed = 0 AND pinned = 0 AND folder > '' ORDER BY folder, updated DESC"
            ),
            *self._select(
                "trashed = 0 AND pinned = 0 AND folder = '' ORDER BY updated DESC LIMIT ?", limit
            ),
        ]

    def trash(self) -> list[Chat]:
        return self._select("trashed = 1 ORDER BY updated DESC")

    def search(self, query: str, limit: int = 50) -> list[Hit]:
        with self._transaction() as db:
            return find_hits(db, query, limit)

    def rename_folder(self, old: str, new: str) -> None:
        with self._transaction(write=True) as db:
            db.execute("UPDATE chat SET folder = ? WHERE folder = ?", (new, old))

    def purge(self, chat_ids: list[str]) -> None:
        """Deletes permanently. `History.finish_erasing` then removes it from the copies."""
        self._database.erase_chats(chat_ids)

    def draft_attachments(self, chat_id: str | None) -> tuple[Part, ...]:
        with self._transaction() as db:
            rows = db.execute(
                "SELECT name, text FROM draft_attachment WHERE chat_id = ? ORDER BY rowid",
                (chat_id or "",),
            )
            # Format 2 has a file's name and text, where later rows have a part as JSON.
            return tuple(
                Attachment(name, text) if name else part_from_json(json.loads(text))
                for name, text in rows
            )

    def set_draft_attachments(self, chat_id: str | None, parts: Sequence[Part]) -> None:
        rows = [(chat_id or "", json.dumps(part_to_json(p), ensure_ascii=False)) for p in parts]
        with self._transaction(write=True) as db:
            # They may be on their way into a message.
            self._database.blobs.renew(hashes_in(self.draft_attachments(chat_id)))
            db.execute("DELETE FROM draft_attachment WHERE chat_id = ?", (chat_id or "",))
            if not chat_id or self.find(chat_id):  # A late save must not outlive its chat.
                db.executemany(
                    "INSERT INTO draft_attachment (chat_id, name, text) VALUES (?, '', ?)", rows
                )

    def _select(self, condition: str, *parameters: object) -> list[Chat]:
        with self._transaction() as db:
            rows = db.execute(f"SELECT * FROM chat WHERE {condition}", parameters)
            return [Chat.from_row(row) for row in rows]
