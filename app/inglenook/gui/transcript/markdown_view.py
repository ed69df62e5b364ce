"""Markdown that can grow while it is read and selected."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from typing import Literal

from PySide6.QtCore import QEvent, QMimeData, QPoint, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QTextOption
from PySide6.QtWidgets import QToolTip

from inglenook.gui.app.desktop import open_outside
from inglenook.gui.theme import theme
from inglenook.gui.transcript.block_tools import BlockTools, text_and_html
from inglenook.gui.transcript.decorations import Decorator
from inglenook.gui.transcript.document import CELLS_AT_ONCE, DocumentWriter
from inglenook.gui.transcript.formats import CODE_PADDING, Formats
from inglenook.gui.transcript.formulas import Formulas
from inglenook.gui.transcript.highlighter import Highlighter
from inglenook.gui.transcript.source_marks import SourceMarks, tip_for
from inglenook.gui.transcript.text_view import TextView
from inglenook.gui.widgets.text_input import wrapping_for
from inglenook.markup.growing import GrowingMarkdown
from inglenook.markup.limits import limits_met
from inglenook.markup.parser import is_safe_link
from inglenook.markup.source_map import source_range
from inglenook.markup.spreadsheet import cells_as_html, cells_as_text
from inglenook.markup.verbatim import GrowingJson, GrowingLines

FRAME_MS = 50
# A long text is taken in parts, so that opening it doesn't freeze the window.
_PART = 2000
_FEW_CELLS = re.compile(r"(?:[^|]*\|){200}")

# "typed" is as written, but for code blocks.
Form = Literal["markdown", "plain", "typed", "json"]
_PARSERS: dict[Form, Callable[[], GrowingMarkdown | GrowingLines]] = {
    "markdown": GrowingMarkdown,
    "plain": GrowingLines,
    "typed": partial(GrowingLines, fences=True),
    "json": GrowingJson,
}


class MarkdownView(TextView):
    # Why some of it is shown as plain text: a list of phrases, emitted once it is complete.
    shown_as_text = Signal(object)

    def __init__(
        self, name: str, formulas: Formulas, *, muted: bool = False, form: Form = "markdown"
    ) -> None:
        super().__init__(name)
        self.written = ""
        self._formulas = formulas
        self._muted = muted
        self._form = form
        self._markdown = _PARSERS[form]()
        self._pending = ""
        self._changed: list[int] = []  # Where blocks have changed since they were written.
        self._finished = False
        self._source_marks: SourceMarks | None = None
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.take_pending)
        self._tools = BlockTools(self.viewport(), formulas.threads)
        self._tools.changed.connect(self._write_again)
        self._start_document()
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.horizontalScrollBar().rangeChanged.connect(self.fit_height)
        self.anchorClicked.connect(self._open_link)
        formulas.drawn.connect(self._on_formulas_drawn)
        theme().changed.connect(self._restyle)

    @property
    def is_loading(self) -> bool:
        return bool(self._pending) or self._is_behind

    @property
    def _is_behind(self) -> bool:
        return bool(self._changed) or len(self._writer.blocks) < len(self._markdown.blocks)

    @property
    def has_code(self) -> bool:
        return bool(self._writer.code)

    def append(self, text: str) -> None:
        self.written += text
        self._pending += text
        self._finished = False
        # The first words show at once; later ones wait for the frame that is under way.
        if not self._timer.isActive():
            self.take_pending()

    def finish(self, text: str = "") -> None:
        self.written += text
        self._pending += text
        self._finished = True
        self.take_pending()

    def start_over(self) -> None:
        self._markdown, self._pending, self.written = _PARSERS[self._form](), "", ""
        self._rewrite(0)

    def set_form(self, form: Form) -> None:
        if form != self._form:
            self._form, source = form, self.written
            self.start_over()
            if source:
                (self.finish if self._finished else self.append)(source)

    def set_marks(self, marks: SourceMarks) -> None:
        if marks is not self._source_marks:
            is_first, self._source_marks = not self._source_marks, marks
            if is_first:
                marks.apply(self.document(), self._writer, 0)
            else:
                self._write_again(0)

    def take_pending(self) -> None:
        blocks = self._markdown.blocks
        if self._finished and self._pending and blocks and blocks[-1].kind == "row":
            # A long table is parsed to its end first, so that each piece is laid out only once.
            self._parse_part()
        elif self._is_behind:
            self._rewrite(len(self._writer.blocks))
        elif self._pending or self._finished:
            self._parse_part()
            self._rewrite(len(self._writer.blocks))
        else:
            return
        if self.is_loading or not self._finished:
            self._timer.start(0 if self.is_loading else FRAME_MS)
        else:
            self._timer.stop()
            # To a screen reader a drawn formula is only "image".
            runs = (run for block in self._markdown.blocks for run in block.runs)
            self.setAccessibleDescription("; ".join(run.formula for run in runs if run.formula))
            self._explain_limits()

    def select_match(self, query: str) -> int:
        while self.is_loading:
            self.take_pending()
        return super().select_match(query)

    def selected_range(self) -> tuple[int, int]:
        """Where in `written` the selection came from."""
        if self._form == "json":
            return 0, len(self.written)
        cursor, markdown = self.textCursor(), self._markdown
        ends = map(self._writer.place, (cursor.selectionStart(), cursor.selectionEnd()))
        return source_range(self.written, markdown.blocks, markdown.lines, *ends)

    def show_tools(self, shown: bool) -> None:
        self._tools.set_shown(shown)

    def createMimeDataFromSelection(self) -> QMimeData:
        if rows := self._writer.selected_cells(self.textCursor()):
            return text_and_html(cells_as_text(rows), cells_as_html(rows))
        return super().createMimeDataFromSelection()

    def space_below(self) -> int:
        blocks = self._writer.blocks
        bar = self.horizontalScrollBar()
        padding = CODE_PADDING if blocks and blocks[-1].kind == "code" else 0
        return padding + (bar.sizeHint().height() if bar.maximum() else 0)

    def fit_height(self) -> None:
        super().fit_height()
        self._tools.place(0)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self._writer.tables:
            self._tools.point_at(self._block_at(event.position().toPoint().y()) - 1)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """The Tab key selects a citation mark, and shows its passage as the pointer does."""
        has_moved = super().focusNextPrevChild(forward)
        url = QUrl(self.textCursor().charFormat().anchorHref())
        if self.hasFocus() and self._source_marks and (source := self._source_marks.linked_by(url)):
            place = self.viewport().mapToGlobal(self.cursorRect().center())
            QToolTip.showText(place, tip_for(source), self)
        return has_moved

    def leaveEvent(self, event: QEvent) -> None:
        self._tools.point_at(-1)

    def paintEvent(self, event: QPaintEvent) -> None:
        writer, area = self._writer, event.rect()
        # Widened, because the decorations reach into the gaps between blocks.
        first, last = self._block_at(max(0, area.top())), self._block_at(area.bottom())
        visible = range(max(0, first - 2), min(last + 1, len(writer.blocks)))
        with QPainter(self.viewport()) as painter:
            painter.translate(-self.horizontalScrollBar().value(), 0)
            Decorator(painter, writer, self.viewport().width()).paint(visible)
        super().paintEvent(event)

    def _block_at(self, y: int) -> int:
        return bisect_right(self._writer.positions, self.cursorForPosition(QPoint(0, y)).position())

    def _parse_part(self) -> None:
        part = self._take_part()
        self._changed.append(self._markdown.append(part, last=self._finished and not self._pending))

    def _take_part(self) -> str:
        size = _PART
        if self._form in ("plain", "typed"):  # A long line would be laid out again for each part.
            size = self._pending.find("\n", _PART) + 1 or len(self._pending)
        elif self._pending.count("|", 0, _PART) > 200:
            size = cells.end() if (cells := _FEW_CELLS.match(self._pending)) else size
        part, self._pending = self._pending[:size], self._pending[size:]
        return part

    def _start_document(self) -> None:
        formats = Formats(muted=self._muted, in_bubble=self._form == "typed")
        self._writer = self._tools.writer = DocumentWriter(
            self.document(), formats, self._formulas, self.devicePixelRatioF()
        )
        self._highlighter = Highlighter(self._writer, self)

    def _restyle(self) -> None:
        self._highlighter.stop()
        self._start_document()
        self._write_again(0)

    def _write_again(self, start: int) -> None:
        self._rewrite(start)
        if self.is_loading:
            self._timer.start(0)

    def _rewrite(self, start: int) -> None:
        start, self._changed = min([start, *self._changed]), []
        cursor, blocks = self.textCursor(), self._markdown.blocks
        selection = (cursor.anchor(), cursor.position()) if cursor.hasSelection() else None
        modes = QTextOption.WrapMode
        if not start or self.wordWrapMode() != modes.WrapAnywhere:
            mode = wrapping_for("\n".join(block.text for block in blocks[start:][:CELLS_AT_ONCE]))
            # A table that is too wide scrolls sideways, rather than breaking its words and numbers.
            has_table = any(block.cells for block in blocks[start:]) or (
                start and self._writer.tables
            )
            self.setWordWrapMode(modes.WordWrap if has_table else mode)
        start = self._writer.rewrite(blocks, start)
        if self._source_marks:
            self._source_marks.apply(self.document(), self._writer, start)
        self._highlighter.update(start, finished=self._finished and not self.is_loading)
        if selection:
            self.select(*selection)
        super().fit_height()
        self._tools.place(start)

    def _on_formulas_drawn(self) -> None:
        known = self._formulas.known
        if ready := [
            i for i, keys in self._writer.waiting.items() if any(k in known for k in keys)
        ]:
            self._write_again(min(ready))
            if self._finished:
                self._explain_limits()

    def _explain_limits(self) -> None:
        undrawn = {reason.template: reason for reason in self._writer.undrawn.values()}
        self.shown_as_text.emit([*limits_met(self._markdown.blocks), *undrawn.values()])

    def _open_link(self, url: QUrl) -> None:
        if self._source_marks and (source := self._source_marks.linked_by(url)):
            self._source_marks.open(source)
        elif is_safe_link(url.toString()):
            open_outside(url)
