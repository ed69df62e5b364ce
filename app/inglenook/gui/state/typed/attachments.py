"""The files that wait in the composer. Like its text, they stay with their chat."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from threading import Event as Cancel
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer, QObject, Signal
from PySide6.QtGui import QImage

from inglenook.chat.services import Services
from inglenook.core.errors import UserError, explain_file_errors
from inglenook.core.events import Event, Progress, Report
from inglenook.core.messages import PAGE_BREAK, Attachment, File, Image, Part, well_formed
from inglenook.core.phrases import Phrase
from inglenook.core.settings.resolved import Detail
from inglenook.gui.state.models import Models
from inglenook.gui.state.open_chat import OpenChat
from inglenook.gui.state.typed.token_counts import TokenCounts
from inglenook.gui.threads import Threads
from inglenook.gui.throttle import Throttle
from inglenook.storage.records import is_temporary

if TYPE_CHECKING:
    from inglenook.chat.attachments.attaching import Attached

_GATHER_MS = 250  # Each change stores the whole draft, so many files are added some at a time.


@dataclass(eq=False)
class _PendingFile:
    path: Path
    owner: str | None
    read: Callable[[Report, Cancel], "Attached"]
    replaces: File | None = None
    cancel: Cancel = field(default_factory=Cancel)


class Attachments(QObject):
    """Files are read one after another, so that they keep their order."""

    changed = Signal()
    advanced = Signal()  # Only `being_read` or `progress` has changed.
    refused = Signal(object, object)  # The path, and the error.
    listed = Signal(object)  # A folder's listing.

    def __init__(
        self, services: Services, threads: Threads, chat: OpenChat, models: Models
    ) -> None:
        super().__init__(threads)
        self._services, self._threads, self._chat = services, threads, chat
        self._owner = chat.id
        self._known: dict[str | None, tuple[File, ...]] = {}
        self._waiting = deque[_PendingFile]()  # The first is being read.
        self._arrived: list[tuple[_PendingFile, list[File]]] = []
        self._gathering = Throttle(self, _GATHER_MS, self._add_arrived)
        self._paths: dict[File, Path] = {}
        self.listings: dict[File, list[Phrase]] = {}
        self.progress: Progress | None = None
        self.tokens = TokenCounts(services, threads, chat, models, lambda: self.files)
        self.changed.connect(self.tokens.count)
        chat.switched.connect(self._on_switched)
        chat.changed.connect(self._on_chat_changed)
        self._on_switched()

    @property
    def files(self) -> tuple[File, ...]:
        return self._known.get(self._owner, ())

    @property
    def being_read(self) -> list[Path]:
        readings = (*self._waiting, *(reading for reading, _ in self._arrived))
        return [reading.path for reading in readings if reading.owner == self._owner]

    def read(self, paths: Sequence[Path]) -> None:
        self._enqueue(*(_PendingFile(p, self._owner, partial(self.attached, p)) for p in paths))

    def read_picture(self, picture: QImage) -> None:
        read = partial(self.attached, picture)
        self._enqueue(_PendingFile(Path(self.tr("Pasted picture")), self._owner, read))

    def read_as(self, source: Path | Attachment, encoding: str) -> None:
        """Reads a file that was refused, or an attached one again."""
        file = source if isinstance(source, Attachment) else None
        path = self._paths.get(source) if isinstance(source, Attachment) else source

        def read(_report: Report, cancel: Cancel) -> "Attached":
            from inglenook.chat.attachments.attaching import Attached, read_as

            if file and not (path and path.is_file()):  # As after a restart.
                data = file.text.encode(file.encoding, "replace")
            else:
                with explain_file_errors(named):
                    data = named.read_bytes()
            return Attached([read_as(self._services.documents, named.name, data, encoding, cancel)])

        named = path or Path(source.name)
        self._enqueue(_PendingFile(named, self._owner, read, file))

    def stop_reading(self) -> None:
        for reading in list(self._waiting):
            if reading.owner == self._owner:
                reading.cancel.set()
                if reading is not self._waiting[0]:
                    self._waiting.remove(reading)
        self.advanced.emit()

    def add(self, files: Sequence[File], chat_id: str | None) -> None:
        self._store(chat_id, (*self._known.get(chat_id, ()), *files))

    def remove(self, *files: File) -> None:
        gone = set(files)
        self._store(self._owner, tuple(file for file in self.files if file not in gone))

    def set_detail(self, picture: Image, detail: Detail) -> None:
        changed = replace(picture, detail=detail)
        self._store(self._owner, tuple(changed if f == picture else f for f in self.files))

    def add_pasted(self, text: str) -> None:
        clean = well_formed(text.replace("\r\n", "\n").replace(PAGE_BREAK, "\n"))
        self.add([Attachment(self.tr("Pasted text"), clean)], self._chat.id)

    def attached(self, source: Path | QImage, report: Report, cancel: Cancel) -> "Attached":
        """Reads a file, a folder or a pasted picture. Not for the GUI thread."""
        from inglenook.chat.attachments.attaching import Attached, attach

        documents = self._services.documents
        if isinstance(source, Path):
            return attach(documents, source, "", report, cancel)
        source.save(file := QBuffer(), "PNG", 90)  # type: ignore[call-overload]  # Quickly.
        name = Path(self.tr("Pasted picture"))
        return Attached(documents.read_files(name, "", cancel, bytes(file.data().data())))

    def _enqueue(self, *readings: _PendingFile) -> None:
        was_idle = not self._waiting
        self._waiting += readings
        if was_idle and readings:
            self._read_next()
        self.advanced.emit()

    def _read_next(self) -> None:
        reading, outcome = self._waiting[0], list["Attached | UserError"]()

        def work(report: Report, cancel: Cancel) -> None:
            try:
                attached = reading.read(report, cancel)
                blobs = self._services.history.of(reading.owner).blobs
                outcome.append(replace(attached, files=blobs.take(attached.files)))
            except UserError as error:
                outcome.append(error)

        def on_event(event: Event) -> None:
            if isinstance(event, Progress):
                self.progress = event
                self.advanced.emit()

        reading.cancel = self._threads.start(work, on_event, on_end=lambda: self._on_end(*outcome))

    def _on_end(self, outcome: "Attached | UserError | None" = None) -> None:
        reading, self.progress = self._waiting.popleft(), None
        if isinstance(outcome, UserError):
            self.refused.emit(reading.path, outcome)
        elif outcome and not reading.cancel.is_set():
            first = outcome.files[0]
            self._arrived.append((reading, outcome.files))
            if isinstance(first, Attachment) and first.encoding:
                self._paths[first] = reading.path
            if outcome.listing:
                self.listings[first] = outcome.listing
                self.listed.emit(outcome.listing)
        if self._waiting:
            self._read_next()
            self._gathering.request()
        else:
            self._add_arrived()

    def _add_arrived(self) -> None:
        arrived, self._arrived = self._arrived, []
        self._gathering.stop()
        for owner in {reading.owner for reading, _ in arrived}:
            own = [
                (reading.replaces, files) for reading, files in arrived if reading.owner == owner
            ]
            changes = {old: files[0] for old, files in own if old}
            kept = (changes.get(file, file) for file in self._known.get(owner, ()))
            self._store(owner, (*kept, *(file for old, files in own if not old for file in files)))
        for reading, files in arrived:
            if any(isinstance(file, Image) for file in files):
                self._take_off_the_disk(reading.owner, files)
        self.advanced.emit()

    def _store(self, chat_id: str | None, files: tuple[File, ...]) -> None:
        if (files := tuple(dict.fromkeys(files))) != self._known.get(chat_id, ()):
            self._known[chat_id] = files
            store = partial(self._services.history.chats.set_draft_attachments, chat_id, files)
            text = "\n\n".join(f.text if isinstance(f, Attachment) else f.name for f in files)
            self._chat.backlog.write((Attachment, chat_id), store, text, chat_id)
            held = {file for draft in self._known.values() for file in draft}
            held.update(files[0] for _, files in self._arrived)
            self._paths = {file: path for file, path in self._paths.items() if file in held}
            self.listings = {file: lines for file, lines in self.listings.items() if file in held}
            self.changed.emit()

    def _on_switched(self) -> None:
        owner = self._owner = self._chat.id
        if owner not in self._known:
            self._known[owner] = ()
            stored = partial(self._services.history.chats.draft_attachments, owner)
            self._threads.call(stored, partial(self._on_read, owner), lambda _error: None)
        self.changed.emit()

    def _on_read(self, chat_id: str | None, parts: tuple[Part, ...]) -> None:
        files = tuple(part for part in parts if isinstance(part, (Attachment, Image)))
        if self._known[chat_id]:
            self.add(files, chat_id)
        elif files:  # They are stored already, and a full disk would only call them unsaved.
            self._known[chat_id] = files
            self.changed.emit()

    def _on_chat_changed(self) -> None:
        """A new chat got its id, or lost it again."""
        if self._owner != self._chat.id:
            files, before, self._owner = self.files, self._owner, self._chat.id
            for reading in (*self._waiting, *(reading for reading, _ in self._arrived)):
                reading.owner = self._owner if reading.owner == before else reading.owner
            self.add(files, self._owner)
            self._store(before, ())
            self._take_off_the_disk(self._owner, files)

    def _take_off_the_disk(self, chat_id: str | None, files: Sequence[File]) -> None:
        """A chat that was made temporary had been a new one, whose draft is stored."""
        if is_temporary(chat_id):
            erase = partial(self._services.history.erase_old_draft, files)
            # It may read every message, so it only waits for the draft's removal.
            self._threads.after_calls(lambda: self._threads.start(lambda *_: erase()))
