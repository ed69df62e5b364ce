"""The user's own words, in a bubble and exactly as typed, but for their code blocks."""

import math

from PySide6.QtCore import QSize
from PySide6.QtGui import QFontMetricsF, QResizeEvent

from inglenook.core.messages import Part, Text
from inglenook.gui.theme import theme
from inglenook.gui.transcript.formulas import Formulas
from inglenook.gui.transcript.markdown_view import MarkdownView
from inglenook.gui.transcript.part_views import TextPartView
from inglenook.gui.widgets.basics import Button
from inglenook.gui.widgets.layouts import STRETCH, column, frame, row

_FOLDED_CHARACTERS, _FOLDED_LINES = 2500, 24
_FOLDED_CODE_LINES = 60
_PADDING = 15


def _folded(text: str) -> str:
    """A pasted log loses its middle, since the question is at one end or the other."""
    most_lines = _FOLDED_CODE_LINES if "```" in text else _FOLDED_LINES
    if len(text) <= _FOLDED_CHARACTERS and text.count("\n") < most_lines:
        return text
    start = "\n".join(text[:800].split("\n")[:8])
    end = "\n".join(text[-400:].rstrip().split("\n")[-4:])
    left_out = text[len(start) : text.rindex(end)]
    fence = ["```"] * (left_out.count("\n```") % 2)  # Or code and prose would change places.
    return "\n".join([start, "…", *fence, end])


class Bubble(TextPartView):
    text: MarkdownView

    def __init__(self, formulas: Formulas) -> None:
        super().__init__()
        self._whole = ""
        self._natural_width = 0
        self.text = MarkdownView(self.tr("You said"), formulas, form="typed")
        self._unfold = Button(self.tr("Show all"), self.unfold, "quiet")
        bubble = frame("bubble")
        column(self.text, self._unfold, on=bubble, gap=4, margins=(_PADDING, 10, _PADDING, 7))
        row(STRETCH, bubble, on=self)
        theme().changed.connect(self._measure)

    def show_part(self, part: Part, *, growing: bool) -> bool:
        if isinstance(part, Text) and part.text != self._whole:
            self._whole = part.text
            self._write(_folded(part.text))
        return isinstance(part, Text)

    def select_match(self, query: str) -> int:
        self.unfold()
        return self.text.select_match(query)

    def folded_text(self) -> str:
        return "" if self._unfold.isHidden() else self._whole

    def unfold(self) -> None:
        if self.text.written != self._whole:
            self.unfolding.emit()
            self._write(self._whole)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_width()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def _write(self, shown: str) -> None:
        self._unfold.setVisible(shown != self._whole)
        self.text.start_over()
        self.text.finish(shown)
        self.text.show_tools(shown == self._whole)  # They would copy only what isn't folded away.
        self._measure()

    def _measure(self) -> None:
        lines = self.text.written[:_FOLDED_CHARACTERS].expandtabs(16).split("\n")
        widths = map(QFontMetricsF(theme().reading_font()).horizontalAdvance, lines)
        self._natural_width = math.ceil(max(widths))
        self._fit_width()

    def _fit_width(self) -> None:
        room = max(80, int(self.width() * 0.86) - 2 * _PADDING)
        self.text.setFixedWidth(room if self.text.has_code else min(self._natural_width + 5, room))
        self.text.fit_height()
