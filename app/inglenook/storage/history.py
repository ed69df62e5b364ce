"""The chats and their messages, in one SQLite file."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from threading import Event as Cancel

from inglenook.core.errors import UserError
from inglenook.core.messages import Part
from inglenook.storage.blobs import hashes_in
from inglenook.storage.chats import Chats
from inglenook.storage.database.connection import Database
from inglenook.storage.database.memory import MemoryDatabase
from inglenook.storage.messages import Messages
from inglenook.storage.projects import Projects
from inglenook.storage.records import TEMPORARY_PREFIX, Chat, is_temporary
from inglenook.storage.revisions import Revisions
from inglenook.storage.traces import Traces


class History:
    def __init__(self, source: Path | MemoryDatabase) -> None:
        self._database = database = Database(source) if isinstance(source, Path) else source
        self.chats = Chats(database, "" if isinstance(source, Path) else TEMPORARY_PREFIX)
        self.projects = Projects(database)
        self.blobs = database.blobs
        self.traces = Traces(database)
        self.messages = Messages(database, self.chats, self.traces)
        self.revisions = Revisions(database, self.chats, self.messages, self.traces)
        self.outside_version = database.outside_version
        self.transaction = database.transaction
        self.write = database.write
        self.finish_erasing = database.finish_erasing
        self.file_identity = database.file_identity
        self.warnings = database.warnings

    @cached_property
    def temporary(self) -> "History":
        """Holds the temporary chats. It writes no file."""
        return History(MemoryDatabase(self._database))

    def of(self, chat_id: str | None) -> "History":
        """Where this chat is kept."""
        return self.temporary if is_temporary(chat_id) else self

    def keep_temporary(self, chat_id: str, draft: Sequence[Part] = ()) -> Chat:
        """Stores a copy of a temporary chat, with all its versions, and its `draft`'s pictures."""
        source = self.temporary
        chat, tree = source.chats.get(chat_id), source.messages.tree(chat_id)
        for sha256 in hashes_in([*draft, *(part for message in tree for part in message.parts)]):
            if data := source.blobs.get(sha256):
                self.blobs.put(data)
        return self.messages.copy_chat(chat, tree, chat.leaf_id, chat.title, source.traces)

    def erase_old_draft(self, parts: Sequence[Part]) -> None:
        """For a draft that has moved to a temporary chat. Its pictures stay in RAM."""
        if self.blobs.hold(hashes_in(parts)):
            self._database.sweep_blobs()
        self._database.forget_old_drafts()

    def replace_path_prefix(self, old: str, new: str) -> None:
        """For a folder that has moved. Chats, answers and projects name models by their paths."""
        starts = [json.dumps(prefix).removesuffix('"') for prefix in (old, new)]
        with self.transaction(write=True) as db:
            for table in ("chat", "message", "project"):
                db.execute(
                    f"UPDATE {table} SET details = replace(details, ?1, ?2)"
                    " WHERE instr(details, ?1)",
                    starts,
                )

    def close(self) -> None:
        self._database.close()
        if "temporary" in vars(self):
            self.temporary.close()

    def back_up(self, cancel: Cancel) -> None:
        """Also finishes what had to wait: unsaved answers, and erasing. It may take a while."""
        if self.messages.unsaved.exist():
            with suppress(UserError):
                self.messages.recover()
        self.finish_erasing(cancel)
        self._database.back_up(cancel)
