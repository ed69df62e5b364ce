"""Text that must be read exactly: a command, what a call sends, or a change to a file."""

import re

from PySide6.QtCore import QSize
from PySide6.QtGui import QSyntaxHighlighter, QTextDocument
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy

from inglenook.core.phrases import Phrase
from inglenook.gui.theme import theme
from inglenook.gui.transcript.highlighter import utf16_length
from inglenook.gui.translation import say
from inglenook.gui.widgets.text_input import wrapping_for

_DIFF_COLOURS = {"+": "good", "-": "danger"}
_MOST_COLOURED = 200_000
_HUNK_HEADER = re.compile(r"^@@ -[\d,]+ \+(\d+)[\d,]* @@\n", re.MULTILINE)
_FROM_LINE = Phrase("tools", "From line {number}:")


def readable_diff(diff: str) -> str:
    """A unified diff with the file's path and line numbers in place of its headers."""

    def place(header: re.Match[str]) -> str:
        number = int(header[1])
        return f"{say(_FROM_LINE.fill(number=number))}\n" if number > 1 else ""

    return _HUNK_HEADER.sub(place, diff.split("\n+++ ", 1)[-1])


class DiffColours(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        theme().changed.connect(self.rehighlight)

    def highlightBlock(self, text: str) -> None:
        if self.currentBlock().blockNumber() and not text.startswith(" "):
            colour = _DIFF_COLOURS.get(text[:1], "muted")
            self.setFormat(0, utf16_length(text), theme().colour(colour))


class ExactText(QPlainTextEdit):
    """As tall as its text, up to `most_lines` or the room that there is. Then it scrolls."""

    def __init__(self, name: str, text: str, most_lines: int = 9, *, is_diff: bool = False) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self._most_lines = most_lines
        self.setAccessibleName(name)
        flags = self.textInteractionFlags()
        self.setTextInteractionFlags(flags | flags.TextSelectableByKeyboard)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)
        self.setWordWrapMode(wrapping_for(text))
        self.setPlainText(text.rstrip("\n"))
        if is_diff and len(text) <= _MOST_COLOURED:
            DiffColours(self.document())
        self.document().documentLayout().documentSizeChanged.connect(self.updateGeometry)
        theme().changed.connect(self._restyle)
        self._restyle()

    def sizeHint(self) -> QSize:
        return self._with_lines(min(int(self.document().size().height()), self._most_lines))

    def minimumSizeHint(self) -> QSize:
        return self._with_lines(1)

    def _with_lines(self, count: int) -> QSize:
        return QSize(60, max(count, 1) * (self.fontMetrics().lineSpacing() + 2) + 22)

    def _restyle(self) -> None:
        self.setFont(theme().code_font())
