"""Imports and exports as jobs for a child process. Each returns the lines to show afterwards."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from inglenook.chat.services import Services
from inglenook.core.errors import CancelledError, UserError
from inglenook.core.events import Progress
from inglenook.core.phrases import Phrase
from inglenook.engines.child import Job

SAVED = Phrase("notices", "Saved to {path}.")


def import_files(job: Job, paths: list[Path]) -> list[Phrase]:
    from inglenook.storage.importers.importing import ImportResult, import_chats

    result = ImportResult()
    with closing(Services()) as services:
        for path in paths:
            try:
                import_chats(services.history, path, _reporter(job), result)
            except UserError as error:
                if len(paths) == 1:
                    raise
                result.problems.append(error.phrase)
    return [result.summary(), *result.problems]


def export_file(job: Job, order: tuple[str | None, str, Path]) -> list[Phrase]:
    from inglenook.storage.exporters.export import FORMATS, chats_to_export, write_export

    chat_id, kind, path = order
    with closing(Services()) as services:
        chats = chats_to_export(services.history, chat_id, _reporter(job))
        write_export(path, FORMATS[kind](services.history, chats))
    return [SAVED.fill(path=path)]


def _reporter(job: Job) -> Callable[[Progress], None]:
    def report(progress: Progress) -> None:
        if job.cancel.is_set():
            raise CancelledError
        job.report(progress)

    return report
