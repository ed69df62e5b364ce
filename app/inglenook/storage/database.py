"""One SQLite connection that any thread may use, a transaction at a time."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from inglenook.core.errors import UserError, disk_full, explain_file_errors
from inglenook.core.phrases import Phrase
from inglenook.storage.migrations import MIGRATIONS

_BUSY_TIMEOUT_S = 10


class Database:
    """Opens on first use, so that creating one costs the window's start nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained():
            connection = self._connection = self._connection or self._open()
            if connection.in_transaction:
                yield connection
                return
            with connection:
                # A writer locks at once: a lock taken midway fails instead of waiting.
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection

    def scrub(self) -> None:
        """Leave no trace of deleted text in the search index or the write-ahead log."""
        with self._lock:
            with self.transaction(write=True) as db:
                db.execute("INSERT INTO message_index (message_index) VALUES ('optimize')")
            with self._explained():
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _open(self) -> sqlite3.Connection:
        with explain_file_errors(self.path):
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        connection = sqlite3.connect(
            self.path, _BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
        )
        try:
            connection.row_factory = sqlite3.Row
            outdated = self._version(connection) < max(MIGRATIONS)
            for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
                connection.execute(f"PRAGMA {pragma}")
            if outdated:
                self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > max(MIGRATIONS):
            raise UserError(
                Phrase(
                    "errors",
                    "A newer Inglenook saved the chats in {path}. Update the app to open them.",
                ),
                path=self.path,
            )
        return version

    def _migrate(self, connection: sqlite3.Connection) -> None:
        from filelock import FileLock

        # Switching to WAL doesn't wait for another process that is doing the same.
        with explain_file_errors(self.path), FileLock(self.path.with_suffix(".lock")), connection:
            connection.execute("PRAGMA journal_mode=WAL")
            connection.execute("BEGIN IMMEDIATE")
            # Asked again under the lock, since another process may have just done the work.
            for number in range(self._version(connection) + 1, max(MIGRATIONS) + 1):
                for statement in MIGRATIONS[number]:
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {number}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            # With no room for its shared memory file, SQLite reports only an I/O error.
            if code == sqlite3.SQLITE_FULL or "SHMSIZE" in getattr(error, "sqlite_errorname", ""):
                raise disk_full(self.path) from error
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                phrase = Phrase(
                    "errors",
                    "The chat history in {path} is damaged ({reason}). Restore that file from a "
                    "backup, or move it away to start a new history.",
                )
            elif code == sqlite3.SQLITE_BUSY:
                phrase = Phrase(
                    "errors", "Another program has locked {path}. Close it and try again."
                )
            else:
                phrase = Phrase(
                    "errors",
                    "Can't use the chat history in {path} ({reason}). Check that the disk isn't "
                    "full and that you may write there.",
                )
            raise UserError(phrase, path=self.path, reason=str(error)) from error
