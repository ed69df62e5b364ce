"""The one way to write a file: by one writer, in private until it is complete, and synced.

A reader sees the old file or the new one, never a part of either.
"""

import os
import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar
from zlib import crc32

from inglenook.core.errors import UserError, explain_file_errors
from inglenook.core.interrupts import interrupts
from inglenook.core.phrases import Phrase

T = TypeVar("T")

_RETRIES, _PAUSE_S = (40 if sys.platform == "win32" else 0), 0.05
_PRIVATE = 0o600
# A name has 255 bytes at most, and those of scratch files are longer than their target's.
_LONGEST_NAME_BYTES = 200


class InUseError(UserError):
    """Another job is writing the same file."""


def with_retries(step: Callable[..., T], *arguments: object) -> T:
    """Retries, because Windows refuses to rename or read a file that another program has open."""
    for _ in range(_RETRIES):
        with suppress(PermissionError):
            return step(*arguments)
        time.sleep(_PAUSE_S)
    return step(*arguments)


def is_stream(path: Path) -> bool:
    """A pipe, a device or a descriptor of ours, which can be written to but not replaced."""
    is_descriptor = path.absolute().parent in map(Path, ("/dev", "/dev/fd", "/proc/self/fd"))
    return path.exists() and not path.is_dir() and (is_descriptor or not path.is_file())


def hidden_beside(target: Path, ending: str) -> Path:
    """A fixed hidden name, so that the next writer clears what a killed one has left."""
    name = os.fsencode(target.name)
    short = f"{target.name[:40]}-{crc32(name):08x}"
    stem = target.name if len(name) <= _LONGEST_NAME_BYTES else short
    return target.with_name(f".{stem}.{ending}")


@contextmanager
def sole_writer(path: Path, wait_s: float = 0) -> Iterator[Path]:
    """Keeps other writers from `path`. Yields the file that it names, with links followed."""
    target = path.resolve()
    target.parent.stat()  # The lock would make a missing folder, even on an unplugged drive.
    with interrupts(allowed=False), _marker_locked(target, path, wait_s), interrupts(allowed=True):
        yield target


@contextmanager
def replacing(path: Path, *, private: bool = False, wait_s: float = 0) -> Iterator[BinaryIO]:
    """Yields a file that takes the place of `path` if the block ends without an error."""
    with explain_file_errors(path):
        if is_stream(path):
            with path.open("ab") as stream:
                yield stream
            return
        with sole_writer(path, wait_s) as target, replace_held(target, private=private) as file:
            yield file


@contextmanager
def replace_held(target: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Like `replacing`, for a caller that already holds `sole_writer`."""
    (draft := hidden_beside(target, "part")).unlink(missing_ok=True)
    with interrupts(allowed=False):
        try:
            with _draft_file(draft) as file, interrupts(allowed=True):
                yield file
            publish(draft, target, private=private)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def clearing_leftovers(path: Path) -> Iterator[None]:
    """Around a child process that is `replacing` the file, since Cancel may kill it."""
    try:
        yield
    finally:
        with suppress(OSError, InUseError), sole_writer(path) as target:
            hidden_beside(target, "part").unlink(missing_ok=True)


@contextmanager
def scratch_folder(target: Path) -> Iterator[Path]:
    """For a library that writes by name. Hold `sole_writer`, and `publish` what it has made."""
    shutil.rmtree(folder := hidden_beside(target, "work"), ignore_errors=True)
    folder.mkdir(0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def publish(draft: Path, target: Path, *, private: bool = False) -> None:
    """Move a complete file into place, with the permissions of the one that it replaces."""
    with draft.open("r+b") as file:
        sync_file(file.fileno())
    with suppress(OSError):  # Some file systems have no owners or modes.
        draft.chmod(_PRIVATE)
        if not private and target.exists():
            _copy_permissions(target, draft)
        elif not private:
            open_as_usual(draft)
    with_retries(draft.replace, target)
    sync_folder(target.parent)


def open_as_usual(path: Path) -> None:
    """Give a file that was private the permissions of any new file of the user's."""
    with suppress(OSError):
        path.chmod(0o666 & ~_UMASK)


def sync_file(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":  # On macOS, fsync stops at the drive's own cache.
        import fcntl

        with suppress(OSError):  # Not on every file system.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def sync_folder(folder: Path) -> None:
    """A new name outlasts a power cut only after this. Windows neither needs nor allows it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _marker_locked(target: Path, named: Path, wait_s: float) -> Iterator[None]:
    from filelock import FileLock, Timeout  # Slow to import, and the window's start only reads.

    lock = FileLock(marker := hidden_beside(target, "lock"), timeout=wait_s, mode=_PRIVATE)
    try:
        lock.acquire()
    except Timeout:
        raise InUseError(
            Phrase(
                "errors", "Another job is writing {path}. Wait for it to end, or name another file."
            ),
            path=named,
        ) from None
    try:
        yield
    finally:
        # Before the lock's release, or this could hit the next writer's file.
        with suppress(OSError):
            marker.unlink()
        lock.release()


def _copy_permissions(old: Path, new: Path) -> None:
    status = old.stat()
    if sys.platform != "win32" and status.st_gid != new.stat().st_gid:
        os.chown(new, -1, status.st_gid)  # Otherwise the group's rights would go to another group.
    new.chmod(stat.S_IMODE(status.st_mode))
    if sys.platform != "win32" and status.st_uid != new.stat().st_uid:
        os.chown(new, status.st_uid, -1)


@contextmanager
def _draft_file(draft: Path) -> Iterator[BinaryIO]:
    """Linux can name a file once it is complete, so that not even a kill leaves a part behind."""
    unnamed = None
    if sys.platform == "linux" and Path("/proc/self/fd").is_dir():
        with suppress(OSError):  # Not on every file system.
            unnamed = os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, _PRIVATE)
    if unnamed is None:
        draft.touch(_PRIVATE, exist_ok=False)
    with open(draft if unnamed is None else unnamed, "wb") as file:  # noqa: PTH123
        yield file
        if unnamed is not None:
            file.flush()
            os.fsync(unnamed)
            # Python follows the link only if it is given a descriptor, which it then ignores.
            os.link(f"/proc/self/fd/{unnamed}", draft, src_dir_fd=unnamed)


def _read_umask() -> int:
    os.umask(mask := os.umask(0o077))
    return mask


# Reading it changes it for a moment, so that is done once, before any thread of ours writes.
_UMASK = _read_umask()
