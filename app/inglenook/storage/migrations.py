"""The database's schema, as numbered steps. A released step is never edited."""

MIGRATIONS: dict[int, tuple[str, ...]] = {
    1: (
        """CREATE TABLE chat (
            id TEXT PRIMARY KEY,
            title TEXT NOT NULL,
            folded_title TEXT NOT NULL,
            created REAL NOT NULL,
            updated REAL NOT NULL,
            leaf_id INTEGER,
            settings TEXT NOT NULL
        )""",
        "CREATE INDEX chat_by_update ON chat (updated)",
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
            writer TEXT
        )""",
        "CREATE INDEX message_by_parent ON message (chat_id, parent_id)",
        "CREATE INDEX message_being_written ON message (writer) WHERE writer IS NOT NULL",
        "CREATE VIRTUAL TABLE message_index USING fts5 (folded)",
        """CREATE TRIGGER unindex_message AFTER DELETE ON message
        BEGIN DELETE FROM message_index WHERE rowid = old.id; END""",
    ),
}
