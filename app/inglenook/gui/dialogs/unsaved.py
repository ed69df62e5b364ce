"""Asks what to do with text that couldn't be saved, before the window closes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from inglenook.core.files.atomic import replacing
from inglenook.core.files.outputs import check_output
from inglenook.core.messages import well_formed
from inglenook.gui.state.app_state import AppState
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button
from inglenook.gui.widgets.file_dialogs import ask_for_files
from inglenook.gui.widgets.layouts import STRETCH, row
from inglenook.gui.widgets.sheet import Sheet
from inglenook.gui.widgets.text_input import text_reader


class UnsavedDialog(Sheet):
    def __init__(
        self,
        state: AppState,
        parent: QWidget,
        try_again: Callable[[], object],
        give_up: Callable[[], object],
    ) -> None:
        super().__init__(parent, 540)
        self._threads, self._give_up = state.threads, give_up
        self._text = "\n\n* * *\n\n".join(state.backlog.texts)
        self._problem = Banner(closable=False)
        again = Button(self.tr("Try again"), partial(self._leave, try_again), "primary")
        self.fill(
            self.tr("This text isn't saved yet"),
            self._problem,
            text_reader(self.tr("Unsaved text"), self._text),
            row(
                Button(self.tr("Quit without it"), partial(self._leave, give_up), "quiet"),
                STRETCH,
                Button(self.tr("Cancel"), self.reject),
                Button(self.tr("Save elsewhere…"), self._ask_where),
                again,
            ),
        )
        if error := state.backlog.error:
            self._problem.tell_error(error)
        again.setDefault(True)
        again.setFocus()

    def _leave(self, then: Callable[[], object]) -> None:
        self.accept()
        then()

    def _ask_where(self) -> None:
        kinds = self.tr("Text (*.txt)")
        ask_for_files(self, self.tr("Save the text"), kinds, self._save, save_as="unsaved.txt")

    def _save(self, paths: list[Path]) -> None:
        def write() -> None:
            check_output(paths[0])
            with replacing(paths[0], private=True) as file:
                file.write(well_formed(self._text).encode())

        self._threads.call(
            write,
            self.while_open(lambda _: self._leave(self._give_up)),
            self.while_open(self._problem.tell_error),
        )
