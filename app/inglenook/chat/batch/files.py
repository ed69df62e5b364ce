"""A batch from a file to a file."""

import hashlib
import json
from collections.abc import Callable, Generator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path
from threading import Event as Cancel
from typing import Any

from inglenook.chat.batch.exact_json import as_line
from inglenook.chat.batch.lines import Batch
from inglenook.chat.batch.output import BatchOutput, batch_output
from inglenook.chat.batch.questions import Questions
from inglenook.core.errors import UserError, explain_file_errors
from inglenook.core.events import Event, Notice, Progress
from inglenook.core.files.outputs import check_output
from inglenook.core.phrases import Phrase
from inglenook.core.settings.kinds import Group
from inglenook.core.settings.model import MODEL_SETTINGS
from inglenook.core.settings.table import CHAT_SETTINGS
from inglenook.documents.plain import NO_TEXT, READ_AS

_SHAPING_GROUPS = (Group.ROPE, Group.ADD_ONS, Group.DETAILS)
_COLUMN_IS_A_SETTING = Phrase(
    "notices",
    "The column “{name}” sets the model's setting of that name. If it holds something else, "
    "rename it.",
)


@dataclass
class BatchCounts:
    answered: int = 0
    failed: int = 0
    first_error: str = ""

    def add(self, result: dict[str, Any]) -> None:
        self.answered += "error" not in result
        self.failed += "error" in result
        self.first_error = self.first_error or result.get("error", "")

    @property
    def lines(self) -> int:
        return self.answered + self.failed


def run_batch(
    batch: Batch, source: Path, target: Path | Callable[[str], object], cancel: Cancel
) -> Generator[Event, None, BatchCounts]:
    """`target` may be a function that takes each line. It fails if no line could be answered."""
    with ExitStack() as stack, explain_file_errors(source):
        file = stack.enter_context(source.open("rb"))
        # A pipe may be silent for long, so the output is claimed before it is read.
        read = cache(partial(Questions, file, source, batch.encoding, plain=batch.plain))
        total, digest = _survey(read()) if file.seekable() else (0, "")
        output: BatchOutput | None = None
        counts = BatchCounts()
        if isinstance(target, Path):
            check_output(target, _inputs(batch, source))
            output = stack.enter_context(batch_output(target, _identity(batch, digest)))
        if file.seekable() and read().encoding and not batch.encoding:  # A pipe's isn't guessed.
            yield Notice(READ_AS.fill(name=source.name, encoding=read().encoding))
        for column in read().setting_columns if file.seekable() else ():
            yield Notice(_COLUMN_IS_A_SETTING.fill(name=column))
        yield from batch.services.scheduler.load(
            batch.services.spec_for(batch.model, batch.flags), cancel
        )
        questions = read()
        if output:
            yield from output.resume(counts.add)

        def put(result: dict[str, Any]) -> None:
            line = as_line(result)
            if output:
                output.add(line, is_answer="error" not in result)
            elif callable(target):
                target(line)
            counts.add(result)

        for event in batch.answer(islice(questions, counts.lines, None), put, cancel):
            if isinstance(event, Progress):
                event = Progress(
                    Phrase("progress", "Lines answered: {count:,}").fill(count=counts.lines),
                    counts.lines / total if total else None,
                )
            yield event
        if not counts.lines:
            raise UserError(NO_TEXT, path=source)
        if output:
            output.finish()
    if not counts.answered:
        raise UserError(
            Phrase("errors", "No line could be answered. The first failed with this: {problem}"),
            problem=counts.first_error,
        )
    return counts


def _survey(questions: Questions) -> tuple[int, str]:
    total, digest = 0, hashlib.sha256()
    for _, question in questions:
        total += 1
        digest.update(f"{question}\n".encode(errors="replace"))
    return total, digest.hexdigest()


def _identity(batch: Batch, digest: str) -> str:
    """Identifies what the results depend on. Threads and devices affect only the speed."""
    sampling = batch.services.sampling_for(batch.model, batch.flags)
    settings = {row.key: sampling.get(row.key) for row in CHAT_SETTINGS}
    load_settings = batch.services.spec_for(batch.model, batch.flags).settings
    shaping = {
        row.key: load_settings.get(row.key)
        for row in MODEL_SETTINGS
        if row.group in _SHAPING_GROUPS
    }
    job = json.dumps([digest, batch.model.id, batch.plain, settings, shaping], sort_keys=True)
    return digest and hashlib.sha256(job.encode()).hexdigest()


def _inputs(batch: Batch, source: Path) -> list[Path]:
    model = batch.model.path
    return [source, *(model.iterdir() if model.is_dir() else [model])]
