"""A database's paths, as SQLite takes and makes them, and a connection to one."""

import os
import sqlite3
from pathlib import Path
from typing import Any
from weakref import WeakSet


class Connection(sqlite3.Connection):
    """A half-read cursor would keep the file open after `close`, and Windows couldn't move it."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._cursors = WeakSet[sqlite3.Cursor]()

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        self._cursors.add(cursor := super().execute(sql, parameters))
        return cursor

    def close(self) -> None:
        while self._cursors:
            self._cursors.pop().close()
        super().close()


def side_file(database: Path, ending: str) -> Path:
    """SQLite follows a link to the database, and keeps its log at the far end."""
    return Path(os.path.realpath(database) + ending)


def address_of(path: Path) -> str:
    """The form that takes options. A Windows share's host goes into the path."""
    uri = path.absolute().as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def connect(address: str, *pragmas: str, wait_s: float = 5) -> sqlite3.Connection:
    """For any thread, with rows by name, and with no transaction that the caller didn't begin."""
    db = sqlite3.connect(
        address,
        wait_s,
        isolation_level=None,
        check_same_thread=False,
        factory=Connection,
        uri=True,
    )
    try:
        db.row_factory = sqlite3.Row
        # Otherwise chat text would go to the system's temporary folder.
        for pragma in ("temp_store=MEMORY", *pragmas):
            db.execute(f"PRAGMA {pragma}")
    except BaseException:
        db.close()
        raise
    return db
