"""Pictures, as files beside the database that are named by the SHA-256 of their content.

Such a file never changes, so all chats, drafts and backups that refer to it share it.
"""

import hashlib
import os
import re
import sqlite3
import time
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from inglenook.core.errors import explain_file_errors
from inglenook.core.files.atomic import replacing
from inglenook.core.files.drives import check_drive
from inglenook.core.files.private import make_private_folder
from inglenook.core.messages import File, Image, Part
from inglenook.storage.database.uri import address_of, connect
from inglenook.storage.parts import dump_parts, structured

_NAME = re.compile("[0-9a-f]{64}")
# In a part of any type, known or not. Typed text can't match, since JSON escapes its quotes.
_REFERENCE = re.compile(f'"sha256": "({_NAME.pattern})"')
# A file is written before the row that refers to it, and a removal from a draft can be undone.
_GRACE_S = 24 * 3600
_EXPIRED = 631_152_000  # 1990: FAT has no dates before 1980.
_PARTS = "SELECT chat_id, parts FROM message"
# A queued message and an open edit are drafts in JSON, kept under their chat's id and a newline.
_PARTS_AND_DRAFTS = f"""{_PARTS}
    UNION ALL SELECT chat_id, text FROM draft_attachment WHERE name = ''
    UNION ALL SELECT substr(chat_id, 1, instr(chat_id, char(10)) - 1), text FROM draft
    WHERE instr(chat_id, char(10))"""


class Blobs:
    def __init__(self, database: Path) -> None:
        self._database = database
        self.folder = database.with_name("blobs")
        self.held: dict[str, bytes] = {}  # Those of temporary chats, which are never written.
        self._writes = True

    def in_memory(self) -> "Blobs":
        """A store that writes no file. Both find what is put into either."""
        blobs = Blobs(self._database)
        blobs.held, blobs._writes = self.held, False
        return blobs

    def put(self, data: bytes) -> str:
        """Returns its hash. A part must refer to it within a day."""
        sha256 = hashlib.sha256(data).hexdigest()
        if not self._writes:
            self.held[sha256] = data
            return sha256
        self.renew([sha256])
        if self._read(sha256) is None:
            check_drive(self.folder)
            with explain_file_errors(self.folder):
                make_private_folder(self.folder)
            with replacing(self.folder / sha256, private=True, wait_s=10) as file:
                file.write(data)
        return sha256

    def take(self, files: Iterable[File]) -> list[File]:
        """Stores the pictures that come with their bytes, and returns them without."""
        return [
            replace(file, sha256=self.put(file.data), data=None)
            if isinstance(file, Image) and file.data
            else file
            for file in files
        ]

    def get(self, sha256: str) -> bytes | None:
        """None if it is missing or damaged."""
        return self.held.get(sha256) or self._read(sha256)

    def _read(self, sha256: str) -> bytes | None:
        with suppress(OSError):
            if _NAME.fullmatch(sha256):  # An imported name could be any path.
                data = (self.folder / sha256).read_bytes()
                return data if hashlib.sha256(data).hexdigest() == sha256 else None
        return None

    def renew(self, hashes: Iterable[str]) -> None:
        """Keep them for another day, even if nothing refers to them."""
        self._set_time(hashes, time.time())

    def hold(self, hashes: Iterable[str]) -> bool:
        """Copies them to RAM, and gives their files up to `sweep`. Returns whether any had one."""
        found = {sha256: data for sha256 in hashes if (data := self._read(sha256))}
        self.held.update(found)
        self._set_time(found, _EXPIRED)
        return bool(found)

    def expire(self, db: sqlite3.Connection, chat_ids: Sequence[str]) -> None:
        """Call before erasing these chats: the next `sweep` deletes what only they refer to."""
        for chat_id in chat_ids if self.folder.exists() else ():
            self._set_time(_references(db, _PARTS_AND_DRAFTS, chat_id), _EXPIRED)

    def sweep(self, backups: Sequence[Path], *, only_expired: bool) -> None:
        """Delete those that no message, draft or backup refers to."""
        limit = _EXPIRED + _GRACE_S if only_expired else time.time() - _GRACE_S

        def is_old(path: Path) -> bool:
            with suppress(FileNotFoundError):
                return path.stat().st_mtime < limit
            return False

        check_drive(self.folder)
        # A killed writer's scratch file has the hash in its name too.
        unused = {p.name for p in self.folder.glob("*") if _NAME.search(p.name) and is_old(p)}
        if unused:
            unused -= _references_in(self._database, _PARTS_AND_DRAFTS)
        for backup in backups if unused else ():
            with suppress(sqlite3.DatabaseError):
                unused -= _references_in(backup, _PARTS)
        # One may have been put again meanwhile.
        for path in filter(is_old, map(self.folder.joinpath, unused)):
            path.unlink(missing_ok=True)

    def _set_time(self, hashes: Iterable[str], seconds: float) -> None:
        for sha256 in filter(_NAME.fullmatch, hashes):
            with suppress(OSError):
                os.utime(self.folder / sha256, (seconds, seconds))


def hashes_in(parts: Iterable[Part]) -> list[str]:
    return _REFERENCE.findall(dump_parts(structured(parts)))


def _references_in(database: Path, query: str) -> set[str]:
    """On a connection of its own, since reading every message would hold up the shared one."""
    with closing(connect(f"{address_of(database)}?mode=ro")) as db:
        return _references(db, query)


def _references(db: sqlite3.Connection, query: str, chat_id: str | None = None) -> set[str]:
    condition, values = ("", []) if chat_id is None else ("AND chat_id = ?", [chat_id])
    rows = db.execute(
        f"""SELECT parts FROM ({query}) WHERE instr(parts, '"sha256"') {condition}""", values
    )
    return {sha256 for (parts,) in rows for sha256 in _REFERENCE.findall(parts)}
