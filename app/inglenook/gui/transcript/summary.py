"""The summary that the model is given in place of the messages above it. It can be typed in."""

from PySide6.QtGui import QHideEvent, QTextCursor
from PySide6.QtWidgets import QFrame

from inglenook.gui.state.app_state import AppState
from inglenook.gui.throttle import Throttle
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.layouts import column, row
from inglenook.gui.widgets.text_input import TextInput
from inglenook.storage.records import StoredMessage

_SAVE_AFTER_MS = 500


class SummaryCard(QFrame):
    def __init__(self, state: AppState, message: StoredMessage) -> None:
        super().__init__()
        self.setProperty("look", "card")
        self._summaries, self._message = state.summaries, message
        self.field = TextInput(self.tr("Summary"), (1, 40))
        self.field.setProperty("look", "bare")
        self.field.use_reading_font()
        self._timer = Throttle(self, _SAVE_AFTER_MS, self._save)
        remove = Button(self.tr("Remove"), self._remove, "quiet")
        remove.setAccessibleName(self.tr("Remove the summary"))
        hint = self.tr("The model reads this in place of the messages above. You can edit it.")
        top = row(
            label(self.tr("Summary"), "section"), label(hint, "small", wrap=True), remove, grow=1
        )
        column(top, self.field, on=self, gap=2, margins=(14, 8, 10, 10))
        self.show_message(message)
        self.field.textChanged.connect(self._timer.request)
        state.chat.committing.connect(self._save)

    def show_message(self, message: StoredMessage) -> None:
        self._message = message
        if not (self.field.hasFocus() or self.field.document().isModified()):
            is_new = not self.field.text()
            self.field.set_text(message.details.summary)
            if is_new:  # It is there to be read first.
                self.field.moveCursor(QTextCursor.MoveOperation.Start)
            self.field.document().setModified(False)

    def hideEvent(self, event: QHideEvent) -> None:
        self._save()

    def _save(self) -> None:
        if self.field.document().isModified() and self.field.text().strip():
            self.field.document().setModified(False)
            self._summaries.store(self._message, self.field.text())

    def _remove(self) -> None:
        self.field.document().setModified(False)
        self._summaries.remove(self._message, self.field.text().strip())
