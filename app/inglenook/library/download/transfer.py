"""Fetches one file from the hub: resumed where it stopped, and checked against its hash."""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path

from huggingface_hub import errors
from huggingface_hub.utils import httpx, parse_ratelimit_headers

from inglenook.core.errors import UserError, explain_file_errors
from inglenook.core.files.atomic import sync_file, with_retries
from inglenook.core.network.retry_after import retry_after_s
from inglenook.core.phrases import Phrase
from inglenook.library.hub.client import Hub, RemoteFile
from inglenook.library.hub.transport import HEADWAY_BYTES

# The waits before each new try. A try that makes headway starts the list again.
BACK_OFF_S = (0.5, 1, 2, 4, 8, 15, 30)
_LONGEST_WAIT_S = 300


class ChecksumError(UserError):
    """What arrived is not the file that was asked for."""


def partial_name(file: RemoteFile) -> str:
    """Named by content, so that a file which changed upstream never resumes the old one."""
    return f"{hashlib.sha256(file.digest.encode()).hexdigest()[:16]}.part"


def holds(path: Path, file: RemoteFile) -> bool:
    """Whether a file that is here already is this very one."""
    try:
        if path.stat().st_size != file.size:
            return False
        with path.open("rb") as data:
            return hashlib.file_digest(data, lambda: _new_digest(file)).hexdigest() == file.digest
    except OSError:
        return False


def fetch(
    hub: Hub,
    file: RemoteFile,
    target: Path,
    on_bytes: Callable[[int], None] = lambda _size: None,
    wait: Callable[[float], None] = time.sleep,
) -> None:
    """`target` appears only when whole. `on_bytes` hears how many bytes are on disk."""
    partial = target.with_name(partial_name(file))
    with explain_file_errors(target), hub.explain_errors(file.repo):
        if target.exists():
            if holds(target, file):
                return
            target.unlink()
        partial.touch()
        download, failures, most = _Download(hub, file, partial), 0, -HEADWAY_BYTES
        while True:
            try:
                download.resume(on_bytes)
                break
            except (httpx.TransportError, errors.HfHubHTTPError) as error:
                gained = download.size - most >= HEADWAY_BYTES
                failures, most = (0, download.size) if gained else (failures + 1, most)
                if failures == len(BACK_OFF_S) or (asked := _wait_asked_by(error)) is None:
                    raise
                wait(max(asked, BACK_OFF_S[failures]))
        if download.size > file.size:
            partial.unlink()
            phrase = Phrase(
                "errors",
                "The hub sent more of {file} than the {count:,} bytes that it announced. Download "
                "it again.",
            )
            raise ChecksumError(phrase, file=file.path, count=file.size)
        if download.digest.hexdigest() != file.digest:
            partial.unlink()
            raise ChecksumError(
                Phrase(
                    "errors",
                    "{file} arrived damaged: its checksum is wrong. Download it again.",
                ),
                file=file.path,
            )
        with_retries(partial.replace, target)


class _Download:
    """Keeps the hash between tries, so that a shaky line doesn't mean reading gigabytes again."""

    def __init__(self, hub: Hub, file: RemoteFile, partial: Path) -> None:
        self._hub = hub
        self._file = file
        self._partial = partial
        with partial.open("rb") as data:
            self.digest = hashlib.file_digest(data, lambda: _new_digest(file))
            self.size = data.tell()

    def resume(self, on_bytes: Callable[[int], None]) -> None:
        with self._partial.open("ab") as output:
            if self.size < self._file.size:
                with self._hub.open_file(self._file, self.size) as (start, chunks):
                    if start > self.size:
                        raise httpx.RemoteProtocolError("the server sent another part of the file")
                    # A server that ignores the range repeats bytes. They are passed over rather
                    # than started afresh, so that another drop loses nothing.
                    for chunk in chunks:
                        fresh = (
                            memoryview(chunk)[self.size - start :] if start < self.size else chunk
                        )
                        start += len(chunk)
                        self.size += output.write(fresh)
                        self.digest.update(fresh)
                        on_bytes(self.size)
                        if self.size > self._file.size:
                            break
            if self.size < self._file.size:
                raise httpx.RemoteProtocolError("the connection closed before the file's end")
            output.flush()
            sync_file(output.fileno())


def _new_digest(file: RemoteFile) -> "hashlib._Hash":
    return hashlib.sha256() if file.sha256 else hashlib.sha1(b"blob %d\0" % file.size)


def _wait_asked_by(error: Exception) -> float | None:
    """None if waiting wouldn't help."""
    if not isinstance(error, errors.HfHubHTTPError):
        return 0
    if error.response.status_code not in (408, 429, 500, 502, 503, 504):
        return None
    if (limit := parse_ratelimit_headers(error.response.headers)) and not limit.remaining:
        return min(limit.reset_in_seconds + 1, _LONGEST_WAIT_S)
    return min(retry_after_s(error.response.headers, 0), _LONGEST_WAIT_S)
