"""Gives a database a new first page. Without its own, SQLite can find none of its tables."""

import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from inglenook.storage.migrations import migrate

# In the header. Zero makes SQLite go by the file's length.
_PAGE_COUNT = slice(28, 32)


def copy_with_first_page(damaged: Path, copy: Path, tables: Sequence[str]) -> None:
    """The first format's tables begin on the same pages in every file but a backup."""
    page = _first_page(copy.with_name("pattern"), tables)
    shutil.copyfile(damaged, copy)
    with suppress(FileNotFoundError):
        shutil.copyfile(f"{damaged}-wal", f"{copy}-wal")
    with copy.open("r+b") as file:
        file.write(page)


def _first_page(path: Path, tables: Sequence[str]) -> bytearray:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as fresh:
        migrate(fresh, path)
        entries = fresh.execute("SELECT * FROM sqlite_master WHERE type = 'table'").fetchall()
    # The whole schema would spill onto other pages, so this lists only what is wanted.
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode=WAL; PRAGMA writable_schema=ON")
        wanted = (entry for entry in entries if entry[1] in tables)
        db.executemany("INSERT INTO sqlite_master VALUES (?, ?, ?, ?, ?)", wanted)
    page = bytearray(path.read_bytes())
    page[_PAGE_COUNT] = bytes(4)
    return page
