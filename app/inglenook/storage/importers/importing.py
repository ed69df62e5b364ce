"""Recognises each chat's format and imports it. A damaged chat costs only itself."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from inglenook.core.errors import UserError, explain_file_errors
from inglenook.core.events import Progress
from inglenook.core.phrases import Phrase
from inglenook.storage.history import History
from inglenook.storage.importers import chatgpt, claude, lm_studio, open_webui, own_json
from inglenook.storage.importers.merging import merge, prepare
from inglenook.storage.importers.records import Records
from inglenook.storage.importers.shapes import IncomingChat, Json, Node
from inglenook.storage.records import Details

# Chats are committed in batches: few enough syncs, and other writers never wait long.
_BATCH_S = 0.1
_MAX_PROBLEMS = 100


@dataclass
class ImportResult:
    chats: int = 0
    messages: int = 0
    unchanged: int = 0
    damaged: int = 0
    broke_off: bool = False
    problems: list[Phrase] = field(default_factory=list)

    def summary(self) -> Phrase:
        return Phrase(
            "notices",
            "Imported chats: {chats:,}, with {messages:,} messages. Already here or empty: "
            "{unchanged:,}. Damaged: {damaged:,}.",
        ).fill(
            chats=self.chats, messages=self.messages, unchanged=self.unchanged, damaged=self.damaged
        )


def import_files(
    history: History, paths: Sequence[Path], report: Callable[[Progress], None]
) -> ImportResult:
    """One bad file among several is reported, and the others are read."""
    result = ImportResult()
    for path in paths:
        try:
            _import_file(history, path, report, result)
        except UserError as error:
            if len(paths) == 1:
                raise
            result.broke_off = True
            result.problems.append(error.phrase)
    return result


def _import_file(
    history: History, path: Path, report: Callable[[Progress], None], result: ImportResult
) -> None:
    """Adds to `result`. `report` may raise to stop; the chats imported so far stay."""
    records = Records(path)
    number = 0
    batch: list[tuple[IncomingChat, list[tuple[Node, Details]]]] = []
    recognised = False
    due = time.monotonic() + _BATCH_S

    def commit() -> None:
        with history.messages.in_bulk():
            for incoming, nodes in batch:
                changed, added = merge(history, incoming, nodes)
                result.chats += changed
                result.unchanged += not changed
                result.messages += added
        batch.clear()

    with explain_file_errors(path):
        for number, record in enumerate(records, 1):
            try:
                reader = _reader(record)
                recognised = True
                incoming = reader(record)
                batch.append((incoming, prepare(incoming)))
            except (UserError, ValueError, LookupError, TypeError, AttributeError) as error:
                _note_damage(result, number, record, error)
            if time.monotonic() > due:
                commit()
                report(Progress(Phrase("progress", "Importing"), records.fraction))
                due = time.monotonic() + _BATCH_S
        commit()
    if not recognised and (records.problems or number or not records.found_json):
        raise records.problems[0] if records.problems else _unknown_format(path)
    result.broke_off |= bool(records.problems)
    result.problems += [problem.phrase for problem in records.problems]


def _reader(record: Any) -> Callable[[Json], IncomingChat]:
    if isinstance(record, dict):
        if "inglenook" in record:
            return own_json.read
        if "mapping" in record:
            return chatgpt.read
        if "chat_messages" in record:
            return claude.read
        if "history" in record or "chat" in record:
            return open_webui.read
        slots = record.get("messages")
        if isinstance(slots, list) and ("versions" in slots[0] if slots else "createdAt" in record):
            return lm_studio.read
        if "create_time" in record:  # ChatGPT exports empty shells too.
            return lambda shell: chatgpt.read(shell | {"mapping": {}})
    raise ValueError("it is in no known format")


def _note_damage(result: ImportResult, number: int, record: Any, error: Exception) -> None:
    result.damaged += 1
    if len(result.problems) < _MAX_PROBLEMS:
        title = record.get("title") or record.get("name") if isinstance(record, dict) else None
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        phrase = Phrase(
            "notices", "Chat {number} (“{title}”) is damaged and was skipped: {reason}."
        )
        result.problems.append(
            phrase.fill(
                number=number, title=str(title or "?")[:80], reason=reason[:200].rstrip(".")
            )
        )


def _unknown_format(path: Path) -> UserError:
    return UserError(
        Phrase(
            "errors",
            "{path} holds no chats in a known format. Choose an export from Inglenook, ChatGPT, "
            "Claude, Open WebUI or LM Studio, as JSON or zip.",
        ),
        path=path,
    )
