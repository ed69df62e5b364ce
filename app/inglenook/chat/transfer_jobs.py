"""Imports as jobs for a child process. Each returns the lines to show afterwards."""

from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from threading import Event as Cancel

from inglenook.chat.services import Services
from inglenook.core.errors import UserError, check_cancel
from inglenook.core.events import Progress
from inglenook.core.phrases import Phrase
from inglenook.processes.calls import Call
from inglenook.storage.history import History

SAVED = Phrase("notices", "Saved to {path}.")


def import_files(call: Call, paths: list[Path]) -> list[Phrase]:
    from inglenook.storage.importers import importing

    with closing(Services()) as services:
        read = partial(services.documents.read_upload, call.cancel)
        result = importing.import_files(services.history, paths, reporter(call), read)
    return [result.summary(), *result.problems, *services.take_warnings(), *result.omissions()]


def remove_abandoned_imports(history: History, cancel: Cancel) -> None:
    """Removes a killed import's hidden chats. If that fails, the next start tries again."""
    from inglenook.storage.bulk import BulkWriter

    with suppress(UserError):
        BulkWriter(history, partial(check_cancel, cancel)).remove_abandoned()


def reporter(call: Call) -> Callable[[Progress], None]:
    def report(progress: Progress) -> None:
        check_cancel(call.cancel)
        call.report(progress)

    return report
