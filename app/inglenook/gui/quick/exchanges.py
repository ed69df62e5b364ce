"""The questions and answers that the quick window shows."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QWidget

from inglenook.core.tool_calls import with_results_apart
from inglenook.gui.state.answers import LiveAnswer
from inglenook.gui.state.app_state import AppState
from inglenook.gui.transcript.call_card import CallCard
from inglenook.gui.transcript.formulas import Formulas
from inglenook.gui.transcript.markdown_view import MarkdownView
from inglenook.gui.widgets.basics import label
from inglenook.gui.widgets.layouts import STRETCH, clear, column, frame, row, scrolling

_QUESTION_SHOWN = 240


class Exchanges(QScrollArea):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._cards: list[CallCard] = []  # Those of the latest answer.
        self.formulas = Formulas(state.threads)
        self.answer: MarkdownView | None = None
        self._lines = column(gap=12)
        self._end = 0
        column(self._lines, STRETCH, on=(content := QWidget()), margins=(4, 0, 4, 0))
        scrolling(self, content)
        self.verticalScrollBar().rangeChanged.connect(self._follow)

    def add(self, question: str) -> None:
        words = " ".join(question[: _QUESTION_SHOWN + 1].split())
        text = label(words + "…" * (len(question) > _QUESTION_SHOWN), wrap=True)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        text.setMinimumWidth(1)
        row(text, on=(bubble := frame("bubble")), margins=(14, 9, 14, 9))
        self._cards = []
        self._go_on_below(bubble)
        self.verticalScrollBar().setValue(self._end)

    def show_calls(self, live: LiveAnswer, *, ended: bool = False) -> None:
        message = live.message()
        for call in message.calls[len(self._cards) :]:
            assert self.answer
            self.answer.finish()
            self.answer.setHidden(self.answer.document().isEmpty())
            self._cards.append(card := CallCard(self._state, call, message.chat_id))
            self._go_on_below(card)
        results = with_results_apart(message.parts)[1]
        for card, call, result in zip(self._cards, message.calls, results, strict=False):
            card.show_part(call, growing=not ended)
            card.show_progress(result, None if ended else live)

    def _go_on_below(self, widget: QWidget) -> None:
        self.answer = MarkdownView(self.tr("Answer"), self.formulas)
        self._lines.addWidget(widget)
        self._lines.addWidget(self.answer)

    def clear(self) -> None:
        clear(self._lines)
        self.answer, self._cards = None, []

    def _follow(self, _start: int, end: int) -> None:
        if self.verticalScrollBar().value() >= self._end:
            self.verticalScrollBar().setValue(end)
        self._end = end
