"""Pipes and devices, which can be read only once and may never end."""

import io
import queue
import threading
import time
from contextlib import suppress
from pathlib import Path
from threading import Event as Cancel

from inglenook.core.errors import UserError, check_cancel, explain_file_errors
from inglenook.core.phrases import Phrase
from inglenook.documents.limits import MAX_SECONDS, MAX_WHOLE_MB, TOO_LARGE

STANDARD_INPUT = (Path("-"), Path("/dev/stdin"), Path("/dev/fd/0"))
MAX_SILENCE_S = 30


def is_stream(path: Path) -> bool:
    """Names such as /dev/fd/3 count even for a plain file: they mean nothing in a child."""
    if path in STANDARD_INPUT or any(map(path.is_relative_to, ("/dev/fd", "/proc"))):
        return True
    with explain_file_errors(path):
        return not path.is_file()


def read_stream(path: Path, cancel: Cancel) -> bytes:
    # Opening and reading can both block, and only a thread can wait for them on every system.
    chunks, given_up = queue.SimpleQueue[bytes | OSError](), Cancel()
    threading.Thread(target=_pump, args=(path, chunks, given_up), daemon=True).start()
    data = io.BytesIO()
    started = heard = time.monotonic()
    try:
        while time.monotonic() < min(started + MAX_SECONDS, heard + MAX_SILENCE_S):
            check_cancel(cancel)
            with suppress(queue.Empty), explain_file_errors(path):
                if isinstance(chunk := chunks.get(timeout=0.05), OSError):
                    raise chunk
                if not chunk:
                    return data.getvalue()
                data.write(chunk)
                heard = time.monotonic()
            if data.tell() > MAX_WHOLE_MB * 10**6:
                raise UserError(TOO_LARGE, path=path, limit=MAX_WHOLE_MB)
    finally:
        given_up.set()
    phrase = Phrase(
        "errors", "{path} didn't end within {limit} s. Save it to a file, and attach that."
    )
    raise UserError(phrase, path=path, limit=round(time.monotonic() - started))


def _pump(path: Path, chunks: "queue.SimpleQueue[bytes | OSError]", given_up: Cancel) -> None:
    try:
        with io.FileIO(0, closefd=False) if path in STANDARD_INPUT else io.FileIO(path) as file:
            count = 0
            while not given_up.is_set() and count <= MAX_WHOLE_MB * 10**6:
                if (chunk := file.read(2**20)) is None:  # Another program made it non-blocking.
                    given_up.wait(0.01)
                    continue
                chunks.put(chunk)
                if not chunk:
                    return
                count += len(chunk)
    except OSError as error:
        chunks.put(error)
