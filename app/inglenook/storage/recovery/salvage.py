"""Builds a sound database from the rows that a damaged one and its backups still yield."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from inglenook.core.errors import MALFORMED
from inglenook.core.files.private import make_private_file, make_private_folder
from inglenook.core.titles import title_for
from inglenook.storage.database.migrations import migrate, version_of
from inglenook.storage.database.uri import address_of, connect
from inglenook.storage.folding import plain
from inglenook.storage.records import Chat, Project, StoredMessage
from inglenook.storage.recovery.backups import Backups
from inglenook.storage.recovery.erasure import Erased, delete_rows
from inglenook.storage.recovery.first_page import mended_copies
from inglenook.storage.search import index_messages

_LASTING = ("chat", "message", "trace", "project")
_DRAFTS = ("draft", "draft_attachment")  # Not taken from backups: they have been sent since.
_READERS: dict[str, Callable[[sqlite3.Row], Chat | StoredMessage]] = {
    "chat": Chat.from_row,
    "message": StoredMessage.from_row,
}
# The steps past unreadable rows grow, so that these reach about 200,000 rows on.
_MAX_FAILURES_IN_A_ROW, _FAILURES_FOR_A_STEP = 5000, 64
_MENDS = (
    """UPDATE message SET parent_id = (
        SELECT max(id) FROM message AS other
        WHERE chat_id = message.chat_id AND id < message.id AND NOT deleted
    ) WHERE parent_id IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM message AS parent
        WHERE id = message.parent_id AND chat_id = message.chat_id AND id < message.id
        AND (message.deleted OR NOT deleted)
    )""",
    # A chat from a backup may be older than its messages.
    "CREATE TEMP VIEW shown AS SELECT * FROM message WHERE NOT deleted",
    """UPDATE chat SET (leaf_id, updated) = (
        SELECT max(id), max(chat.updated, coalesce(max(created), 0))
        FROM shown WHERE chat_id = chat.id
    ) WHERE NOT EXISTS (SELECT 1 FROM shown WHERE id = chat.leaf_id AND chat_id = chat.id)
        OR EXISTS (SELECT 1 FROM shown WHERE chat_id = chat.id AND created > chat.updated)
        OR EXISTS (SELECT 1 FROM shown WHERE chat_id = chat.id AND parent_id = chat.leaf_id)""",
    "DELETE FROM trace WHERE message_id NOT IN (SELECT id FROM message)",
    # An answer that is still being written must not meet another under its lost id.
    "DELETE FROM sqlite_sequence",
    "INSERT INTO sqlite_sequence SELECT 'message', coalesce(max(id), 0) + 100000 FROM message",
)


def salvage(
    target: Path, damaged: Path, backups: Backups, erased: Sequence[Erased], scratch: Path
) -> None:
    """Of a row that several have, the first is taken. Older backups stand in for a damaged one."""
    make_private_file(target)
    with closing(connect(address_of(target), "fullfsync=ON", "secure_delete=ON")) as db, db:
        migrate(db, target)
        db.execute("BEGIN")
        lists_all_chats = (
            damaged.exists() and _copy(damaged, db, ["chat"]) and _has_rows(db, "chat")
        )
        if damaged.exists() and not (_copy(damaged, db, _LASTING + _DRAFTS) or _has_rows(db)):
            _copy_past_the_first_page(damaged, db, scratch)
        is_wanted = _filter_for_backups(
            db, erased, only_listed=backups.are_stale and lists_all_chats
        )
        for backup in backups.all():
            if _copy(backup, db, _LASTING, is_wanted):
                break
        # A chat that is out of the trash has been imported again since.
        query = "SELECT id FROM chat WHERE trashed = 1 UNION SELECT id FROM project"
        trashed = {id_ for (id_,) in db.execute(query)}
        delete_rows(db, [entry for entry in erased if entry.message_id or entry.chat_id in trashed])
        _add_lost_chats(db)
        for statement in _MENDS:
            db.execute(statement)
        rows = db.execute("SELECT *, '[]' AS versions FROM shown")
        while batch := rows.fetchmany(5000):
            index_messages(db, map(StoredMessage.from_row, batch))


def _filter_for_backups(
    db: sqlite3.Connection, erased: Sequence[Erased], *, only_listed: bool
) -> Callable[[str], bool]:
    """Which chats a backup may add to those in `db`, by their id."""
    listed = {chat_id for (chat_id,) in db.execute("SELECT id FROM chat")}
    gone = {entry.chat_id for entry in erased if entry.message_id is None}
    return lambda chat_id: chat_id not in gone and (chat_id in listed or not only_listed)


def _copy(
    path: Path,
    db: sqlite3.Connection,
    tables: Sequence[str],
    is_wanted: Callable[[str], bool] = lambda _chat_id: True,
    *,
    named: Path | None = None,
) -> bool:
    """Whether all of it could be read."""
    with closing(connect(f"{address_of(path)}?mode=ro")) as source:
        try:
            # Otherwise a file that is cut short is refused.
            source.execute("PRAGMA writable_schema=ON")
            version_of(source, named or path)
            present = {name for (name,) in source.execute("SELECT name FROM sqlite_master")}
        except sqlite3.DatabaseError as error:
            _raise_if_passing(error)
            return False
        whole = "message" in present
        for table in filter(present.__contains__, tables):
            columns = {column["name"] for column in db.execute(f"PRAGMA table_info({table})")}
            for row in _rows_of(source, table):
                if row is None or not columns.issuperset(row.keys()[2:]):
                    whole = False
                else:
                    whole &= _keep(db, table, row, is_wanted)
        return whole


def _copy_past_the_first_page(damaged: Path, db: sqlite3.Connection, scratch: Path) -> None:
    make_private_folder(scratch)
    for copy in mended_copies(damaged, scratch):
        _copy(copy, db, _LASTING + _DRAFTS, named=damaged)
        if _has_rows(db):
            return


def _has_rows(db: sqlite3.Connection, table: str = "message") -> bool:
    return bool(db.execute(f"SELECT 1 FROM {table}").fetchone())


def _rows_of(source: sqlite3.Connection, table: str) -> Iterator[sqlite3.Row | None]:
    """None for each failure. Rows are sought one by one, since a scan ends at a bad page."""
    query = f"""SELECT rowid AS place, '[]' AS versions, * FROM {table}
        WHERE rowid > ? ORDER BY rowid LIMIT 1"""
    last = failures = 0
    while failures < _MAX_FAILURES_IN_A_ROW and last < 2**62:
        try:
            if not (row := source.execute(query, (last,)).fetchone()):
                return
            last, failures = max(last + 1, row["place"]), 0
        except (sqlite3.DatabaseError, MemoryError) as error:
            _raise_if_passing(error)
            row, last, failures = None, last + 1 + failures // _FAILURES_FOR_A_STEP, failures + 1
        yield row


def _raise_if_passing(error: Exception) -> None:
    """Raises for a temporary error: the rows may be intact, so the repair must wait for them."""
    passing = (
        sqlite3.SQLITE_BUSY,
        sqlite3.SQLITE_LOCKED,
        sqlite3.SQLITE_CANTOPEN,
        sqlite3.SQLITE_FULL,
    )
    if getattr(error, "sqlite_errorcode", 0) & 0xFF in passing:
        raise error


def _keep(
    db: sqlite3.Connection, table: str, row: sqlite3.Row, is_wanted: Callable[[str], bool]
) -> bool:
    """Inserts by column name, since a file of an older format lacks some columns."""
    names, values = ", ".join(row.keys()[2:]), row[2:]
    try:
        if table == "project":
            Project.from_row(row)
        elif table in _READERS:
            int(_READERS[table](row).created)
            if not is_wanted(row["id" if table == "chat" else "chat_id"]):
                return True
        places = ", ".join("?" * len(values))
        db.execute(f"INSERT OR IGNORE INTO {table} ({names}) VALUES ({places})", values)
    except (*MALFORMED, sqlite3.IntegrityError):
        return False
    return True


def _add_lost_chats(db: sqlite3.Connection) -> None:
    firsts = db.execute(
        """SELECT *, min(id), '[]' AS versions FROM message
        WHERE chat_id NOT IN (SELECT id FROM chat) GROUP BY chat_id"""
    )
    for first in map(StoredMessage.from_row, firsts.fetchall()):
        title = title_for(first.text)
        db.execute(
            """INSERT INTO chat
            (id, title, folded_title, created, updated, settings, pinned, folder, trashed)
            VALUES (?, ?, ?, ?, 0, '{}', 0, '', 0)""",
            (first.chat_id, title, plain(title), first.created),
        )
