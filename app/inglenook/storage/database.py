"""One SQLite connection that any thread may use, a transaction at a time."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from threading import Event as Cancel

from inglenook.core.errors import UserError, explain_file_errors
from inglenook.core.phrases import Phrase
from inglenook.storage.database_file import DatabaseFile
from inglenook.storage.sqlite_errors import DamageError, explain_sqlite_errors

_STILL_IN_BACKUPS = Phrase(
    "notices", "Deleted chats stay in the backups in {folder} until a new one can be made. {why}"
)


class Database:
    """Opens on first use, so that creating one costs the window's start nothing."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = DatabaseFile(path)
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self.warnings: list[Phrase] = []  # For the front end to tell, and then remove.

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """One that meets damage fails, and the file is repaired for the next."""
        with self._lock:
            if self._connection and self._connection.in_transaction:
                with explain_sqlite_errors(self._path):
                    yield self._connection
                return
            with self._file.writing() if write else nullcontext():
                connection = self._connect()
                with self._repairing(), connection:
                    # A writer locks at once: a lock taken midway fails instead of waiting.
                    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    yield connection

    def scrub(self) -> None:
        """Leave no trace of deleted text in the index or the log. The next backup does the rest."""
        with explain_file_errors(self._path):
            self._file.backups.mark_stale()
            self._file.sweep()
        with self.transaction(write=True) as db:
            db.execute("INSERT INTO message_index (message_index) VALUES ('optimize')")
        self._empty_the_log()

    def back_up(self, cancel: Cancel) -> None:
        """If this process has used the file, and a backup is due. It may take a while."""
        backups = self._file.backups
        try:
            with explain_file_errors(self._path), self._repairing():
                if self._connection and backups.is_due():
                    backups.make(cancel)
                    self._empty_the_log()  # Reading it may have kept it from `scrub`.
        except UserError as error:
            logging.warning("No backup was made: %s", error)
            if backups.are_stale:
                self.warnings.append(
                    _STILL_IN_BACKUPS.fill(folder=backups.folder, why=error.phrase)
                )

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _connect(self) -> sqlite3.Connection:
        if self._file.was_replaced:
            self.close()
        if not self._connection:
            try:
                self._connection = self._file.open()
            except DamageError:
                self._repair()
                self._connection = self._file.open()
        return self._connection

    def _empty_the_log(self) -> None:
        with self._lock, self._repairing():
            self._connect().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _repairing(self) -> Iterator[None]:
        try:
            with explain_sqlite_errors(self._path):
                yield
        except DamageError:
            self._repair()
            raise

    def _repair(self) -> None:
        with self._lock:
            self.close()
            self.warnings.append(self._file.repair())
