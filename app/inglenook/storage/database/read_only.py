"""Reads the chats where SQLite can't make its side files: on a full or read-only disk."""

import os
import re
import sqlite3
import sys
from contextlib import suppress
from pathlib import Path

from inglenook.core.errors import LockedError, UserError
from inglenook.core.files.drives import is_unplugged
from inglenook.storage.database.errors import DamageError, explain_sqlite_errors
from inglenook.storage.database.migrations import MIGRATIONS, migrate, version_of
from inglenook.storage.database.uri import address_of, connect, side_file
from inglenook.storage.recovery.backups import Backups

_WITHOUT_LOCKS = "win32-none" if sys.platform == "win32" else "unix-none"
_ADDED_COLUMN = re.compile(r"ALTER TABLE (\w+) ADD COLUMN (\w+) .* DEFAULT (.+)")


def open_for_reading(path: Path, backups: Backups) -> sqlite3.Connection | None:
    """For one transaction only: it either keeps other processes out, or misses their changes."""
    with suppress(OSError):
        for address in _ways_to_read(path, backups):
            try:
                with explain_sqlite_errors(path):
                    return _open(address, path)
            except (LockedError, DamageError):
                raise
            except UserError:
                continue
    return None


def _ways_to_read(path: Path, backups: Backups) -> list[str]:
    is_gone = not path.parent.is_dir() or is_unplugged(path) or is_unplugged(backups.folder)
    if is_gone or path.is_dir():  # On Windows a folder has no size, like a new history.
        return []
    if not path.exists() or not path.stat().st_size:
        return [] if backups.all() else [":memory:"]
    address, log = address_of(path), side_file(path, "-wal")
    may_write = os.access(log.parent, os.W_OK) and os.access(path, os.W_OK)
    ways = [address] if may_write else []
    if not log.exists() or not log.stat().st_size:
        ways.append(f"{address}?immutable=1")
    elif not may_write:  # A killed process has left the latest changes in the log.
        ways.append(f"{address}?mode=ro&vfs={_WITHOUT_LOCKS}")
    return ways


def _open(address: str, path: Path) -> sqlite3.Connection:
    # In this mode the log's index is kept in memory, and not in a file.
    db = connect(address, "locking_mode=EXCLUSIVE", wait_s=0)
    try:
        if address == ":memory:":
            migrate(db, path)
        elif not (version := version_of(db, path)):  # Its creation was cut short.
            db.close()
            return _open(":memory:", path)
        else:
            _stand_in_for_upgrades(db, version)
        db.execute("PRAGMA query_only=ON")
    except BaseException:
        db.close()
        raise
    return db


def _stand_in_for_upgrades(db: sqlite3.Connection, version: int) -> None:
    """An older file can't be upgraded here, so temporary tables and views add what it lacks."""
    stored = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    views: dict[str, str] = {}
    for number in range(version + 1, max(MIGRATIONS) + 1):
        for statement in MIGRATIONS[number]:
            added = _ADDED_COLUMN.fullmatch(statement)
            if added and (table := added[1]) in stored:
                views[table] = f"{views.get(table, 'rowid AS rowid, *')}, {added[3]} AS {added[2]}"
            elif added or statement.startswith("CREATE TABLE"):
                db.execute(statement.replace("CREATE TABLE", "CREATE TEMP TABLE"))
    for table, columns in views.items():
        db.execute(f"CREATE TEMP VIEW {table} AS SELECT {columns} FROM main.{table}")
