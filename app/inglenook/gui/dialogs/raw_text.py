"""Lets the model go on with any text, with no chat template."""

from threading import Event as Cancel

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from inglenook.chat.raw_completion import complete_raw
from inglenook.core.events import Event, Finish, Report, TextDelta
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.layouts import STRETCH, row
from inglenook.gui.widgets.sheet import Sheet
from inglenook.gui.widgets.text_input import text_of
from inglenook.library.local_model import LocalModel
from inglenook.storage.unsent import RAW_TEXT


class RawTextDialog(Sheet):
    def __init__(self, state: AppState, parent: QWidget, model: LocalModel) -> None:
        super().__init__(parent, 520)
        self._state, self._model = state, model
        self._writing: Cancel | None = None
        self.text = QPlainTextEdit(tabChangesFocus=True)
        self.text.setAccessibleName(self.tr("Text to complete"))
        self.text.setFont(theme().reading_font())
        self._problem = Banner()
        self._go = Button(self.tr("Complete"), self._start_or_stop, "primary")
        hint = self.tr("The model goes on from the end of this text, with no chat template.")
        buttons = row(STRETCH, Button(self.tr("Close"), self.reject), self._go)
        self.fill(
            self.tr("Complete raw text"),
            label(hint, "small", wrap=True),
            self.text,
            self._problem,
            buttons,
        )
        self.resize(640, min(520, parent.window().height()))
        self.finished.connect(self._on_closed)
        state.unsent.follow(self.text, *RAW_TEXT)
        self.text.moveCursor(QTextCursor.MoveOperation.End)
        self.text.setFocus()

    def _start_or_stop(self) -> None:
        text, own = text_of(self.text), self._state.chat.settings

        def complete(report: Report, cancel: Cancel) -> None:
            for envelope in complete_raw(self._state.services, self._model, text, own, cancel):
                report(envelope.event)

        if self._writing:
            self._writing.set()
            return
        self._problem.hide()
        self._show_writing(
            self._state.threads.start(
                complete,
                self.while_open(self._on_event),
                on_error=self.while_open(
                    lambda error: self._on_event(Finish("error", error=error))
                ),
                on_end=self.while_open(lambda: self._show_writing(None)),
            )
        )

    def _show_writing(self, cancel: Cancel | None) -> None:
        self._writing = cancel
        self.text.setReadOnly(bool(cancel))
        self._go.show_as(self.tr("Stop") if cancel else self.tr("Complete"))

    def _on_event(self, event: Event) -> None:
        if isinstance(event, TextDelta):
            self._append(event.text)
        elif isinstance(event, Finish) and event.error:
            self._problem.tell_error(event.error)

    def _append(self, text: str) -> None:
        self.text.moveCursor(QTextCursor.MoveOperation.End)
        self.text.insertPlainText(text)

    def _on_closed(self) -> None:
        if self._writing:
            self._writing.set()
