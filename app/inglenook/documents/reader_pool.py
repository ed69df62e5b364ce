"""A small pool of processes that read documents, since a parser can crash, hang or fill memory."""

import multiprocessing
import threading
from pathlib import Path
from threading import Event as Cancel

from inglenook.core.errors import ComputeError, UserError, check_cancel
from inglenook.core.messages import Attachment, File
from inglenook.core.phrases import Phrase
from inglenook.documents.limits import MAX_SECONDS, TOO_SLOW, Budget, NoTextError
from inglenook.documents.streams import is_stream, read_stream
from inglenook.processes.calls import Call
from inglenook.processes.child import Child, SilenceError, drain

_PROCESSES = 2  # Each may take all the memory that one file is allowed.
_IDLE_S = 10
# What one file left behind would count against the next one's limit.
_MOST_BYTES_KEPT = 300_000_000

_Request = tuple[Path, str, bytes | None, bool]


class DocumentReaders:
    """Any thread may call it. A process starts when it is needed, and ends when it is idle."""

    def __init__(self) -> None:
        self._free = threading.BoundedSemaphore(_PROCESSES)
        self._lock = threading.Lock()
        self._idle: list[Child] = []
        self._timer: threading.Timer | None = None

    def read(
        self, path: Path, encoding: str, cancel: Cancel, data: bytes | None = None
    ) -> Attachment:
        """The text alone. With `data`, the path supplies only the file's name."""
        (file,) = self.read_files(path, encoding, cancel, data, with_pictures=False)
        assert isinstance(file, Attachment)
        return file

    def read_files(
        self,
        path: Path,
        encoding: str,
        cancel: Cancel,
        data: bytes | None = None,
        *,
        with_pictures: bool = True,
    ) -> list[File]:
        """A picture, or a text and its scanned pages. Pictures come with their `data`."""
        if data is None and is_stream(path):
            data = read_stream(path, cancel)
        while not self._free.acquire(timeout=0.05):
            check_cancel(cancel)
        try:
            return self._ask_twice((path, encoding, data, with_pictures), cancel)
        except SilenceError:
            raise UserError(TOO_SLOW, path=path, limit=MAX_SECONDS) from None
        except ComputeError:
            phrase = Phrase("errors", "Reading {path} crashed. Save it again from its own app.")
            raise UserError(phrase, path=path) from None
        finally:
            self._free.release()

    def read_upload(self, cancel: Cancel, name: str, data: bytes) -> list[File]:
        """A file in another app's export. Nothing, if it couldn't be attached either."""
        # Imports run in a daemon, which may not start processes. Ours end with their pipe anyway.
        multiprocessing.current_process().daemon = False
        try:
            return self.read_files(Path(name), "", cancel, data)
        except UserError:
            return []

    def close(self) -> None:
        """Ends the idle processes. It can still be used afterwards."""
        with self._lock:
            idle, self._idle = self._idle, []
            if self._timer:
                self._timer.cancel()
        for child in idle:
            child.close()

    def _ask_twice(self, request: _Request, cancel: Cancel) -> list[File]:
        """The system may have killed the reader, and a project doesn't try a failed file again."""
        try:
            return self._ask(request, cancel)
        except SilenceError:
            raise
        except ComputeError:
            return self._ask(request, cancel)

    def _ask(self, request: _Request, cancel: Cancel) -> list[File]:
        child = self._take()
        is_reusable = False  # After an error, its parser may still be running.
        try:
            found, is_reusable = drain(
                child.call(_read, request, cancel=cancel, limit_s=MAX_SECONDS)
            )
            if isinstance(found, NoTextError):
                raise found
            return found
        finally:
            if is_reusable:
                self._put_back(child)
            else:
                child.close()

    def _take(self) -> Child:
        with self._lock:
            while self._idle:
                if (child := self._idle.pop()).alive:
                    return child
                child.close()
        return Child()

    def _put_back(self, child: Child) -> None:
        with self._lock:
            self._idle.append(child)
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_IDLE_S, self.close)
            self._timer.daemon = True
            self._timer.start()


def _read(_call: Call, request: _Request) -> tuple[list[File] | NoTextError, bool]:
    """What was found, and whether this process can take another file."""
    import psutil

    from inglenook.documents.extraction import read_file

    path, encoding, data, with_pictures = request
    budget = Budget(path)
    found: list[File] | NoTextError
    try:
        found = budget.enforce(
            lambda: read_file(path, encoding, data, budget, with_pictures=with_pictures)
        )
    except NoTextError as error:  # A folder can hold hundreds of such files.
        found = error
    return found, psutil.Process().memory_info().rss < _MOST_BYTES_KEPT
