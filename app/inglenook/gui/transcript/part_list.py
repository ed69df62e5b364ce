"""A message's parts in their order, with a widget for each."""

from collections.abc import Sequence
from itertools import groupby
from typing import assert_never

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QWidget

from inglenook.core.messages import (
    Attachment,
    Citation,
    File,
    Image,
    Message,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    Unknown,
    without_citations,
)
from inglenook.core.tool_calls import with_results_apart
from inglenook.gui.state.answers import LiveAnswer
from inglenook.gui.state.app_state import AppState
from inglenook.gui.transcript.call_card import CallCard
from inglenook.gui.transcript.folded_views import FoldedView, ReasoningView, UnknownView
from inglenook.gui.transcript.formulas import Formulas
from inglenook.gui.transcript.matching import folded
from inglenook.gui.transcript.part_views import FilesView, MarkdownPartView, PartView, TextPartView
from inglenook.gui.transcript.picture import PictureView
from inglenook.gui.transcript.source_marks import SourceMarks
from inglenook.gui.transcript.sources import SourcesView
from inglenook.gui.widgets.layouts import column, discard

_EDITED_AWAY = (TextPartView, ReasoningView, FilesView, PictureView)
_MOST_LARGE_PICTURES = 2


class PartList(QWidget):
    """`side` is where the parts stand that are narrower than the column."""

    unfolding = Signal()
    extended = Signal()  # New widgets were added, which need a place in the tab order.

    def __init__(self, state: AppState, formulas: Formulas, side: Qt.AlignmentFlag) -> None:
        super().__init__()
        self._state, self._formulas, self._side = state, formulas, side
        self._editing = False
        self._column = column(on=self, gap=6)
        self._groups: dict[Part, list[File]] = {}
        self.views: list[PartView] = []
        self.sources: SourcesView | None = None
        self._marks: SourceMarks | None = None
        # Built before there is any text, so that an answer's first word doesn't wait for it.
        self._first_text = self._new_text_view()
        self._first_text.setParent(self)
        self._first_text.hide()
        self._first_text.unfolding.connect(self.unfolding)
        self.text = self._first_text.text

    def show_parts(self, parts: Sequence[Part], live: LiveAnswer | None = None) -> None:
        """Views are kept as far as they still apply. Only a `live` answer's last part can grow."""
        whole = Message("assistant", parts)
        parts = without_citations(parts) if whole.citations else parts
        growing, (parts, results) = bool(live), with_results_apart(parts)
        before, (parts, self._groups) = self._groups, _with_files_grouped(parts)
        kept = 0
        for view, part in zip(self.views if before == self._groups else (), parts, strict=False):
            if not view.show_part(part, growing=growing and kept == len(parts) - 1):
                break
            kept += 1
        while len(self.views) > kept:
            self._column.removeWidget(view := self.views.pop())
            if view is self._first_text:
                view.hide()
            else:
                discard(view)
        for place in range(kept, len(parts)):
            view = self._add_view(parts[place])
            view.show_part(parts[place], growing=growing and place == len(parts) - 1)
            view.setHidden(self._editing and isinstance(view, _EDITED_AWAY))
        cards = (view for view, p in zip(self.views, parts, strict=True) if isinstance(p, ToolCall))
        for card, result in zip(cards, results, strict=True):
            assert isinstance(card, CallCard)
            card.show_progress(result, live)
        if kept < len(parts):
            self.extended.emit()
        if whole.citations or self._marks:
            self._show_sources(whole, growing=growing)

    def _show_sources(self, message: Message, *, growing: bool) -> None:
        """The list waits for the answer's end, so that the growing text doesn't push it along."""
        if not self._marks or self._marks.citations != message.citations:
            self._marks = SourceMarks(message.citations, self._open_source)
        for view in self.views:
            if isinstance(view, MarkdownPartView):
                view.text.set_marks(self._marks)
        if not self.sources:
            self.sources = SourcesView(self._open_source)
            self.sources.unfolding.connect(self.unfolding)
            self.sources.extended.connect(self.extended)
            self._column.addWidget(self.sources)
        self.sources.raise_()
        self.sources.setVisible(bool(message.citations) and not growing)
        if not growing:
            self.sources.show_sources(message.citations, message.text)

    def _open_source(self, citation: Citation) -> None:
        from inglenook.gui.projects.viewer import SourceViewer

        SourceViewer(self._state, self, citation).open()

    def set_editing(self, editing: bool) -> None:
        """An editor takes the place of the text, its reasoning and its files. The rest stays."""
        self._editing = editing
        for view in self.views:
            view.setHidden(editing and isinstance(view, _EDITED_AWAY))

    def select_match(self, query: str) -> int:
        """Select where the query first matches, and return how far down that is."""
        for view in self._text_views():
            top = view.select_match(query)
            if view.text.textCursor().hasSelection():
                return view.text.mapTo(self, QPoint(0, top)).y()
        for card in (view for view in self.views if isinstance(view, CallCard)):
            if any(word in folded(card.folded_text()) for word in folded(query).split()):
                card.unfold()
                card.select_match(query)
                return card.y()
        return 0

    def _new_text_view(self) -> TextPartView:
        raise NotImplementedError

    def _text_views(self) -> list[TextPartView]:
        return [view for view in self.views if isinstance(view, TextPartView)]

    def _add_view(self, part: Part) -> PartView:
        view = self._view_for(part)
        self._column.insertWidget(len(self.views), view)
        if isinstance(view, FoldedView):
            view.align_title(self._side)
        elif not isinstance(view, TextPartView | FilesView | CallCard):
            self._column.setAlignment(view, self._side)
        if view is not self._first_text:
            view.unfolding.connect(self.unfolding)
        view.raise_()  # The order of children is the one that Tab and screen readers follow.
        self.views.append(view)
        return view

    def _view_for(self, part: Part) -> PartView:
        match part:
            case Text():
                return self._new_text_view() if self._first_text in self.views else self._first_text
            case Reasoning():
                return ReasoningView(self._formulas, self._state.chat_actions.answer_now)
            case Image() if part not in self._groups:
                return PictureView(self._state, part)
            case Attachment() | Image():
                to_the_right = self._side == Qt.AlignmentFlag.AlignRight
                return FilesView(self._state, self._groups[part], to_the_right=to_the_right)
            case ToolCall():
                return CallCard(self._state, part, self._state.chat.id)
            case ToolResult(call_id):
                card = CallCard(self._state, ToolCall(call_id, "", "{}"), self._state.chat.id)
                card.show_progress(part, None)
                return card
            case Citation():
                raise AssertionError("Citations are shown together, below the parts.")
            case Unknown():
                return UnknownView(part)
        assert_never(part)


def _with_files_grouped(parts: Sequence[Part]) -> tuple[list[Part], dict[Part, list[File]]]:
    """The parts with only the first file of each run, and the runs by those."""
    shown: list[Part] = []
    groups: dict[Part, list[File]] = {}
    for _, group in groupby(parts, lambda part: isinstance(part, (Attachment, Image))):
        run = list(group)
        files = [part for part in run if isinstance(part, (Attachment, Image))]
        if len(files) > _MOST_LARGE_PICTURES or any(isinstance(f, Attachment) for f in files):
            groups.setdefault(files[0], []).extend(files)
            run = run[:1] * (files[0] not in shown)
        shown += run
    return shown, groups
