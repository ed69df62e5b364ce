"""What can be done with selected text: a bar that floats beside it, and its context menu."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QPoint, Signal
from PySide6.QtWidgets import QFrame, QWidget

from inglenook.gui.transcript.markdown_view import MarkdownView
from inglenook.gui.transcript.message import MessageView
from inglenook.gui.transcript.part_views import TextPartView
from inglenook.gui.transcript.text_view import TextView
from inglenook.gui.widgets.basics import Button, add_action, copy_text, popup_menu
from inglenook.gui.widgets.layouts import row
from inglenook.storage.records import StoredMessage


@dataclass(frozen=True)
class Passage:
    """`text` is as shown, and `start:end` its source in `message.text`.

    The range is empty if the passage is from elsewhere in the message, such as its reasoning.
    """

    message: StoredMessage
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class _Offer:
    button: Button
    act: Callable[[Passage], object]
    applies: Callable[[Passage], object]


class Selection(QFrame):
    quoted = Signal(str, str)  # The quotation, and a question to suggest below it.

    def __init__(self, parent: QWidget, views: dict[int, MessageView]) -> None:
        super().__init__(parent)
        self._views = views
        self._offers: list[_Offer] = []
        self.setProperty("look", "card")
        self._row = row(on=self, gap=0, margins=3)
        self.offer(self.tr("Quote"), self.quote, needs_range=False)
        self.offer(self.tr("Ask about this"), self.ask, needs_range=False)
        self.hide()

    def offer(
        self,
        text: str,
        act: Callable[[Passage], object],
        applies: Callable[[Passage], object] = lambda _: True,
        *,
        needs_range: bool = True,
    ) -> None:
        def is_possible(passage: Passage) -> object:
            return (passage.end > passage.start or not needs_range) and applies(passage)

        button = Button(text, partial(self.run, act), "flat")
        self._row.addWidget(button)
        self._offers.append(_Offer(button, act, is_possible))

    def run(self, act: Callable[[Passage], object]) -> None:
        passage = self.passage()
        self.hide()
        if passage:
            act(passage)

    def quote(self, passage: Passage, question: str = "") -> None:
        lines = passage.text.strip("\n").rstrip().split("\n")
        self.quoted.emit("\n".join(f"> {line}".rstrip() for line in lines), question)

    def ask(self, passage: Passage) -> None:
        self.quote(passage, self.tr("Explain this passage."))

    def passage(self) -> Passage | None:
        if not (selected := self._selected()):
            return None
        view, text = selected
        start = end = 0
        parts = (part.text for part in view.body.views if isinstance(part, TextPartView))
        own = [each for each in parts if isinstance(each, MarkdownView)]
        if isinstance(text, MarkdownView) and text in own:
            earlier = (each.written for each in own[: own.index(text)])
            if (offset := view.message.text.find(text.written, sum(map(len, earlier)))) >= 0:
                start, end = (offset + place for place in text.selected_range())
        shown = text.selected_text()
        return Passage(view.message, shown, start, end) if shown.strip() else None

    def on_selected(self, source: TextView) -> None:
        """Only one text has a selection at a time."""
        for view in self._views.values():
            for text in view.body.findChildren(TextView):
                if text is not source and text.textCursor().hasSelection():
                    text.select(0, 0)
        if not (passage := self.passage()) or not (area := self.parentWidget()):
            self.hide()
            return
        for offer in self._offers:
            offer.button.setVisible(bool(offer.applies(passage)))
        self.adjustSize()
        cursor = source.textCursor()
        caret = source.cursorRect().translated(source.viewport().mapTo(area, QPoint()))
        below = cursor.position() > cursor.anchor()  # Where it covers none of the selection.
        top = caret.bottom() + 6 if below else caret.top() - self.height() - 6
        left = min(caret.x() - self.width() // 2, area.width() - self.width() - 8)
        self.move(max(8, left), max(4, min(top, area.height() - self.height() - 4)))
        self.show()
        self.raise_()

    def show_menu(self, text: TextView, place: QPoint) -> None:
        self.hide()
        menu = popup_menu(self.window())
        has_selection = text.textCursor().hasSelection()
        add_action(menu, self.tr("Copy"), text.copy, enabled=has_selection)
        if link := text.anchorAt(text.viewport().mapFromGlobal(place)):
            add_action(menu, self.tr("Copy the link"), partial(copy_text, link))
        add_action(menu, self.tr("Select all"), text.selectAll)
        if has_selection and (passage := self.passage()):
            menu.addSeparator()
            for offer in self._offers:
                if offer.applies(passage):
                    add_action(menu, offer.button.accessibleName(), partial(offer.act, passage))
        menu.popup(place)

    def _selected(self) -> tuple[MessageView, TextView] | None:
        selected = [
            (view, text)
            for view in self._views.values()
            for text in view.body.findChildren(TextView)
            if text.textCursor().hasSelection() and text.isVisibleTo(view)
        ]
        return max(selected, key=lambda pair: pair[1].hasFocus(), default=None)
