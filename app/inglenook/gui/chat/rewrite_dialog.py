"""Rewrites a passage as the user asks, and shows what would change before it does."""

from collections.abc import Callable
from functools import partial
from threading import Event as Cancel

from PySide6.QtGui import QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QWidget

from inglenook.chat.rewriting import Change, changes, rewrite
from inglenook.core.errors import UserError
from inglenook.core.events import Event, Progress, Report, TextDelta
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import announce
from inglenook.gui.widgets.basics import Button, label, set_look
from inglenook.gui.widgets.layouts import STRETCH, row
from inglenook.gui.widgets.sheet import Sheet
from inglenook.gui.widgets.text_input import TextInput, text_reader
from inglenook.library.local_model import LocalModel
from inglenook.processes.child import drain


class RewriteDialog(Sheet):
    """`use` is given the new passage."""

    def __init__(
        self,
        state: AppState,
        parent: QWidget,
        model: LocalModel,
        old: str,
        use: Callable[[str], object],
    ) -> None:
        super().__init__(parent, 480)
        self._state, self._model, self._use = state, model, use
        self._old, self._new, self._has_begun = old, "", False
        self._cancel: Cancel | None = None
        self.instruction = TextInput(self.tr("How to rewrite it"), (1, 3), submits=True)
        self.instruction.setPlaceholderText(self.tr("How should it change?"))
        state.unsent.follow(self.instruction, state.chat.id, "rewrite")
        self.instruction.selectAll()
        self.instruction.submitted.connect(self._start)
        examples = {
            self.tr("Shorter"): self.tr("Make it shorter."),
            self.tr("More detail"): self.tr("Make it longer, with more detail."),
            self.tr("Simpler"): self.tr("Use simpler words."),
            self.tr("Fix mistakes"): self.tr("Correct its spelling and grammar, and nothing else."),
        }
        chips = [
            Button(name, partial(self._start_with, how), "chip") for name, how in examples.items()
        ]
        self._go = Button(self.tr("Rewrite"), self._start)
        self.diff = text_reader(self.tr("The passage, with its changes"), self._old)
        self.diff.setFont(theme().reading_font())
        self.status = label(look="small", wrap=True)
        self.accept_button = Button(self.tr("Accept"), self._take, "primary")
        self.accept_button.setEnabled(False)
        bottom = row(
            self.status, Button(self.tr("Cancel"), self.reject), self.accept_button, grow=0
        )
        top = row(self.instruction, self._go)
        self.fill(
            self.tr("Rewrite the passage"), top, row(*chips, STRETCH, gap=6), self.diff, bottom
        )
        self.resize(min(640, parent.window().width()), min(420, parent.window().height()))
        self.instruction.setFocus()
        self.finished.connect(self._stop)

    def _start_with(self, instruction: str) -> None:
        self.instruction.replace_text(instruction)
        self._start()

    def _stop(self) -> None:
        if self._cancel:
            self._cancel.set()

    def _start(self) -> None:
        self._stop()
        instruction = self.instruction.text().strip() or self.tr("Make it read better.")
        write = partial(rewrite, self._state.services, self._model, self._old, instruction)

        def work(report: Report, stop: Cancel) -> tuple[str, list[Change]]:
            new = drain(write(stop), report)
            return new, changes(self._old, new)

        def unless_stopped(callback: Callable[..., object]) -> Callable[..., object]:
            return lambda value: cancel.is_set() or callback(value)

        self._has_begun = False
        self.accept_button.setEnabled(False)
        self._say(self.tr("Rewriting…"))
        cancel = self._cancel = self._state.threads.start(
            work,
            unless_stopped(self._on_event),
            unless_stopped(self._show_result),
            unless_stopped(self._show_error),
        )

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Progress):
            self._say(say(event.label))
        elif isinstance(event, TextDelta):
            if not self._has_begun:
                self._has_begun = True
                self._say(self.tr("Rewriting…"))
                self.diff.clear()
            self._append(("same", event.text))
            self.diff.moveCursor(QTextCursor.MoveOperation.End)

    def _show_result(self, result: tuple[str, list[Change]]) -> None:
        self._new, found = result
        self.diff.clear()
        self._append(*found)
        self.diff.moveCursor(QTextCursor.MoveOperation.Start)
        self._go.show_as(self.tr("Try again"))
        if self._new == self._old:
            self._say(self.tr("The model changed nothing."))
            return
        self._say(self.tr("Struck-out words go, and underlined ones come in."))
        self.diff.setAccessibleDescription(self._new)
        self.accept_button.setEnabled(True)
        self.accept_button.setFocus()
        announce(self, self._new)

    def _show_error(self, error: UserError) -> None:
        self.diff.clear()
        self._append(("same", self._old))
        self._say(say(error.phrase), "danger")

    def _say(self, text: str, look: str = "small") -> None:
        set_look(self.status, look)
        self.status.setText(text)

    def _append(self, *found: Change) -> None:
        cursor = QTextCursor(self.diff.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.beginEditBlock()
        for kind, text in found:
            look = QTextCharFormat()
            if kind != "same":
                colour = "danger" if kind == "removed" else "good"
                look.setForeground(theme().colour(colour))
                look.setBackground(theme().colour(f"{colour}_wash"))
                look.setFontStrikeOut(kind == "removed")
                look.setFontUnderline(kind == "added")
            cursor.insertText(text, look)
        cursor.endEditBlock()

    def _take(self) -> None:
        self.accept()
        self._use(self._new)
