"""The tree of messages. A message has a parent, and a chat points at its current leaf."""

import json
import time
import uuid
from dataclasses import replace
from pathlib import Path

from inglenook.core.errors import UserError
from inglenook.core.messages import Role
from inglenook.core.phrases import Phrase
from inglenook.core.setting_types import Values
from inglenook.storage.database import Database
from inglenook.storage.records import Chat, StoredMessage
from inglenook.storage.search import fold, index_message, matching_chats
from inglenook.storage.writers import is_running, this_writer

_MESSAGE_COLUMNS = """message.*, (
    SELECT json_group_array(id) FROM message AS sibling
    WHERE sibling.chat_id = message.chat_id AND sibling.parent_id IS message.parent_id
) AS versions"""


class History:
    def __init__(self, path: Path) -> None:
        self._database = Database(path)
        self.transaction = self._database.transaction
        self.close = self._database.close

    def create_chat(self, title: str, settings: Values) -> Chat:
        chat_id, now = uuid.uuid4().hex[:12], time.time()
        with self.transaction(write=True) as db:
            db.execute(
                "INSERT INTO chat (id, title, folded_title, created, updated, settings)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                (chat_id, title, fold(title), now, now, json.dumps(settings)),
            )
            return self.chat(chat_id)

    def chat(self, chat_id: str) -> Chat:
        with self.transaction() as db:
            row = db.execute("SELECT * FROM chat WHERE id = ?", (chat_id,)).fetchone()
        if not row:
            raise UserError(
                Phrase(
                    "errors",
                    "There is no chat {id}; it may have been deleted. Choose one from the list "
                    "(`inglenook chats`).",
                ),
                id=chat_id,
            )
        return Chat.from_row(row)

    def chats(self, query: str = "") -> list[Chat]:
        """The chats that match, the latest first."""
        condition, parameters = matching_chats(query)
        with self.transaction() as db:
            rows = db.execute(
                f"SELECT * FROM chat WHERE {condition} ORDER BY updated DESC", parameters
            )
            return [Chat.from_row(row) for row in rows]

    def message_counts(self) -> dict[str, int]:
        with self.transaction() as db:
            return dict(db.execute("SELECT chat_id, count(*) FROM message GROUP BY chat_id"))

    def rename(self, chat_id: str, title: str) -> None:
        with self.transaction(write=True) as db:
            db.execute(
                "UPDATE chat SET title = ?, folded_title = ? WHERE id = ?",
                (title, fold(title), chat_id),
            )

    def set_settings(self, chat_id: str, settings: Values) -> None:
        with self.transaction(write=True) as db:
            db.execute("UPDATE chat SET settings = ? WHERE id = ?", (json.dumps(settings), chat_id))

    def delete(self, chat_id: str) -> None:
        with self.transaction(write=True) as db:
            db.execute("DELETE FROM chat WHERE id = ?", (chat_id,))

    def add(self, chat_id: str, parent_id: int | None, role: Role, text: str) -> StoredMessage:
        """Add a message and make it the chat's leaf. An answer starts out unfinished."""
        message = StoredMessage(0, chat_id, parent_id, role, text, time.time())
        with self.transaction(write=True) as db:
            self.chat(chat_id)
            (message_id,) = db.execute(
                "INSERT INTO message (chat_id, parent_id, role, parts, created, details)"
                " VALUES (?, ?, ?, '[]', ?, '{}') RETURNING id",
                (chat_id, parent_id, role, message.created),
            ).fetchone()
            self.save(replace(message, id=message_id))
            db.execute(
                "UPDATE chat SET leaf_id = ?, updated = ? WHERE id = ?",
                (message_id, message.created, chat_id),
            )
            return self.branch(message_id, limit=1)[0]

    def save(self, message: StoredMessage) -> None:
        with self.transaction(write=True) as db:
            still_there = db.execute(
                "UPDATE message SET parts = ?, ending = ?, details = ?, writer = ? WHERE id = ?",
                (
                    json.dumps(message.parts(), ensure_ascii=False),
                    message.ending,
                    json.dumps(message.details.to_json()),
                    this_writer() if message.unfinished else None,
                    message.id,
                ),
            ).rowcount
            if still_there and not message.unfinished:
                index_message(db, message.id, message.text)

    def withdraw(self, question: StoredMessage) -> None:
        """Take back a question that was refused, and its chat too if nothing else is in it."""
        with self.transaction(write=True) as db:
            db.execute(
                "DELETE FROM message WHERE chat_id = :chat AND :id IN (id, parent_id)",
                {"chat": question.chat_id, "id": question.id},
            )
            db.execute(
                "UPDATE chat SET leaf_id = ? WHERE id = ?", (question.parent_id, question.chat_id)
            )
            db.execute("DELETE FROM chat WHERE id = ? AND leaf_id IS NULL", (question.chat_id,))

    def branch(self, leaf_id: int | None, limit: int = -1) -> list[StoredMessage]:
        """The messages that lead to `leaf_id`, oldest first; only the last `limit`, if given."""
        with self.transaction() as db:
            rows = db.execute(
                f"""WITH RECURSIVE path (id) AS (
                    SELECT ? UNION ALL SELECT parent_id FROM message JOIN path USING (id) LIMIT ?
                ) SELECT {_MESSAGE_COLUMNS} FROM path JOIN message USING (id) ORDER BY id""",
                (leaf_id, limit),
            )
            return [StoredMessage.from_row(row) for row in rows]

    def show_version(self, chat_id: str, message_id: int) -> None:
        """Move the chat's leaf to the newest message that descends from this one."""
        with self.transaction(write=True) as db:
            db.execute(
                """WITH RECURSIVE below (id) AS (
                    SELECT :id UNION ALL SELECT message.id FROM below
                    JOIN message ON chat_id = :chat AND parent_id = below.id
                ) UPDATE chat SET leaf_id = (SELECT max(id) FROM below) WHERE id = :chat""",
                {"chat": chat_id, "id": message_id},
            )

    def recover(self) -> None:
        """Mark the answers whose process died as interrupted."""
        with self.transaction() as db:
            rows = db.execute("SELECT id, writer FROM message WHERE writer IS NOT NULL").fetchall()
        for message_id, writer in rows:
            if not is_running(writer):
                with self.transaction(write=True):
                    for message in self.branch(message_id, limit=1):
                        self.save(replace(message, ending=message.ending or "interrupted"))
