"""The database's schema, as numbered steps. A released step is never edited."""

import sqlite3
from pathlib import Path

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase
from inglenook.storage.search import index_attachments

MIGRATIONS: dict[int, tuple[str, ...]] = {
    1: (
        """CREATE TABLE chat (
            id TEXT PRIMARY KEY,
            title TEXT NOT NULL,
            folded_title TEXT NOT NULL,
            created REAL NOT NULL,
            updated REAL NOT NULL,
            leaf_id INTEGER,
            settings TEXT NOT NULL,
            pinned INTEGER NOT NULL,
            folder TEXT NOT NULL,
            trashed INTEGER NOT NULL
        )""",
        "CREATE INDEX chat_by_place ON chat (trashed, pinned, folder, updated)",
        # The chat that has not begun yet has the id ''.
        "CREATE TABLE draft (chat_id TEXT PRIMARY KEY, text TEXT NOT NULL)",
        """CREATE TRIGGER drop_draft AFTER DELETE ON chat
        BEGIN DELETE FROM draft WHERE chat_id = old.id; END""",
        # parent_id has no foreign key: a cascade down a long chat passes SQLite's depth limit.
        """CREATE TABLE message (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            chat_id TEXT NOT NULL REFERENCES chat (id) ON DELETE CASCADE,
            parent_id INTEGER,
            role TEXT NOT NULL,
            parts TEXT NOT NULL,
            created REAL NOT NULL,
            ending TEXT,
            details TEXT NOT NULL,
            writer TEXT,
            origin TEXT
        )""",
        "CREATE INDEX message_by_parent ON message (chat_id, parent_id)",
        "CREATE INDEX message_being_written ON message (writer) WHERE writer IS NOT NULL",
        # The folded text is split into words already, so every mark is a token character.
        r"""CREATE VIRTUAL TABLE message_index USING fts5 (
            folded, prefix = '1 2 3', columnsize = 0,
            tokenize = "ascii tokenchars '!""#$%&''()*+,-./:;<=>?@[\]^_`{|}~'"
        )""",
        """CREATE TRIGGER unindex_message AFTER DELETE ON message
        BEGIN
            DELETE FROM message_index WHERE rowid = CAST(old.created AS INTEGER) << 27 | old.id;
        END""",
    ),
    2: (
        """CREATE TABLE trace (
            message_id INTEGER PRIMARY KEY REFERENCES message (id) ON DELETE CASCADE,
            data BLOB NOT NULL
        )""",
        """CREATE TABLE draft_attachment (
            chat_id TEXT NOT NULL, name TEXT NOT NULL, text TEXT NOT NULL
        )""",
        """CREATE TRIGGER drop_draft_attachments AFTER DELETE ON chat
        BEGIN DELETE FROM draft_attachment WHERE chat_id = old.id; END""",
    ),
    # It brings the newer types of parts, which need no column, and the blob store.
    3: (
        # A JSON object, for what a chat has beside its settings: its model, tools and approvals.
        "ALTER TABLE chat ADD COLUMN details TEXT NOT NULL DEFAULT '{}'",
        # While a deletion can be undone: the id of the message that the user chose to delete.
        "ALTER TABLE message ADD COLUMN deleted INTEGER NOT NULL DEFAULT 0",
        "CREATE INDEX message_deleted ON message (deleted) WHERE deleted",
        # Its chats are those in the folder of its name. `details` is a JSON object too.
        """CREATE TABLE project (
            id TEXT PRIMARY KEY,
            name TEXT NOT NULL UNIQUE,
            created REAL NOT NULL,
            details TEXT NOT NULL
        )""",
    ),
}


def version_of(db: sqlite3.Connection, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > max(MIGRATIONS):
        raise UserError(
            Phrase(
                "errors",
                "A newer Inglenook saved the chats in {path}. Update the app to open them.",
            ),
            path=path,
        )
    return version


def migrate(db: sqlite3.Connection, path: Path) -> None:
    """All steps commit together, or none."""
    db.execute("PRAGMA journal_mode=WAL")
    with db:
        db.execute("BEGIN IMMEDIATE")
        for number in range(version_of(db, path) + 1, max(MIGRATIONS) + 1):
            for statement in MIGRATIONS[number]:
                db.execute(statement)
            if number == 3:
                index_attachments(db)
            db.execute(f"PRAGMA user_version = {number}")
