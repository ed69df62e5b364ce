"""The sources below an answer: those that it cites, or else the best that it was given."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtWidgets import QToolTip, QWidget

from inglenook.core.messages import Citation
from inglenook.core.quotations import cited_in
from inglenook.gui.theme import theme
from inglenook.gui.transcript.source_marks import place_of, tip_for
from inglenook.gui.widgets.basics import Button
from inglenook.gui.widgets.flow import FlowLayout
from inglenook.gui.widgets.layouts import clear

_UNCITED_SHOWN, _CHIP_WIDTH = 3, 230


class SourcesView(QWidget):
    unfolding = Signal()
    extended = Signal()

    def __init__(self, open_source: Callable[[Citation], object]) -> None:
        super().__init__()
        self.setAccessibleName(self.tr("Sources"))
        self._open = open_source
        self._flow = FlowLayout(self)
        self._citations: Sequence[Citation] = ()
        self._shown: tuple[list[Citation], int] | None = None
        self._is_unfolded = False

    def show_sources(self, citations: Sequence[Citation], answer: str) -> None:
        self._citations, numbers = citations, cited_in(answer)
        cited = sorted((c for c in citations if c.number in numbers), key=lambda c: c.number)
        first = cited or list(citations[:_UNCITED_SHOWN])
        self._fill(first, everything=self._is_unfolded)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The keyboard shows a passage as the pointer does."""
        if event.type() == QEvent.Type.FocusIn and isinstance(watched, Button):
            below = watched.mapToGlobal(QPoint(0, watched.height() // 2))
            QToolTip.showText(below, watched.toolTip(), watched)
        return False

    def _fill(self, first: list[Citation], *, everything: bool) -> list[Button]:
        rest = [citation for citation in self._citations if citation not in first]
        shown, hidden = ([*first, *rest], 0) if everything or len(rest) < 2 else (first, len(rest))
        if (shown, hidden) == self._shown:
            return []
        self._shown = shown, hidden
        clear(self._flow)
        buttons = list(map(self._chip, shown))
        if hidden:
            more = self.tr("{count:,} more sources").format(count=hidden)
            buttons.append(Button(more, partial(self._unfold, first), "source"))
            buttons[-1].setProperty("quiet", True)
        for button in buttons:
            self._flow.addWidget(button)
            button.show()
        self.extended.emit()
        return buttons

    def _unfold(self, first: list[Citation]) -> None:
        self.unfolding.emit()
        had_focus, self._is_unfolded = (
            bool(self.focusWidget() and self.focusWidget().hasFocus()),
            True,
        )
        buttons = self._fill(first, everything=True)
        if had_focus:
            buttons[len(first)].setFocus()

    def _chip(self, citation: Citation) -> Button:
        name = " ".join(f"[{citation.number}] {place_of(citation)}"[:400].split())
        room = theme().px(_CHIP_WIDTH)
        shown = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, room)
        button = Button(shown, partial(self._open, citation), "source")
        button.setAccessibleName(name)
        button.setAccessibleDescription(citation.text)
        button.setToolTip(tip_for(citation))
        button.installEventFilter(self)
        return button
