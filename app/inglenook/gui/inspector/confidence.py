"""An answer tinted by how sure the model was, with the words that it might have chosen."""

import math
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from inglenook.chat.inspecting import Word, words_in
from inglenook.core.events import TokenLogprob
from inglenook.gui.theme import theme
from inglenook.gui.widgets.banner import announce
from inglenook.gui.widgets.basics import Button, ProgressLine, label
from inglenook.gui.widgets.layouts import STRETCH, clear, column, row
from inglenook.gui.widgets.pages import tab_after
from inglenook.gui.widgets.text_input import ENTER_KEYS
from inglenook.storage.traces import Trace

# One hue that deepens, and an underline, so that nothing depends on telling colours apart.
_DEEPEST_TINT, _UNDERLINED_BELOW = 0.5, 0.1
_WORDS_AT_ONCE = 400
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class _TintedText(QPlainTextEdit):
    """Pointing chooses a word until one is clicked, so that the pointer can reach its list."""

    chosen = Signal(int)
    entered = Signal()

    def __init__(self, prefill: str, words: list[Word]) -> None:
        super().__init__(prefill, readOnly=True, tabChangesFocus=True)
        self.viewport().setMouseTracking(True)
        self.setAccessibleName(self.tr("The answer, word by word"))
        self.setAccessibleDescription(
            self.tr("Left and Right choose a word, and Enter goes to its alternatives.")
        )
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.setFont(theme().reading_font())
        self._words, self._starts = words, list[int]()
        self.current, self._pinned = 0, False
        self._write_more()

    def choose(self, index: int) -> None:
        self.current = index = max(0, min(index, len(self._starts) - 1))
        cursor = QTextCursor(self.document())
        cursor.setPosition(self._starts[index])
        ends = self._starts[index + 1 : index + 2] or [self.document().characterCount() - 1]
        self.setTextCursor(cursor)
        cursor.setPosition(ends[0], QTextCursor.MoveMode.KeepAnchor)
        mark: Any = QTextEdit.ExtraSelection()
        mark.cursor = cursor
        mark.format.setBackground(theme().colour("text"))
        mark.format.setForeground(theme().colour("page"))
        self.setExtraSelections([mark])
        self.chosen.emit(index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _STEPS.get(Qt.Key(event.key())):
            self.choose(self.current + step)
        elif event.key() in ENTER_KEYS:
            self.entered.emit()
        elif event.key() == Qt.Key.Key_Escape:
            event.ignore()
        else:
            super().keyPressEvent(event)
            self.choose(bisect_right(self._starts, self.textCursor().position()) - 1)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._pinned and (index := self._word_under(event)) != self.current:
            self.choose(index)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pinned = True
        self.choose(self._word_under(event))

    def leaveEvent(self, event: QEvent) -> None:
        self._pinned = False

    def _word_under(self, event: QMouseEvent) -> int:
        cursor = self.cursorForPosition(point := event.position().toPoint())
        return (
            bisect_right(
                self._starts, cursor.position() - (self.cursorRect(cursor).x() > point.x())
            )
            - 1
        )

    def _write_more(self) -> None:
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.beginEditBlock()
        for word in self._words[len(self._starts) : len(self._starts) + _WORDS_AT_ONCE]:
            self._starts.append(cursor.position())
            tint, look = QColor(theme().colour("accent")), QTextCharFormat()
            tint.setAlphaF(_DEEPEST_TINT * (1 - min(1, word.probability)) ** 2)
            look.setBackground(tint)
            look.setFontUnderline(word.probability < _UNDERLINED_BELOW)
            cursor.insertText(word.text.replace("\n", "↵\n"), look)
        cursor.endEditBlock()
        if len(self._starts) < len(self._words):
            QTimer.singleShot(0, self, self._write_more)


class ConfidencePage(QWidget):
    """`branch` takes a token's place and the one to put there. Without it they are only shown."""

    def __init__(self, trace: Trace, branch: Callable[[int, TokenLogprob], object] | None) -> None:
        super().__init__()
        self._trace, self._branch = trace, branch
        self._words = list(words_in(trace.logprobs))
        self.text = _TintedText(
            trace.assistant_prefill.reasoning + trace.assistant_prefill.text, self._words
        )
        self._heading = label(look="strong", wrap=True)
        self._list = column(gap=4)
        self.alternatives: list[Button] = []
        hint = self.tr("Choose another to start a new version of the answer from there.")
        side = QWidget()
        side.setFixedWidth(210)
        column(
            self._heading,
            self._list,
            label(hint * bool(branch), "small", wrap=True),
            STRETCH,
            on=side,
        )
        legend = self.tr(
            "The deeper the tint, the less sure the model was. Under 10% is underlined."
        )
        column(row(self.text, side, gap=16), label(legend, "small", wrap=True), on=self)
        self.setFocusProxy(self.text)
        self.text.chosen.connect(self._show_word)
        self.text.entered.connect(self._focus_alternatives)
        self.text.choose(0)

    def _show_word(self, index: int) -> None:
        word = self._words[index]
        self._heading.setText(f"“{_visible(word.text)}”  {_percent(word.probability)}")
        if self.text.hasFocus():
            announce(self, self._heading.text())
        clear(self._list)
        self.alternatives = []
        for other in word.alternatives:
            was_chosen = other.token == self._trace.logprobs[word.first].token
            # Its first token alone may be a third of a Chinese character.
            name = _visible(word.text) if was_chosen else self._name_of(other)
            share = math.exp(other.logprob)
            button = Button(name[:16], self._branch and partial(self._branch, word.first, other))
            button.setAccessibleName(f"{name}, {_percent(share)}")
            button.setEnabled(bool(self._branch) and not was_chosen)
            button.setFixedWidth(120)
            (bar := ProgressLine(name)).show_fraction(share)
            bar.setMinimumWidth(40)  # Otherwise it pushes its way under the button.
            gauge = column(label(_percent(share), "small"), bar, gap=2, margins=(0, 2, 0, 6))
            self._list.addLayout(row(button, gauge))
            self.alternatives.append(button)
        tab_after(self.text, self.alternatives)

    def _focus_alternatives(self) -> None:
        if button := next((each for each in self.alternatives if each.isEnabled()), None):
            button.show()
            button.setFocus(Qt.FocusReason.TabFocusReason)

    def _name_of(self, entry: TokenLogprob) -> str:
        if not entry.data:
            return self.tr("(the end)")
        return _visible(entry.data.decode(errors="backslashreplace"))


def _visible(text: str) -> str:
    return text.strip() or text.replace("\n", "↵").replace(" ", "␣").replace("\t", "⇥")


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0995 else f"{share:.1%}" if share >= 0.001 else "< 0.1%"
