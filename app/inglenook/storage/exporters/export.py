"""Chooses an export format, and writes a file without harming the one that was there."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from inglenook.core.events import Progress
from inglenook.core.files.atomic import replacing
from inglenook.core.files.outputs import check_output
from inglenook.core.messages import well_formed
from inglenook.core.phrases import Phrase
from inglenook.storage.exporters.html import html_document
from inglenook.storage.exporters.markdown import markdown_document
from inglenook.storage.exporters.own_json import json_document
from inglenook.storage.exporters.remarks import Style
from inglenook.storage.history import History
from inglenook.storage.records import Chat

FORMATS: dict[str, Callable[[History, Iterable[Chat], Style], Iterator[str]]] = {
    "md": markdown_document,
    "html": html_document,
    "json": json_document,
}


def chats_to_export(
    history: History, chat_ids: list[str], report: Callable[[Progress], None]
) -> Iterator[Chat]:
    """These chats, or all if none is named, reporting progress as they are taken."""
    history.messages.recover()  # What a killed program wrote last may still wait beside the file.
    chats = list(map(history.chats.get, chat_ids)) or history.chats.all()

    def counted() -> Iterator[Chat]:
        for number, chat in enumerate(chats):
            report(Progress(Phrase("progress", "Exporting"), number / len(chats)))
            yield chat

    return counted()


def write_export(path: Path, chunks: Iterable[str]) -> None:
    check_output(path)
    with replacing(path) as file:
        file.writelines(well_formed(chunk).encode() for chunk in chunks)
