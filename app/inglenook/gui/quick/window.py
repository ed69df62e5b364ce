"""A small window for a question. Its chat is stored like any other."""

import re
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QSizePolicy, QWidget

from inglenook.chat import turns
from inglenook.chat.pipeline import Outcome
from inglenook.core.errors import UserError
from inglenook.core.events import ReasoningDelta, TextDelta, ToolCallDelta
from inglenook.core.jobs import Envelope
from inglenook.core.messages import MAX_MESSAGE_CHARACTERS, TOO_MANY_CHARACTERS, Attachment
from inglenook.core.tool_events import ToolCalled, ToolFinished, ToolStarted
from inglenook.gui.app.closing import bring_to_front
from inglenook.gui.state.answers import LiveAnswer
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.typed.unsent import paragraphs
from inglenook.gui.theme import room_for_a_window, theme
from inglenook.gui.tools.decisions import DECISIONS
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner, announce
from inglenook.gui.widgets.basics import (
    Button,
    IconButton,
    copy_text,
    key_text,
    set_look,
    set_tooltip,
)
from inglenook.gui.widgets.copy_button import CopyButton
from inglenook.gui.widgets.layouts import column, frame, row
from inglenook.gui.widgets.message_input import LONG_PASTE_CHARACTERS, MessageInput
from inglenook.gui.widgets.pages import Elided
from inglenook.library.local_model import LocalModel
from inglenook.storage.exporters.endings import ending_of

if TYPE_CHECKING:
    from inglenook.gui.quick.exchanges import Exchanges
    from inglenook.gui.tools.approval import ApprovalCard

_WIDTH, _HEIGHT_WITH_ANSWER = 620, 520

_DRAFT = None, "quick question"


class QuickWindow(QWidget):
    # The chat's id or None, and the text and attachments that are not yet sent.
    handed_over = Signal(object, str, object)
    closed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__(None, Qt.WindowType.Window | Qt.WindowType.WindowStaysOnTopHint)
        self.setWindowTitle(self.tr("Quick question") + " – Inglenook")
        self._state = state
        self.chat_id: str | None = None
        self.exchanges: Exchanges | None = None
        self.approval: ApprovalCard | None = None
        self._model: LocalModel | None = None  # The chat's, once it has begun.
        self._files: list[Attachment] = []
        self._is_starting = self._wants_clipboard = False
        self._answer_text = ""
        self._only_copied = ""  # The field's text, while it is the clipboard's and nothing else.
        self._lay_out()
        self.field.submitted.connect(self.send)
        self.field.textChanged.connect(self._on_typed)
        # Files have no place here, so they go to the main window with the question.
        for pasted, read in (
            (self.field.files_pasted, state.attachments.read),
            (self.field.picture_pasted, state.attachments.read_picture),
        ):
            pasted.connect(self.hand_over)
            pasted.connect(read)
        for signal in (state.models.changed, state.installed_models.listed, state.choices.changed):
            signal.connect(self._show_state)
        state.answers.advanced.connect(self._on_advanced)
        state.answers.ended.connect(self._on_ended)
        state.answers.asked.connect(self._show_approval)
        state.unsent.loaded.connect(self._restore_draft)
        if state.unsent.is_loaded:
            self._restore_draft()
        self.field.use_reading_font()
        self._show_state()

    def open(self, *, clipboard: bool = False) -> None:
        if self.isHidden() and not self._is_busy:
            self.start_afresh()
        bring_to_front(self)
        self.field.setFocus()
        # Wayland gives the clipboard only to the active window.
        self._wants_clipboard = (
            clipboard and not self.isActiveWindow() and not self._clipboard_text()
        )
        if clipboard and not self._wants_clipboard:
            self.take_clipboard()
        if not self.exchanges:  # While the question is typed.
            self._state.threads.start(lambda *_: import_module("inglenook.markup.growing"))

    def start_afresh(self) -> None:
        self.chat_id = self._model = None
        self._answer_text = ""
        self.problem.hide()
        if self.exchanges:
            self.exchanges.clear()
            self.exchanges.hide()
        self._show_approval()
        self._show_state()
        self._fit(theme().px(_WIDTH), 0)

    def take_clipboard(self) -> None:
        """The caret goes above the text, for the question about it."""
        text = self._clipboard_text()
        self.problem.hide()
        if not text.strip():
            self.problem.tell(self.tr("The clipboard holds no text."))
        elif len(text) > MAX_MESSAGE_CHARACTERS:
            self.problem.tell(say(TOO_MANY_CHARACTERS), problem=True)
        elif len(text) >= LONG_PASTE_CHARACTERS:
            self._files = [Attachment(self.tr("Pasted text"), text)]
        elif not (typed := self._typed).endswith(text):
            self._only_copied = "" if typed else "\n\n" + re.sub("\r\n?", "\n", text)
            self.field.replace_text(f"{typed}\n\n{text}")
            cursor = self.field.textCursor()
            cursor.setPosition(len(typed.encode("utf-16-le", "replace")) // 2)
            self.field.setTextCursor(cursor)
        self.field.setFocus()
        self._show_state()

    def send(self) -> None:
        if (self.field.text().strip() or self._files) and not self._is_busy:
            self._is_starting = True
            self.problem.hide()
            # Just after a start, the model and the preferences may still be on their way.
            self._state.threads.after_calls(self._store_question)

    def hand_over(self) -> None:
        text, files, self._files = self.field.text(), self._files, []
        chat_id, self.chat_id = self.chat_id, None
        self.handed_over.emit(chat_id, text, files)
        self.field.clear()
        self.hide()

    def shut_down(self) -> None:
        if self.exchanges:
            self.exchanges.formulas.close()
        self.hide()
        self.deleteLater()

    def changeEvent(self, event: QEvent) -> None:
        if (
            event.type() == QEvent.Type.ActivationChange
            and self.isActiveWindow()
            and self._wants_clipboard
        ):
            self._wants_clipboard = False
            self.take_clipboard()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._typed and not self._is_starting:
            self._files = []
            self.field.clear()
        self.hide()
        self.closed.emit()

    @property
    def _typed(self) -> str:
        """The clipboard may hold a password, so its text alone is no draft to keep."""
        return "" if (text := self.field.text()) == self._only_copied else text

    @property
    def _is_busy(self) -> bool:
        return self._is_starting or self.chat_id in self._state.answers.live

    @property
    def _next_model(self) -> LocalModel | None:
        models = self._state.models
        return (
            self._model or self._state.chat_preset.default_model or models.usual or models.current
        )

    def _clipboard_text(self) -> str:
        return QGuiApplication.clipboard().text()

    def _lay_out(self) -> None:
        self.field = MessageInput(self.tr("Message"), (2, 8), submits=True)
        set_look(self.field, "bare")
        self.field.setPlaceholderText(self.tr("Ask anything"))
        self.problem = Banner()
        self.status = Elided(look="small")
        self._clipboard = Button("", self._toggle_clipboard, "chip")
        self._copy = CopyButton(self.tr("Copy"), self._copy_answer)
        self._new = IconButton("compose", self.tr("New chat"), self.start_afresh, size=28)
        onward = IconButton("enlarge", self.tr("Go on in the main window"), self.hand_over, size=28)
        self._send = IconButton("send", self.tr("Send"), self._send_or_stop, "send")
        buttons = self._copy, self._new, onward, 4, self._send
        tools = row(self._clipboard, 4, self.status, *buttons, gap=4)
        tools.setStretchFactor(self.status, 1)
        column(self.field, tools, on=(box := frame("composer")), gap=4, margins=(12, 9, 9, 9))
        box.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._lines = column(self.problem, box, on=self, margins=12)
        QShortcut(QKeySequence("Esc"), self, self._stop_or_close)
        QShortcut(QKeySequence("Ctrl+W"), self, self.close)
        for button, name, keys in (
            (self._clipboard, self.tr("Use the clipboard"), "Ctrl+Shift+V"),
            (self._copy, self.tr("Copy"), "Ctrl+Shift+C"),
            (self._new, self.tr("New chat"), "Ctrl+N"),
            (onward, onward.accessibleName(), "Ctrl+O"),
        ):
            QShortcut(QKeySequence(keys), self, button.click)
            set_tooltip(button, f"{name}  {key_text(keys)}")

    def _fit(self, width: int, height: int) -> None:
        self._lines.activate()
        size = QSize(width, max(height, self.minimumSizeHint().height()))
        self.resize(size.boundedTo(room := room_for_a_window(self)))
        screen = self.screen().availableGeometry()
        if self.isHidden():
            self.move(screen.center().x() - self.width() // 2, screen.top() + room.height() // 6)
        elif (below := self.frameGeometry().bottom() - screen.bottom()) > 0:
            self.move(self.x(), self.y() - below)

    def _restore_draft(self) -> None:
        self.field.set_text(paragraphs(self._state.unsent.get(*_DRAFT), self.field.text()))
        self._on_typed()

    def _on_typed(self) -> None:
        if self._state.unsent.is_loaded:
            self._state.unsent.put(*_DRAFT, self._typed)
        self._show_state()

    def _toggle_clipboard(self) -> None:
        if self._files:
            self._files = []
            self._show_state()
        else:
            self.take_clipboard()

    def _show_state(self, doing: str = "") -> None:
        model, busy = self._next_model, self._is_busy
        where = model.label if model else ""
        if model and model.server:
            where = self.tr("This chat is sent to {host}").format(host=model.server[0].host)
        self.status.setText(doing or where)
        attached = self.tr("Clipboard: {count:,} characters")
        if self._files:
            self._clipboard.show_as(attached.format(count=len(self._files[0].text)), "close")
        else:
            self._clipboard.show_as(self.tr("Use the clipboard"), "attach")
        self._send.show_as(*(("stop", self.tr("Stop")) if busy else ("send", self.tr("Send"))))
        self._send.setEnabled(busy or bool(self._files) or not self.field.document().isEmpty())
        self._copy.setVisible(bool(self._answer_text))
        self._copy.setEnabled(bool(self._answer_text))
        self._new.setVisible(bool(self.chat_id))

    def _send_or_stop(self) -> None:
        if self._is_busy:
            self._state.answers.stop(self.chat_id or "")
        else:
            self.send()

    def _stop_or_close(self) -> None:
        if self._is_busy:
            self._state.answers.stop(self.chat_id or "")
        else:
            self.close()

    def _copy_answer(self) -> None:
        copy_text(self._answer_text)

    def _store_question(self) -> None:
        state, model = self._state, self._next_model
        text, files, chat_id = self.field.text(), self._files, self.chat_id
        if not model:
            self._is_starting = False
            self.problem.tell(
                self.tr("There is no model yet."), (self.tr("Get one"), self.hand_over)
            )
            return
        settings, preset = state.chat_preset.first_start()
        wanted = {**preset, "greeting": "", "tools": state.choices["default_tools"]}
        details = {key: value for key, value in wanted.items() if value}

        def on_stored(turn: turns.Turn) -> None:
            self._is_starting, self.chat_id, self._model = False, turn.chat.id, model
            self._files, self._answer_text = [], ""
            self.field.set_text(self.field.text().removeprefix(text))
            state.unsent.save()
            state.answers.write(turn, model)
            self._show_question(text.strip() or files[0].name)

        def on_error(error: UserError) -> None:
            self._is_starting = False
            self.problem.tell_error(error)

        ask = partial(
            turns.ask, state.history, chat_id, text.strip("\n"), settings, files, details=details
        )
        state.threads.call(ask, on_stored, on_error)

    def _show_question(self, text: str) -> None:
        if not self.exchanges:
            from inglenook.gui.quick.exchanges import Exchanges

            self.exchanges = Exchanges(self._state)
            self._lines.insertWidget(0, self.exchanges, 1)
        self.exchanges.add(text)
        self.exchanges.show()
        self._fit(self.width(), max(self.height(), theme().px(_HEIGHT_WITH_ANSWER)))
        self._show_state(self.tr("Waiting for the model…"))

    def _show_approval(self) -> None:
        live = self._state.answers.live.get(self.chat_id or "")
        if live and live.asking and not self.approval:
            from inglenook.gui.tools.approval import ApprovalCard

            self.approval = ApprovalCard(self._state.answers)
            self.approval.left.connect(self.field.setFocus)
            self._lines.insertWidget(self._lines.count() - 1, self.approval)
            for decision, (_, _, keys) in DECISIONS.items():
                QShortcut(QKeySequence(keys), self, partial(self.approval.decide, decision))
        if self.approval:
            self.approval.ask(live.asking if live else None)

    def _on_advanced(self, live: LiveAnswer, envelope: Envelope) -> None:
        if live.turn.chat.id != self.chat_id or not self.exchanges or not self.exchanges.answer:
            return
        if isinstance(event := envelope.event, TextDelta):
            self.exchanges.answer.append(event.text)
            was_empty, self._answer_text = not self._answer_text, self._answer_text + event.text
            if was_empty:
                self._show_state()
        elif isinstance(event, ToolCallDelta | ToolCalled | ToolStarted | ToolFinished):
            self.exchanges.show_calls(live)
            self._answer_text = self._answer_text and f"{self._answer_text.rstrip()}\n\n"
        elif isinstance(event, ReasoningDelta):
            self.status.setText(self.tr("Thinking…"))
        elif live.progress:
            self.status.setText(say(live.progress.label))

    def _on_ended(self, live: LiveAnswer, outcome: Outcome) -> None:
        if live.turn.chat.id != self.chat_id or not self.exchanges or not self.exchanges.answer:
            return
        if not outcome.answer:
            # The question is back in the main composer, which offers ways out.
            self.chat_id = None if live.turn.leaf_before is None else self.chat_id
            self.hand_over()
            return
        self.exchanges.show_calls(live, ended=True)
        self.exchanges.answer.finish()
        if error := outcome.finish.error:
            self.problem.tell_error(error)
        self._show_state(say(ending_of(outcome.answer) or ""))
        announce(self, self.tr("The answer has ended."))
