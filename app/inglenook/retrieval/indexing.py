"""Brings an index's passages up to date with the files."""

import time
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event as Cancel

from inglenook.core.errors import CancelledError, UserError, check_cancel
from inglenook.core.events import Event, Progress
from inglenook.core.phrases import Phrase
from inglenook.documents.passages import Passage, passages_of
from inglenook.documents.reader_pool import DocumentReaders
from inglenook.retrieval.index import PASSAGE_BYTES, File, Index
from inglenook.retrieval.scanning import scan, stamp_of

MAX_PASSAGES = 2_000_000
_COMMIT_S, _TRIES = 0.5, 2
# Beside the user's answer, reading takes one part in this many of the time.
_PAUSE_FACTOR, _POLL_S = 30, 0.1
_READING = Phrase("progress", "Reading files: {done:,} of {count:,}")
_CHANGING = Phrase("notices", "It kept changing while it was read, and is tried again next time.")
_FULL = Phrase(
    "notices", "The project is full, at {limit:,} passages. Divide it into several."
).fill(limit=MAX_PASSAGES)


@dataclass(frozen=True)
class Indexer:
    documents: DocumentReaders
    user_is_waiting: Callable[[], bool]
    cancel: Cancel

    def update(self, index: Index, roots: Sequence[Path]) -> Generator[Event, None, None]:
        """What was read is committed twice a second, so a kill loses no more than that."""
        yield Progress(Phrase("progress", "Looking for changed files"))
        found = scan(roots, known := index.files(), self.cancel)
        changed = [
            f for path, f in found.present.items() if known.get(path, File("")).stamp != f.stamp
        ]
        alike = defaultdict[str, list[str]](list)
        for file in found.gone:
            alike[_likeness(file)].append(file.path)
        renamed = {
            file.path: alike[_likeness(file)].pop()
            for file in changed
            if file.path not in known and alike.get(_likeness(file))
        }
        with index.transaction(write=True):
            for path in (path for paths in alike.values() for path in paths):
                check_cancel(self.cancel)
                index.delete(path)
            for path, reason in found.skipped.items():
                index.put(File(path), [], reason)
            index.note_volumes(f for path, f in found.present.items() if known.get(path, f) != f)
        # Small files first, so that most can be searched early.
        waiting = sorted(changed, key=lambda file: -int(file.stamp.partition(" ")[0]))
        while waiting:
            done = len(changed) - len(waiting)
            yield Progress(_READING.fill(done=done, count=len(changed)), done / len(changed))
            started = time.monotonic()
            self._read_some(index, waiting, renamed, started + _COMMIT_S)
            until = time.monotonic() + (time.monotonic() - started) * _PAUSE_FACTOR
            while waiting and self.user_is_waiting() and time.monotonic() < until:
                check_cancel(self.cancel)
                time.sleep(_POLL_S)

    def _read_some(
        self, index: Index, waiting: list[File], renamed: dict[str, str], until: float
    ) -> None:
        read = []
        with suppress(CancelledError):  # What was read until then is kept.
            while waiting and not self.cancel.is_set():
                if outcome := self._read(waiting.pop()):
                    read.append(outcome)
                if time.monotonic() > until or self.user_is_waiting():
                    break
        with index.transaction(write=True):
            room = MAX_PASSAGES - index.passage_count()
            for file, passages, problem in read:
                was = renamed.get(file.path, "")
                room += index.passage_count(was or file.path)
                if len(passages) > room:
                    index.put(file._replace(stamp=""), [], _FULL, was)
                else:
                    index.put(file, passages, problem, was)
                    room -= len(passages)
        check_cancel(self.cancel)

    def _read(self, file: File) -> tuple[File, list[Passage], Phrase | None] | None:
        """None if it has gone meanwhile, which is for the next scan to judge."""
        path = Path(file.path)
        for _ in range(_TRIES):
            text, problem = None, None
            try:
                text = self.documents.read(path, "", self.cancel)
            except UserError as error:
                problem = error.phrase
            try:
                stamp = stamp_of(path.stat())
            except OSError:
                return None
            if stamp == file.stamp:
                may_pass = problem is not None and not _opens(path)
                passages = list(passages_of(text, PASSAGE_BYTES)) if text else []
                return file._replace(stamp="" if may_pass else stamp), passages, problem
            file = file._replace(stamp=stamp)
        return file._replace(stamp=""), [], _CHANGING


def _likeness(file: File) -> str:
    """What a renamed file keeps. A wrong match does no harm, as the file is read anyway."""
    return file.stamp.partition("/")[0]


def _opens(path: Path) -> bool:
    """A file that another program has locked can become readable without changing."""
    try:
        with path.open("rb") as file:
            file.read(1)
    except OSError:
        return False
    return True
