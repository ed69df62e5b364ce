"""The commands for reading a chat: finding, jumping, quoting, the plain view and saving."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.commands import Section

if TYPE_CHECKING:
    from inglenook.gui.transcript.transcript import Transcript


class ReadingCommands(QObject):
    def __init__(
        self,
        state: AppState,
        page: QWidget,
        field: QPlainTextEdit,
        transcript: Callable[[], "Transcript"],
    ) -> None:
        super().__init__(page)
        self._state, self._field, self._transcript = state, field, transcript

        def is_open() -> bool:
            return page.isVisible() and bool(state.chat.messages)

        def has_selection() -> bool:
            return is_open() and transcript().selection.passage() is not None

        def has_answer() -> bool:
            return is_open() and transcript().answer_in_focus() is not None

        go = partial(state.commands.add, Section.GO, when=is_open)
        go(self.tr("Find in this chat"), "Ctrl+F", lambda: transcript().start_finding())
        go(self.tr("Next match"), "F3", lambda: transcript().finder.step(1))
        go(self.tr("Previous match"), "Shift+F3", lambda: transcript().finder.step(-1))
        go(self.tr("Go to a question…"), "Ctrl+Shift+O", lambda: transcript().list_questions())
        add = partial(state.commands.add, Section.MESSAGE)
        add(self.tr("Quote the selection"), "Ctrl+'", partial(self._quote, False), has_selection)
        add(self.tr("Ask about the selection"), "Ctrl+;", partial(self._quote, True), has_selection)
        add(self.tr("Save the answer as a file…"), "Ctrl+S", self._save_answer, has_answer)
        state.commands.add(
            Section.VIEW, self.tr("Plain or formatted text"), "F7", self._switch_view, is_open
        )

    def attach(self, transcript: "Transcript") -> None:
        transcript.selection.quoted.connect(self._add_quotation)
        transcript.more.save_wanted.connect(transcript.save)
        transcript.done.connect(self._field.setFocus)

    def _quote(self, asks: bool) -> None:
        selection = self._transcript().selection
        selection.run(selection.ask if asks else selection.quote)

    def _add_quotation(self, quotation: str, question: str) -> None:
        """It follows what is typed already. The question is selected, so typing replaces it."""
        cursor, typed = self._field.textCursor(), self._field.toPlainText()
        cursor.movePosition(QTextCursor.MoveOperation.End)
        gap = "\n\n"[len(typed) - len(typed.rstrip("\n")) :] if typed else ""
        cursor.insertText(f"{gap}{quotation}\n\n{question}")
        cursor.setPosition(cursor.position() - len(question), QTextCursor.MoveMode.KeepAnchor)
        self._field.setTextCursor(cursor)
        self._field.setFocus()

    def _save_answer(self) -> None:
        if answer := self._transcript().answer_in_focus():
            self._transcript().save(answer)

    def _switch_view(self) -> None:
        chat = self._state.chat
        chat.change_details(view="" if chat.details.get("view") == "plain" else "plain")
