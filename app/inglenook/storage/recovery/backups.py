"""Copies of the database: one for each of the last days on which it changed."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Event as Cancel

from inglenook.core.errors import DiskFullError, disk_full, explain_file_errors
from inglenook.core.files.atomic import publish
from inglenook.core.files.locks import Lock
from inglenook.core.files.private import close_to_others, make_private_file, make_private_folder
from inglenook.storage.database.errors import damage_in, explain_sqlite_errors
from inglenook.storage.database.uri import address_of, connect, side_file
from inglenook.storage.recovery.erasure import Erased, chats_of, delete_rows, merge_the_index

DAYS_KEPT = 3
STEPS_BETWEEN_CHECKS = 100_000
_EVERY_S = 3600
# A backup must not take the room that the next message needs.
_SPARE_BYTES = 200_000_000
# The clock can be set back, so each backup has a serial number, in this field of its header.
_SERIAL = "PRAGMA application_id"
_MAX_SERIAL = 2**24


class Backups:
    def __init__(self, database: Path) -> None:
        self._database = database
        self.folder = database.with_name("backups")
        self._stale = self.folder / "stale"

    def all(self) -> list[Path]:
        """The newest first."""
        paths = self.folder.glob(f"{self._database.stem}-????-??-??.sqlite")
        return sorted(paths, key=lambda path: (_age_marks(path), path), reverse=True)

    @property
    def are_stale(self) -> bool:
        """An earlier release left this mark if they hold deleted chats, without saying which."""
        return os.path.exists(self._stale)  # noqa: PTH110  # Unlike Path's, it never raises.

    def is_due(self, last_id: int) -> bool:
        """`last_id` is the database's `last_message_id`."""
        if not (newest := next(iter(self.all()), None)):
            return True
        made, changed = newest.stat().st_mtime, self._database.stat().st_mtime
        with suppress(FileNotFoundError):
            if (log := side_file(self._database, "-wal").stat()).st_size:
                changed = max(changed, log.st_mtime)
        is_recent = abs(time.time() - made) < _EVERY_S
        is_unchanged = changed <= made <= time.time() and _age_marks(newest)[1] == last_id
        return not is_recent and not is_unchanged

    @contextmanager
    def held(self) -> Iterator[None]:
        """The lock for making or changing any backup."""
        make_private_folder(self.folder)
        with Lock(self.folder / "lock", self.folder).held():
            (self.folder / "unfinished").unlink(missing_ok=True)  # Left by a kill.
            for path in self.all():
                close_to_others(path)
            yield

    def make(self, cancel: Cancel, keep: int = DAYS_KEPT, spare_bytes: int = _SPARE_BYTES) -> None:
        """Writers aren't held up. A damaged database fails here, and so replaces no good copy."""
        if shutil.disk_usage(self.folder).free < self._database.stat().st_size + spare_bytes:
            raise disk_full(self.folder)
        draft = self.folder / "unfinished"
        made = self.folder / f"{self._database.stem}-{time.strftime('%Y-%m-%d')}.sqlite"
        try:
            with explain_file_errors(self.folder), explain_sqlite_errors(self._database):
                self._copy_to(draft, cancel)
                publish(draft, made, private=True)
        finally:
            draft.unlink(missing_ok=True)
        for path in [path for path in self.all() if path != made][keep - 1 :]:
            path.unlink()

    def replace_all(self, erased: Sequence[Erased], cancel: Cancel) -> None:
        """Makes one backup without what was erased. Lacking room, erases it from the old ones."""
        try:
            self.make(
                cancel, keep=1, spare_bytes=0 if self.all() else self._database.stat().st_size
            )
        except DiskFullError:
            for path in self.all() if self.are_stale else ():
                path.unlink()
            self.erase_in_place(erased)
        self._stale.unlink(missing_ok=True)

    def erase_in_place(self, erased: Sequence[Erased]) -> None:
        for path in self.all():
            before = path.stat()
            try:
                with closing(_open_to_change(path)) as db:
                    with db:
                        db.execute("BEGIN")
                        delete_rows(db, erased)
                        _delete_drafts(db)
                        merge_the_index(db)
                    if chats_of(erased):
                        db.execute("VACUUM")
                # Keep its original time.
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
            except (sqlite3.DatabaseError, MemoryError):
                path.unlink()

    def free_room(self) -> bool:
        """Delete the oldest, if it lies on the database's disk and that is short of room.

        A failing disk refuses writes too, and then the backups matter most.
        """
        with suppress(OSError, IndexError):
            oldest, database = self.all()[-1], self._database.stat()
            is_short = shutil.disk_usage(self.folder).free < 2 * database.st_size
            if is_short and oldest.stat().st_dev == database.st_dev:
                oldest.unlink()
                return True
        return False

    def _copy_to(self, draft: Path, cancel: Cancel) -> None:
        make_private_file(draft)
        with closing(connect(address_of(self._database))) as source:
            source.set_progress_handler(cancel.is_set, STEPS_BETWEEN_CHECKS)
            # Copying notices a broken page, but not a garbled row.
            if source.execute("SELECT 1 FROM message WHERE NOT json_valid(parts)").fetchone():
                raise damage_in(self._database)
            source.execute("VACUUM INTO CAST(? AS TEXT)", (os.fsencode(draft),))
        serial = max((_age_marks(path)[0] for path in self.all()), default=0) + 1
        with closing(_open_to_change(draft)) as copy:
            _delete_drafts(copy)
            copy.execute(f"{_SERIAL} = {serial}")


def last_message_id(db: sqlite3.Connection) -> int:
    """It only grows, whatever is deleted."""
    row = db.execute("SELECT max(CAST(seq AS INTEGER)) FROM sqlite_sequence").fetchone()
    return int(row[0] or 0)


def _age_marks(backup: Path) -> tuple[int, int]:
    """The serial number, and the last message's id, which orders those of earlier releases."""
    serial = last_id = 0
    with (
        suppress(sqlite3.DatabaseError),
        closing(connect(f"{address_of(backup)}?mode=ro&immutable=1")) as db,
    ):
        db.execute("PRAGMA writable_schema=ON")  # Otherwise a file that is cut short is refused.
        (serial,) = db.execute(_SERIAL).fetchone()
        last_id = last_message_id(db)
    return serial if 0 <= serial < _MAX_SERIAL else 0, last_id


def _open_to_change(backup: Path) -> sqlite3.Connection:
    """Without a journal file, which would need room, and hold the old text."""
    return connect(address_of(backup), "journal_mode=MEMORY", "secure_delete=ON", "foreign_keys=ON")


def _delete_drafts(db: sqlite3.Connection) -> None:
    """They are sent or erased within minutes, and a backup is kept for days."""
    for (table,) in db.execute(
        "SELECT name FROM sqlite_master WHERE name IN ('draft', 'draft_attachment')"
    ).fetchall():
        db.execute(f"DELETE FROM {table}")
