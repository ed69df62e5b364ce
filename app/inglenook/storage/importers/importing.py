"""Recognises each chat's format and imports it. A damaged chat costs only itself."""

import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from inglenook.core.errors import UserError, explain_file_errors
from inglenook.core.events import Progress
from inglenook.core.messages import File
from inglenook.core.phrases import Phrase
from inglenook.storage.bulk import BulkWriter
from inglenook.storage.history import History
from inglenook.storage.importers import (
    chatgpt,
    claude,
    lm_studio,
    open_webui,
    own_json,
    silly_tavern,
)
from inglenook.storage.importers.incoming import DamagedChatError, IncomingChat, Json
from inglenook.storage.importers.json_records import BrokenJsonError, Record, read_records
from inglenook.storage.importers.merging import Merge, id_of_another
from inglenook.storage.importers.omissions import Omission
from inglenook.storage.importers.sources import JsonFile, Source
from inglenook.storage.importers.tree import arrange

# Takes a file's name and its bytes; gives its text or its pictures, or nothing.
FileReader = Callable[[str, bytes], list[File]]

_REPORT_S = 0.1
_MAX_NAMED = 100
_NO_FORMAT = Phrase("notices", "it is in no known format")
_MALFORMED = Phrase("notices", "a field has an unexpected value")
_UNKNOWN_FORMAT = Phrase(
    "errors",
    "{path} holds no chats in a known format. Choose an export from Inglenook, ChatGPT, "
    "Claude, Open WebUI, LM Studio or SillyTavern, as JSON, JSONL or zip.",
)
_BROKEN = Phrase(
    "errors",
    "{name} isn't whole, valid UTF-8 JSON ({reason}). Export the chats again, and "
    "import that file as it is.",
)
_NOT_DOWNLOADED = Phrase(
    "errors",
    "{name} only lists the files of a Claude export. Download {missing} from its export_url "
    "there into the same folder, and import again.",
)


@dataclass
class ImportResult:
    """`problems` say which chats and files didn't come; `left_out`, what the others lack."""

    chats: int = 0
    messages: int = 0
    unchanged: int = 0
    damaged: int = 0
    broke_off: bool = False
    problems: list[Phrase] = field(default_factory=list)
    left_out: Counter[Omission] = field(default_factory=Counter)

    @property
    def is_whole(self) -> bool:
        return not (self.damaged or self.broke_off or self.left_out[Omission.TURNS])

    def summary(self) -> Phrase:
        return Phrase(
            "notices",
            "Imported chats: {chats:,}, with {messages:,} messages. Already here or empty: "
            "{unchanged:,}. Damaged: {damaged:,}.",
        ).fill(
            chats=self.chats, messages=self.messages, unchanged=self.unchanged, damaged=self.damaged
        )

    def omissions(self) -> list[Phrase]:
        counts = ((kind, self.left_out[kind]) for kind in Omission)
        return [kind.value.fill(count=count) for kind, count in counts if count]


def import_files(
    history: History,
    paths: Sequence[Path],
    report: Callable[[Progress], None],
    read_file: FileReader = lambda _name, _data: [],
) -> ImportResult:
    """One bad file among several is reported, and the others are read.

    `report` may wait, or raise to stop; the chats that were written by then stay.
    """
    return _Import(history, paths, report, read_file).run()


class _Import:
    def __init__(
        self,
        history: History,
        paths: Sequence[Path],
        report: Callable[[Progress], None],
        read_file: FileReader,
    ) -> None:
        self._history, self._report = history, report
        self._read_file: FileReader = lambda name, data: history.blobs.take(read_file(name, data))
        self._given, self._paths = paths, deque(paths)
        self._several = len(paths) > 1
        self._writer = BulkWriter(history, self._show_progress)
        self._result = ImportResult()
        self._source: Source | None = None
        self._report_at = time.monotonic() + _REPORT_S
        # Hashes of the ids and titles in this file: two chats with one id differ in their titles.
        self._titles: dict[int, int] = {}

    def run(self) -> ImportResult:
        result = self._result
        for incoming in self._chats():
            result.left_out[Omission.TURNS] += incoming.left_out.pop(Omission.TURNS, 0)
            if not incoming.nodes:
                result.unchanged += 1
                continue
            title = hash(incoming.title)
            if self._titles.setdefault(hash(incoming.id), title) != title:
                incoming.id = id_of_another(incoming)
            (merge := Merge(self._history, self._writer, incoming)).write()
            result.chats += merge.changed
            result.unchanged += not merge.changed
            result.messages += merge.added
            if merge.changed:
                result.left_out += incoming.left_out
        self._writer.flush()
        self._writer.remove_abandoned()
        if (count := result.damaged - _MAX_NAMED) > 0:
            more = Phrase("notices", "More chats that are damaged and were skipped: {count:,}.")
            result.problems.append(more.fill(count=count))
        return result

    def _tick(self) -> None:
        if time.monotonic() > self._report_at:
            self._show_progress()

    def _show_progress(self) -> None:
        if self._source:
            self._report(Progress(Phrase("progress", "Importing"), self._source.fraction))
            self._report_at = time.monotonic() + _REPORT_S

    def _chats(self) -> Iterator[IncomingChat]:
        result, done = self._result, set()
        while self._paths:
            path = self._paths.popleft()
            if self._several and claude.COMPANION.fullmatch(path.name):
                result.left_out[Omission.OTHER_FILES] += 1
                continue
            try:
                with explain_file_errors(path):
                    if path.absolute() not in done:
                        done.add(path.absolute())
                        yield from self._chats_at(path)
            except UserError as error:
                if not self._several and not result.chats + result.unchanged:
                    raise
                self._break_off(error)

    def _break_off(self, error: UserError) -> None:
        self._result.broke_off = True
        self._result.problems.append(error.phrase)

    def _chats_at(self, path: Path) -> Iterator[IncomingChat]:
        self._source = source = Source(path, self._tick)
        self._recognised = self._is_empty_list = False
        self._number = 0
        for file in source:
            with source.noting_damage():
                try:
                    yield from self._chats_in(file, source, path)
                except BrokenJsonError as error:
                    source.problems.append(UserError(_BROKEN, name=file.name, reason=error.reason))
        if not self._recognised and (source.problems or self._number or not self._is_empty_list):
            raise source.problems[0] if source.problems else UserError(_UNKNOWN_FORMAT, path=path)
        for problem in source.problems:
            self._break_off(problem)

    def _chats_in(self, file: JsonFile, source: Source, path: Path) -> Iterator[IncomingChat]:
        self._titles.clear()
        if silly_tavern.is_its_file(file.name, file.file):
            records = silly_tavern.read_lines(file.name, file.file, source.advance)
        else:
            records = _unwrapped(read_records(file.file, source.advance))
        try:
            first = next(records, None)
        except BrokenJsonError:
            if file.required:
                raise
            first = None
        if first and (names := claude.listed_zips(first.value)):
            self._follow_manifest(names, file, source, path)
        elif not file.required and not (
            first and (first.fault or _reader(first.value, file, self._read_file))
        ):
            self._result.left_out[Omission.OTHER_FILES] += 1
        elif not first:
            self._is_empty_list = True
        else:
            for record in chain([first], records):
                if incoming := self._read(record, file):
                    yield incoming
                self._tick()

    def _follow_manifest(
        self, names: list[str], file: JsonFile, source: Source, path: Path
    ) -> None:
        """Its links need the user's browser, so the zips are looked for beside it."""
        given = source.zip_names | {other.name for other in self._given}
        wanted = [path.with_name(name) for name in dict.fromkeys(names) if name not in given]
        found = [part for part in wanted if os.path.isfile(part)]  # noqa: PTH113  # Never raises.
        self._paths += found
        self._recognised = self._several = True
        if missing := ", ".join(part.name for part in wanted if part not in found):
            source.problems.append(UserError(_NOT_DOWNLOADED, name=file.name, missing=missing))

    def _read(self, record: Record, file: JsonFile) -> IncomingChat | None:
        self._number += 1
        value = record.value
        # ChatGPT exports empty shells too.
        if isinstance(value, dict) and "create_time" in value and not _has_messages(value):
            value = value | {"mapping": {}}
        reader = _reader(value, file, self._read_file)
        self._recognised |= bool(reader or record.fault)
        try:
            if not reader:
                raise DamagedChatError(record.fault or _NO_FORMAT)
            arrange(incoming := reader(value))
        except DamagedChatError as error:
            reason = error.reason
        except KeyError as error:
            reason = Phrase("notices", "{field} is missing").fill(field=str(error)[:80])
        except OverflowError:
            reason = Phrase("notices", "a number is infinity, or too large")
        except (ValueError, LookupError, TypeError, AttributeError):
            reason = _MALFORMED
        else:
            unread = sum(not repeat.all_read for repeat in record.repeats)
            incoming.left_out[Omission.REPEATED_KEYS] += unread
            return incoming
        self._note_damage(record, reason)
        return None

    def _note_damage(self, record: Record, reason: Phrase) -> None:
        self._result.damaged += 1
        if self._result.damaged <= _MAX_NAMED:
            fields = record.value if isinstance(record.value, dict) else {}
            title = str(fields.get("title") or fields.get("name") or record.title or "?")[:80]
            phrase = Phrase(
                "notices", "Chat {number} (“{title}”) is damaged and was skipped: {reason}."
            )
            self._result.problems.append(
                phrase.fill(number=self._number, title=title, reason=reason)
            )


def _unwrapped(records: Iterator[Record]) -> Iterator[Record]:
    for record in records:
        inside = record.value.get("conversations") if isinstance(record.value, dict) else None
        yield from map(Record, inside) if isinstance(inside, list) else [record]


def _has_messages(record: Json) -> bool:
    return any(key in record for key in ("mapping", "chat_messages", "history", "chat", "messages"))


def _reader(
    record: Any, file: JsonFile, read_file: FileReader
) -> Callable[[Json], IncomingChat] | None:
    if not isinstance(record, dict):
        return None
    if "inglenook" in record:
        return own_json.read
    if silly_tavern.LINES in record:
        return silly_tavern.read
    if "mapping" in record:
        return partial(chatgpt.read, upload=partial(_upload, file, read_file))
    if "chat_messages" in record:
        return claude.read
    if "history" in record or "chat" in record:
        return open_webui.read
    if not isinstance(slots := record.get("messages"), list):
        return None
    has_versions = any(isinstance(slot, dict) and "versions" in slot for slot in slots[:1])
    return lm_studio.read if has_versions or (not slots and "createdAt" in record) else None


def _upload(file: JsonFile, read_file: FileReader, file_id: str, name: str) -> list[File]:
    return read_file(name, data) if (data := file.upload(file_id)) else []
