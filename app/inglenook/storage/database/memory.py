"""A database that exists only in RAM, for temporary chats."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from inglenook.storage.database.connection import Database
from inglenook.storage.database.migrations import migrate
from inglenook.storage.database.uri import connect
from inglenook.storage.recovery import erasure
from inglenook.storage.recovery.erasure import Erased

# The window tells messages apart by their ids alone, so these lie far above the stored ones.
_FIRST_ID = 2**30


class MemoryDatabase(Database):
    def __init__(self, stored: Database) -> None:
        super().__init__(stored.path)
        self.blobs = stored.blobs.in_memory()
        self.file_identity = lambda: None
        db = connect(":memory:", "foreign_keys=ON")
        migrate(db, stored.path)
        db.execute("INSERT INTO sqlite_sequence VALUES ('message', ?)", (_FIRST_ID,))
        self._connection = db

    def note_erased(self, entry: Erased) -> None:
        """There are no copies."""

    def _erase(self, entries: list[Erased]) -> None:
        with self.transaction(write=True) as db:
            erasure.delete_rows(db, entries)

    @contextmanager
    def _begin(self, write: bool) -> Iterator[sqlite3.Connection]:
        with self._lock:
            db = self._connection
            assert db
            if db.in_transaction:
                yield db
                return
            with db:
                db.execute("BEGIN")
                yield db
            self._after_commit.clear()
