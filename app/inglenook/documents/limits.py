"""The time, memory and size that reading one file may take."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from inglenook.core.errors import UserError
from inglenook.core.messages import MAX_ATTACHMENT_CHARACTERS
from inglenook.core.phrases import Phrase

T = TypeVar("T")

MAX_SECONDS, MAX_MEMORY_MB, MAX_PAGES = 120, 1500, 10_000
MAX_WHOLE_MB = 100  # For what must be held in memory to be parsed.
# Processor time: a file earns more as it proves to hold something, so a bomb is given up early
# and a long book is not. Time on the clock would refuse good files on a busy computer.
_FIRST_S, _S_PER_MB, _S_PER_CHARACTER, _S_PER_PAGE = 2, 1, 5e-5, 0.05
_S_PER_PIXEL = 1e-7
_MOST_S_FOR_SIZE = 2  # Anything can be padded.

TOO_MUCH_TEXT = Phrase(
    "errors", "{path} holds more than {limit:,} characters. Attach a part of it."
).fill(limit=MAX_ATTACHMENT_CHARACTERS)
TOO_LARGE = Phrase("errors", "{path} is larger than {limit} MB. Attach a part of it.")
TOO_SLOW = Phrase(
    "errors", "Reading {path} takes longer than its limit of {limit} s. Attach a part of it."
)
TOO_DEEP = Phrase("errors", "{path} is nested too deeply. Save it again from its own app.")
ENCRYPTED = Phrase(
    "errors", "{path} is encrypted. Save a copy without the password, and attach that."
)
DAMAGED = Phrase("errors", "{path} is damaged ({reason}). Save it again from its own app.")
_PARSERS_LIMITS = {"Excessive depth": TOO_DEEP, "Text node too long": TOO_MUCH_TEXT}


class NoTextError(UserError):
    """The file is binary or empty, which is known without running a parser."""


class Budget:
    """Readers report what they find, which earns time or ends in a refusal."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.file_bytes = self._characters = self._pages = self._pixels = 0

    def check_text(self, characters: int) -> None:
        if characters > MAX_ATTACHMENT_CHARACTERS:
            raise UserError(TOO_MUCH_TEXT, path=self.path)

    def found_text(self, characters: int) -> None:
        """`characters` is the total so far."""
        self.check_text(characters)
        self._characters = max(self._characters, characters)

    def check_pages(self, count: int) -> None:
        if count > MAX_PAGES:
            phrase = Phrase("errors", "{path} has more than {limit:,} pages. Attach a part of it.")
            raise UserError(phrase, path=self.path, limit=MAX_PAGES)

    def finished_page(self) -> None:
        self._pages += 1

    def found_pixels(self, count: int) -> None:
        self._pixels += count

    def too_much_memory(self) -> UserError:
        phrase = Phrase(
            "errors", "Reading {path} takes more than {limit:,} MB of memory. Attach a part of it."
        )
        return UserError(phrase, path=self.path, limit=MAX_MEMORY_MB)

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except RecursionError:
            raise UserError(TOO_DEEP, path=self.path) from None
        except MemoryError:
            raise self.too_much_memory() from None
        except Exception as error:  # Each parser has errors of its own for a broken file.
            for words, limit in _PARSERS_LIMITS.items():
                if words in str(error):
                    raise UserError(limit, path=self.path) from None
            raise UserError(DAMAGED, path=self.path, reason=str(error)[:150]) from error

    def enforce(self, read: Callable[[], T]) -> T:
        """For a child process only: a `read` that overruns goes on until the process ends."""
        import psutil

        outcome = Future[T]()

        def work() -> None:
            try:
                outcome.set_result(read())
            except BaseException as error:
                outcome.set_exception(error)

        process, started = psutil.Process(), time.process_time()
        threading.Thread(target=work, daemon=True).start()
        while not wait([outcome], timeout=0.02).done:
            if process.memory_info().rss > MAX_MEMORY_MB * 10**6:
                raise self.too_much_memory()
            if time.process_time() - started > (allowed := self._seconds()):
                raise UserError(TOO_SLOW, path=self.path, limit=round(allowed))
        return outcome.result()

    def _seconds(self) -> float:
        return (
            _FIRST_S
            + min(_MOST_S_FOR_SIZE, self.file_bytes / 10**6 * _S_PER_MB)
            + self._characters * _S_PER_CHARACTER
            + self._pages * _S_PER_PAGE
            + self._pixels * _S_PER_PIXEL
        )
