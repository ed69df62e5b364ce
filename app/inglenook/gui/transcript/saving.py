"""Saves a code block or one answer as a file."""

from functools import partial
from pathlib import Path
from threading import Event as Cancel

from PySide6.QtWidgets import QWidget

from inglenook.chat.transfer_jobs import SAVED
from inglenook.core.files.atomic import clearing_leftovers
from inglenook.core.phrases import Phrase
from inglenook.gui.threads import Threads
from inglenook.gui.translation import say
from inglenook.gui.widgets.file_dialogs import ask_for_files, file_stem_for
from inglenook.markup.code import file_name_for
from inglenook.processes.child import ask_child, plainly

_ANSWER_KINDS = "Markdown (*.md);;HTML (*.html);;PDF (*.pdf);;{text} (*.txt)"


def save_code(parent: QWidget, threads: Threads, code: str, label: str) -> None:
    def save(paths: list[Path]) -> None:
        threads.call(partial(_write, paths[0], code), partial(_tell, threads))

    title = say(Phrase("saving", "Save code"))
    ask_for_files(parent, title, "", save, save_as=file_name_for(label))


def save_answer(parent: QWidget, threads: Threads, text: str, title: str) -> None:
    """The file's suffix chooses the format. Any but HTML and PDF gets the text as it is."""

    def save(paths: list[Path]) -> None:
        if paths[0].suffix.lower() not in (".html", ".htm", ".pdf"):
            threads.call(partial(_write, paths[0], text.rstrip() + "\n"), partial(_tell, threads))
            return
        threads.start(
            lambda _, cancel: _render(paths[0], text, cancel), on_result=partial(_tell, threads)
        )

    kinds = _ANSWER_KINDS.format(text=say(Phrase("saving", "Text")))
    heading, name = say(Phrase("saving", "Save the answer")), f"{file_stem_for(title)}.md"
    ask_for_files(parent, heading, kinds, save, save_as=name)


def _write(path: Path, text: str) -> Path:
    from inglenook.storage.exporters.export import write_export

    write_export(path, [text])
    return path


def _render(path: Path, text: str, cancel: Cancel) -> Path:
    from inglenook.gui.app.exporting import export_text

    with clearing_leftovers(path):
        ask_child(plainly, export_text, text, path, cancel=cancel)
    return path


def _tell(threads: Threads, path: Path) -> None:
    threads.saved.emit(SAVED.fill(path=path))
