"""One message in the transcript, which can turn into its own editor."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QEnterEvent
from PySide6.QtWidgets import QApplication, QGraphicsOpacityEffect, QLabel, QWidget

from inglenook.gui.state.answers import LiveAnswer
from inglenook.gui.state.app_state import AppState
from inglenook.gui.transcript.answer import AnswerBody
from inglenook.gui.transcript.editor import MessageEditor
from inglenook.gui.transcript.footer import Footer
from inglenook.gui.transcript.formulas import Formulas
from inglenook.gui.transcript.more_menu import MoreMenu
from inglenook.gui.transcript.question import QuestionBody
from inglenook.gui.transcript.summary import SummaryCard
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import label
from inglenook.gui.widgets.layouts import column, discard
from inglenook.gui.widgets.pages import Elided
from inglenook.storage.records import StoredMessage

_EXCLUDED_OPACITY = 0.55


class MessageView(QWidget):
    reshaping = Signal()

    def __init__(
        self, state: AppState, formulas: Formulas, menu: MoreMenu, message: StoredMessage
    ) -> None:
        super().__init__()
        self._state = state
        self._shown: object = None
        self._always_revealed = False
        self.editor: MessageEditor | None = None
        self.speaker: Elided | None = None
        self.summary: SummaryCard | None = None
        self.message = message
        self.cut_mark: QLabel | None = None
        self.problem: Banner | None = None
        self.body = (QuestionBody if message.role == "user" else AnswerBody)(state, formulas)
        self.body.unfolding.connect(self.reshaping)
        self.footer = Footer(state, menu, message, self.start_editing)
        self.notes: QLabel | None = None
        self._column = column(self.body, self.footer, on=self, gap=3)
        if message.role == "assistant":
            state.chat.details_changed.connect(self._show_speaker)
            self._show_speaker()

    def show_message(
        self, message: StoredMessage, live: LiveAnswer | None, *, last: bool, busy: bool
    ) -> None:
        if self._shown == (shown := (message, id(live), last, busy)):
            return
        self._shown, self.message = shown, message
        if isinstance(self.body, AnswerBody):
            self.body.show_message(message, live)
        else:
            self.body.show_parts(message.parts)
        self.footer.show_message(message, last=last, live=bool(live), busy=busy)
        self._always_revealed = message.role == "assistant"
        self.footer.reveal(self._always_revealed or self.underMouse())
        self._show_use_in_context()
        if message.details.notes and not self.notes:
            self.notes = label(look="small", wrap=True)
            self._column.insertWidget(self._column.indexOf(self.footer), self.notes)
        if self.notes:
            self.notes.setText("\n".join(map(say, message.details.notes)))
            self.notes.setVisible(bool(message.details.notes))
        if (error := message.details.error) and not live:
            if not self.problem:
                self.problem = Banner(closable=False)
                self._column.insertWidget(self._column.indexOf(self.footer), self.problem)
            retry = (
                self.tr("Try again"),
                lambda: self._state.chat_actions.regenerate(self.message),
            )
            self.problem.tell(say(error), retry if last and not busy else None, problem=True)
        elif self.problem:
            self.problem.hide()

    def mark_cut(self, is_cut: bool) -> None:
        """Say above this message that the model no longer sees the earlier ones."""
        if is_cut:  # Unless a summary has made room since.
            later = (m for m in self._state.chat.messages if m.id >= (self.message.parent_id or 0))
            is_cut = not any(m.details.summary for m in later)
        if is_cut and not self.cut_mark:
            text = self.tr("The messages above no longer fit in the model's context.")
            self.cut_mark = label(text, "cut", wrap=True)
            self.cut_mark.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self._column.insertWidget(0, self.cut_mark)
        elif not is_cut and self.cut_mark:
            discard(self.cut_mark)
            self.cut_mark = None

    @property
    def editing(self) -> bool:
        return self.editor is not None

    def start_editing(self) -> None:
        self.show_editor()
        self.reshaping.emit()
        if self.editor:
            self.editor.setFocus()
            self.editor.show_caret()

    def show_editor(self) -> None:
        """It holds the unsent edit, if there is one."""
        if self.editor:
            self.editor.restore()
            return
        self.editor = editor = MessageEditor(self._state, self.message)
        editor.closed.connect(self._stop_editing)
        # Above an answer's tool calls, which may fill the window.
        self._column.insertWidget(self._column.indexOf(self.body), editor)
        editor.show()
        editor.order_tabs()
        if self.isAncestorOf(QApplication.focusWidget() or self.window()):
            editor.setFocus()
        self.body.set_editing(True)
        self.footer.hide()

    def _stop_editing(self) -> None:
        self.body.set_editing(False)
        self.footer.show()
        self.body.text.setFocus()
        if self.editor:
            discard(self.editor)
            self.editor = None

    def _show_speaker(self) -> None:
        name = str(self._state.chat.details.get("speaker", ""))
        if name and not self.speaker:
            self.speaker = Elided(look="section")
            self._column.insertWidget(int(bool(self.cut_mark)), self.speaker)
        if self.speaker:
            self.speaker.setText(name)
            self.speaker.setVisible(bool(name))

    def _show_use_in_context(self) -> None:
        details = self.message.details
        if (details.in_context == "excluded") != bool(self.body.graphicsEffect()):
            faded = QGraphicsOpacityEffect(self.body, opacity=_EXCLUDED_OPACITY)
            self.body.setGraphicsEffect(faded if details.in_context == "excluded" else None)  # type: ignore[arg-type]
        if details.summary and not self.summary:
            self.summary = SummaryCard(self._state, self.message)
            self._column.addWidget(self.summary)
            self.body.extended.emit()
        elif self.summary and details.summary:
            self.summary.show_message(self.message)
        elif self.summary:
            discard(self.summary)
            self.summary = None

    def enterEvent(self, event: QEnterEvent) -> None:
        self.footer.reveal(True)

    def leaveEvent(self, event: QEvent) -> None:
        self.footer.reveal(self._always_revealed)
