"""The editor that takes a message's place, as tall as its text."""

from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from threading import Event as Cancel

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QWidget

from inglenook.core.errors import UserError
from inglenook.core.events import Report
from inglenook.core.messages import Attachment, Image
from inglenook.gui.chat.attachment_chips import Chip, FileChips
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.typed.edits import Files
from inglenook.gui.transcript.scroller import Scroller
from inglenook.gui.widgets.basics import Button, IconButton, set_tooltip
from inglenook.gui.widgets.file_dialogs import ask_for_files
from inglenook.gui.widgets.layouts import STRETCH, column, row
from inglenook.gui.widgets.message_input import MessageInput
from inglenook.gui.widgets.pages import tab_after, tab_before
from inglenook.gui.widgets.text_input import TextInput
from inglenook.storage.records import StoredMessage

# Beyond this it scrolls inside, since measuring every line would slow typing.
_MOST_LINES = 1000
_ABOVE_CARET, _BELOW_CARET = 20, 100


class MessageEditor(QFrame):
    closed = Signal()

    def __init__(self, state: AppState, message: StoredMessage) -> None:
        super().__init__()
        self.setProperty("look", "composer")
        self._state, self.message = state, message
        self._files: Files = ()
        self._being_read: set[Cancel] = set()
        self.destroyed.connect(partial(_stop_reading, self._being_read))
        kind = MessageInput if message.role == "user" else TextInput
        self.field = field = kind(self.tr("Edit the message"), (2, _MOST_LINES), submits=True)
        field.setProperty("look", "bare")
        self.field.use_reading_font()
        self._chips = FileChips(state, self._remove)
        self._buttons = self._make_buttons()
        line = row(STRETCH, *self._buttons)
        if isinstance(field, MessageInput):
            field.files_pasted.connect(self.attach)
            field.picture_pasted.connect(lambda picture: self.attach([picture]))
            attach = IconButton("attach", self.tr("Attach files"), self.ask_for_files)
            line.insertWidget(0, attach)
            self._buttons.insert(0, attach)
        column(self._chips, field, line, on=self, margins=12)
        self.setFocusProxy(field)
        self.restore()
        self._caret_timer = QTimer(self, singleShot=True, interval=30)  # After the layout.
        self._caret_timer.timeout.connect(self._show_caret)
        field.cursorPositionChanged.connect(self.show_caret)
        field.textChanged.connect(lambda: state.edits.keep(message, field.text()))
        field.submitted.connect(self._buttons[-1].click)

    def restore(self) -> None:
        """Shows the unsent edit, if there is one."""
        edits = self._state.edits
        self.field.set_text(edits.text_of(self.message) or self.message.text)
        self._set_files(edits.files_of(self.message))

    def show_caret(self) -> None:
        self._caret_timer.start()

    def order_tabs(self) -> None:
        tab_after(self.field, self._buttons)

    def cancel(self) -> None:
        self._close()
        self._state.edits.discard(self.message)

    def save(self, *, and_continue: bool = False) -> None:
        if self._is_ready():
            self._close()
            self._state.chat_actions.edit(
                self.message, self.field.text(), self._files, and_continue=and_continue
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_caret()

    def event(self, event: QEvent) -> bool:
        # Escape leaves the editor, and so must not reach the window's Stop shortcut.
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            event.accept()
            if event.type() == QEvent.Type.KeyPress:
                self.cancel()
            return True
        return super().event(event)

    def _send(self) -> None:
        if self._is_ready():
            self._close()
            self._state.chat_actions.rephrase(self.message, self.field.text(), self._files)

    def _is_ready(self) -> bool:
        has_content = self.field.text().strip() or self._files
        return bool(has_content and not self._being_read and not self._state.chat_actions.busy)

    def _close(self) -> None:
        _stop_reading(self._being_read)
        self.closed.emit()

    def _make_buttons(self) -> list[QAbstractButton]:
        """The send key presses the last. Only for the latest question is that a new answer."""
        message, state = self.message, self._state
        buttons = [Button(self.tr("Save"), self.save)]
        set_tooltip(buttons[0], self.tr("Keeps the messages that follow."))
        if message.role == "user":
            send = Button(self.tr("Send"), self._send)
            set_tooltip(send, self.tr("Gets a new answer, and goes on from there."))
            later = (m for m in state.chat.messages if m.role == "user" and m.id > message.id)
            buttons.insert(0 if any(later) else 1, send)
        elif message.parent_id and state.chat_actions.can_continue:
            go_on = partial(self.save, and_continue=True)
            buttons.insert(0, Button(self.tr("Save and continue"), go_on))
        buttons[-1].setProperty("look", "primary")
        return [Button(self.tr("Cancel"), self.cancel), *buttons]

    def _show_caret(self) -> None:
        scroller: QWidget | None = self
        while scroller and not isinstance(scroller, Scroller):
            scroller = scroller.parentWidget()
        if not isinstance(scroller, Scroller) or not self.field.hasFocus():
            return
        caret, view = self.field.cursorRect(), scroller.viewport()
        top = self.field.viewport().mapTo(view, QPoint(0, caret.top())).y()
        below = top + caret.height() + _BELOW_CARET - view.height()
        if shift := min(top - _ABOVE_CARET, max(below, 0)):
            scroller.scroll_to(scroller.bar.value() + shift)

    def ask_for_files(self) -> None:
        ask_for_files(self, self.tr("Attach files"), self.tr("All files (*)"), self.attach)

    def attach(self, sources: Sequence[Path | QImage]) -> None:
        """They are read one after another, so that they keep their order."""
        state, read = self._state, list[Attachment | Image]()

        def on_end() -> None:
            if cancel in self._being_read:
                self._being_read.remove(cancel)
                self._set_files(tuple(dict.fromkeys((*self._files, *read))))

        def work(report: Report, stop: Cancel) -> None:
            for source in takewhile(lambda _: not stop.is_set(), sources):
                try:
                    read.extend(blobs.take(state.attachments.attached(source, report, stop).files))
                except UserError as error:
                    refuse(error)

        blobs = state.chat.history.blobs
        refuse = state.threads.on_gui_thread(state.chat_actions.refused.emit)
        self._being_read.add(cancel := state.threads.start(work, on_end=on_end))
        self._set_files(self._files)

    def _set_files(self, files: Files) -> None:
        self._files = files
        self._state.edits.keep_files(self.message, files)
        reading = None
        if self._being_read:
            stop = partial(_stop_all, self._being_read)
            reading = Chip(self.tr("Reading…"), "", lambda: None, stop)
        self._chips.show_files(files, reading)
        tab_before(self.field, self._chips.buttons())

    def _remove(self, files: Files) -> None:
        self.field.setFocus()
        self._set_files([file for file in self._files if file not in files])


def _stop_all(being_read: set[Cancel]) -> None:
    for cancel in being_read:
        cancel.set()


def _stop_reading(being_read: set[Cancel], *_: object) -> None:
    while being_read:
        being_read.pop().set()
