"""A lock between threads and processes, which a kill releases."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from inglenook.core.errors import explain_file_errors, locked

if TYPE_CHECKING:
    from filelock import BaseFileLock


class Lock:
    """Errors name what is `guarded`. The thread that holds it may take it again."""

    def __init__(self, file: Path, guarded: Path) -> None:
        self._file, self._guarded = file, guarded

    @contextmanager
    def held(self, wait_s: float = 0) -> Iterator[None]:
        with explain_file_errors(self._guarded):
            try:
                acquired = self._lock.acquire(wait_s, poll_interval=0.005)
            except TimeoutError:
                raise locked(self._guarded) from None
        with acquired:
            yield

    @cached_property
    def _lock(self) -> "BaseFileLock":
        from filelock import FileLock  # Slow to import, and the window's start only reads.

        return FileLock(self._file, mode=0o600)
