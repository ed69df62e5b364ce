"""Opening the database's file, and replacing one that is damaged."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from threading import Event as Cancel

from inglenook.core.errors import explain_file_errors
from inglenook.core.files import chat_cache
from inglenook.core.files.atomic import sync_folder
from inglenook.core.files.drives import check_drive
from inglenook.core.files.locks import Lock
from inglenook.core.files.private import close_to_others, make_private_file, make_private_folder
from inglenook.core.phrases import Phrase
from inglenook.storage.blobs import Blobs
from inglenook.storage.database.errors import damage_in, explain_sqlite_errors
from inglenook.storage.database.migrations import MIGRATIONS, migrate, version_of
from inglenook.storage.database.uri import address_of, connect, side_file
from inglenook.storage.recovery.backups import STEPS_BETWEEN_CHECKS, Backups
from inglenook.storage.recovery.erasure import ErasedList

WAIT_S = 10
_ENDINGS = ("", "-wal", "-shm", "-journal")
# With less free than this, the cache gives way to the chats.
_NEARLY_FULL_BYTES = 50_000_000
_PRAGMAS = (
    "synchronous=FULL",
    "fullfsync=ON",  # On a Mac, a plain sync leaves the data in the drive's own cache.
    "foreign_keys=ON",
    "secure_delete=ON",
)


class DatabaseFile:
    """Only a repair waits for another process. The rest raises LockedError at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.backups = Backups(path)
        self.blobs = Blobs(path)
        self.erased = ErasedList(path)
        self.damaged_folder = path.with_name("damaged")
        self._lock = Lock(path.with_suffix(".lock"), path)
        self._opened: int | None = None

    @property
    def is_erasing(self) -> bool:
        """Whether something that the user erased may still be in a copy."""
        return os.path.exists(self.erased.path) or self.backups.are_stale  # noqa: PTH110

    @property
    def was_replaced(self) -> bool:
        """Whether a repair or the user has replaced the file since this process opened it."""
        return self.identity() != self._opened

    def open(self) -> sqlite3.Connection:
        with explain_file_errors(self.path), explain_sqlite_errors(self.path):
            if self._is_blank:
                self._create()
            self._opened = self.identity()
            db = self._connect()
            try:
                self._prepare(db)
            except BaseException:
                db.close()
                raise
            return db

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keeps a write from going to a file that another process is about to replace."""
        if not os.access(self.path.parent, os.W_OK):  # Not made yet, or read-only.
            yield
            return
        with self._lock.held():
            self._make_room(0)
            yield

    def repair(self) -> Phrase:
        """The damaged file is moved, once its successor is complete, and never overwritten."""
        with (
            explain_file_errors(self.path),
            explain_sqlite_errors(self.path),
            self._lock.held(WAIT_S),
        ):
            if not self.was_replaced:
                self._rebuild()
        return Phrase(
            "notices",
            "The chat history was damaged or missing, and has been rebuilt from what could still "
            "be read and from any backup. Check your latest chats. A damaged file is kept in "
            "{folder}.",
        ).fill(folder=self.damaged_folder)

    def vacuum(self, cancel: Cancel) -> None:
        """A row that SQLite once moved can have left a copy in a page's unused part."""
        import psutil  # Slow to import, and the window's start doesn't need it.

        with self.writing(), explain_sqlite_errors(self.path), closing(self._connect()) as db:
            if 2 * self.path.stat().st_size > psutil.virtual_memory().available:
                db.execute("PRAGMA temp_store=FILE")
            db.set_progress_handler(cancel.is_set, STEPS_BETWEEN_CHECKS)
            db.execute("VACUUM")

    def sweep_blobs(self) -> None:
        """A damaged file may be the only one that still refers to some."""
        with explain_sqlite_errors(self.path):
            self.blobs.sweep(self.backups.all(), only_expired=any(self.damaged_folder.glob("*")))

    def sweep(self) -> None:
        """Remove a repair's working copies, which a kill leaves behind. Hold the lock."""
        _remove(self._working_copy("rebuilding"))
        shutil.rmtree(self._working_copy("salvaging"), ignore_errors=True)
        if self.path.exists():  # It was never swapped in, and may be stale.
            _remove(self._working_copy("rebuilt"))

    def _working_copy(self, stage: str) -> Path:
        return side_file(self.path, "").with_suffix(f".{stage}")

    def _free_bytes(self) -> int:
        return shutil.disk_usage(side_file(self.path, "").parent).free

    def _make_room(self, needed_bytes: int) -> None:
        with suppress(OSError):
            if self._free_bytes() < needed_bytes + _NEARLY_FULL_BYTES:
                chat_cache.free_room_on(self.path.parent)

    @property
    def _is_blank(self) -> bool:
        return not self.path.exists() or not self.path.stat().st_size

    def _create(self) -> None:
        make_private_folder(self.path.parent)
        with self._lock.held():
            if self._working_copy("rebuilt").exists() and not self.path.exists():
                self._install_rebuilt()  # A repair was cut short.
            if not self._is_blank:
                return
            for place in (self.path, self.backups.folder):
                check_drive(place)
            if self.backups.all():  # An empty history's backups would displace them.
                self._opened = self.identity()
                raise damage_in(self.path)
            make_private_file(self.path)
            with closing(self._connect()) as db:
                migrate(db, self.path)

    def _connect(self) -> sqlite3.Connection:
        return connect(address_of(self.path), *_PRAGMAS, wait_s=0)

    def _prepare(self, db: sqlite3.Connection) -> None:
        outdated = version_of(db, self.path) < max(MIGRATIONS)
        for ending in _ENDINGS:
            close_to_others(side_file(self.path, ending))
        for folder in (self.backups.folder, self.blobs.folder, self.damaged_folder):
            close_to_others(folder)
        # A backup that was put in its place by hand isn't in WAL mode.
        if outdated or db.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
            with self._lock.held():
                migrate(db, self.path)

    def _rebuild(self) -> None:
        from inglenook.storage.recovery.salvage import salvage

        for folder in (self.backups.folder, self.damaged_folder):
            check_drive(folder)
        draft, scratch = self._working_copy("rebuilding"), self._working_copy("salvaging")
        try:
            self.sweep()
            sizes = (
                path.stat().st_size for path in (self.path, *self.backups.all()) if path.exists()
            )
            self._make_room(3 * max(sizes, default=0))
            salvage(draft, side_file(self.path, ""), self.backups, self.erased.all(), scratch)
            shutil.rmtree(scratch, ignore_errors=True)  # No later repair would remove it.
            draft.replace(self._working_copy("rebuilt"))
            self._install_rebuilt()
        finally:
            self.sweep()

    def _install_rebuilt(self) -> None:
        """The old log goes too, or the new file would take it for its own."""
        make_private_folder(folder := self.damaged_folder)
        names = (f"{self.path.stem}-{time.strftime('%Y-%m-%d')}-{n}.sqlite" for n in count(1))
        name = next(name for name in names if not any(folder.glob(f"{name}*")))
        for ending in _ENDINGS:
            with suppress(FileNotFoundError):
                _move(side_file(self.path, ending), folder / f"{name}{ending}")
                close_to_others(folder / f"{name}{ending}")
        self._working_copy("rebuilt").replace(target := side_file(self.path, ""))
        sync_folder(target.parent)

    def identity(self) -> int | None:
        """The file's identity, which changes when a repair replaces it."""
        with suppress(OSError):
            return self.path.stat().st_ino
        return None


def _move(source: Path, target: Path) -> None:
    if source.stat().st_dev == target.parent.stat().st_dev:
        source.rename(target)  # On Windows, `move` would leave a copy of a file that is in use.
    else:
        shutil.move(source, target)


def _remove(database: Path) -> None:
    for ending in _ENDINGS:
        Path(f"{database}{ending}").unlink(missing_ok=True)
