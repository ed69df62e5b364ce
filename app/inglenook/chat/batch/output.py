"""A batch's results, written as they come. A hidden note beside them lets a run resume."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any

from inglenook.core.errors import explain_file_errors
from inglenook.core.events import Notice
from inglenook.core.files.atomic import (
    hidden_beside,
    is_stream,
    open_as_usual,
    replace_held,
    sole_writer,
    sync_file,
)
from inglenook.core.phrases import Phrase

_RESUMING = Phrase("notices", "Resuming. Lines answered before: {count:,}")
_SET_ASIDE = Phrase(
    "notices", "The unfinished results of a batch with other lines or settings are now in {path}."
)
# In the resume note: the file didn't exist before, and is private until it is complete.
_NEW = " new"
_HELD_IN_RAM_BYTES = 10**7  # Buffers the result lines until the first answer.


@contextmanager
def batch_output(path: Path, job: str) -> Iterator["BatchOutput"]:
    """`job` identifies the input and settings. It is empty if the run can't be resumed."""
    with ExitStack() as stack:
        with explain_file_errors(path):
            target = path if is_stream(path) else stack.enter_context(sole_writer(path))
        yield BatchOutput(target, job, stack)


class BatchOutput:
    """Earlier results stay until there is an answer to put in their place."""

    def __init__(self, target: Path, job: str, stack: ExitStack) -> None:
        self._target, self._job, self._stack = target, job, stack
        self._note = hidden_beside(target, "unfinished")
        self._is_file, self._is_new = not is_stream(target), not target.exists()
        self._held = stack.enter_context(tempfile.SpooledTemporaryFile(_HELD_IN_RAM_BYTES))  # noqa: SIM115
        self._file: IO[bytes] | None = None

    def resume(self, count_result: Callable[[dict[str, Any]], object]) -> Iterator[Notice]:
        """Resumes an interrupted run of the same job. Another job's results are set aside."""
        with explain_file_errors(self._target):
            if not (self._is_file and self._target.exists() and self._note.exists()):
                return
            note = self._note.read_text("utf-8", "replace")
            if self._job and note.removesuffix(_NEW) == self._job and self._holds_results():
                done = length = 0
                for line in self._whole_lines():
                    count_result(json.loads(line))
                    done, length = done + 1, length + len(line)
                os.truncate(self._target, length)
                self._file = self._stack.enter_context(self._target.open("ab"))
                self._is_new = note.endswith(_NEW)
                yield Notice(_RESUMING.fill(count=done))
            elif self._target.stat().st_size:
                yield Notice(_SET_ASIDE.fill(path=self._set_aside()))

    def add(self, line: str, *, is_answer: bool) -> None:
        with explain_file_errors(self._target):
            file = self._file or self._held
            file.write(f"{line}\n".encode(errors="backslashreplace"))
            file.flush()
            if is_answer and not self._file:
                self._begin()

    def finish(self) -> None:
        with explain_file_errors(self._target):
            if not self._file and (self._is_new or not self._is_file):
                self._begin()
            if self._file and self._is_file:
                sync_file(self._file.fileno())
                if self._is_new:
                    open_as_usual(self._target)
                self._note.unlink()

    def _begin(self) -> None:
        self._held.seek(0)
        if self._is_file:  # In this order, the note never describes old results.
            self._note.unlink(missing_ok=True)
            with replace_held(self._target, private=self._is_new) as file:
                shutil.copyfileobj(self._held, file)
            with replace_held(self._note, private=True) as note:
                note.write((self._job + _NEW * self._is_new).encode())
        self._file = self._stack.enter_context(self._target.open("ab"))
        shutil.copyfileobj(self._held, self._file)  # For a regular file, nothing is left to copy.
        self._file.flush()

    def _whole_lines(self) -> Iterator[bytes]:
        with self._target.open("rb") as file:
            yield from (line for line in file if line.endswith(b"\n"))

    def _holds_results(self) -> bool:
        """Something else may have been saved under the name since."""
        try:
            return all("output" in {**json.loads(line)} for line in self._whole_lines())
        except (ValueError, TypeError, RecursionError):
            return False

    def _set_aside(self) -> Path:
        names = (self._target.with_stem(f"{self._target.stem}.unfinished-{n}") for n in count(1))
        self._target.rename(aside := next(name for name in names if not name.exists()))
        self._note.unlink()
        self._is_new = True
        return aside
