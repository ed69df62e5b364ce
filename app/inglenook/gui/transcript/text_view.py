"""Read-only text that is as tall as its content, and leaves the scrolling to the transcript."""

import math
import re
from bisect import bisect_left
from typing import Protocol, runtime_checkable

from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFocusEvent,
    QImage,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QResizeEvent,
    QShowEvent,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QWheelEvent,
)
from PySide6.QtWidgets import QTextBrowser, QTextEdit, QWidget

from inglenook.gui.theme import theme
from inglenook.gui.transcript.formats import MARKER_TEXT
from inglenook.gui.transcript.highlighter import utf16_length
from inglenook.gui.transcript.matching import places_in
from inglenook.gui.widgets.focus_ring import FocusRing
from inglenook.markup.spreadsheet import TEXT_ATTRIBUTE, TEXT_STYLE
from inglenook.storage.search import locate

_SCROLL_KEYS = (
    Qt.Key.Key_Up,
    Qt.Key.Key_Down,
    Qt.Key.Key_PageUp,
    Qt.Key.Key_PageDown,
    Qt.Key.Key_Home,
    Qt.Key.Key_End,
)
_OBJECT = "\ufffc"
_MOST_MARKS = 400  # Qt goes through all of them for each line that it paints.


@runtime_checkable
class SelectionHost(Protocol):
    """A widget around text views, which offers what to do with their selections."""

    def on_selected(self, text: "TextView") -> None: ...

    def show_text_menu(self, text: "TextView", place: QPoint) -> None: ...


class TextView(QTextBrowser):
    def __init__(self, name: str) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName(name)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # Qt gives the hidden bar a range, and a dragged selection would scroll the text away.
        self.verticalScrollBar().rangeChanged.connect(self._forbid_scrolling)
        self.setMinimumWidth(20)
        self._reached_by_keyboard = False
        self._marked: object = None
        self._marks: tuple[int, int | None] = 0, None
        self.document().setDocumentMargin(1)

    @property
    def is_loading(self) -> bool:
        return False

    def space_below(self) -> int:
        return 0

    def fit_height(self) -> None:
        height = math.ceil(self.document().size().height()) + self.space_below()
        if height != self.maximumHeight():
            self.setFixedHeight(height)

    def _forbid_scrolling(self) -> None:
        self.verticalScrollBar().setMaximum(0)

    def select_match(self, query: str) -> int:
        """Select where the query matches, and return how far down that is."""
        text = self.document().toRawText()
        start, end = (utf16_length(text[:place]) for place in locate(text, query))
        self.select(end, start)
        return self.cursorRect().top()

    def mark(self, query: str, current: int | None) -> tuple[int, int | None]:
        """Marks the matches. Returns their number, and how far down the `current` one is."""
        wanted = (query, current, self.document().revision(), self.width()) if query else None
        if wanted == self._marked:
            return self._marks
        places = places_in(self.document().toRawText(), query) if query else []
        first, marks, top = max(0, (current or 0) - _MOST_MARKS // 2), [], None
        for number, (start, end) in enumerate(places[first : first + _MOST_MARKS], first):
            mark, cursor = QTextEdit.ExtraSelection(), QTextCursor(self.document())
            cursor.setPosition(start)
            if number == current:
                top = self._reveal(cursor)
            cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
            mark.cursor, mark.format = cursor, _mark_format(is_current=number == current)
            marks.append(mark)
        self.setExtraSelections(marks)
        self._marked, self._marks = wanted, (len(places), top)
        return self._marks

    def matches_above(self, query: str, on_screen: QPoint) -> int:
        def top(place: tuple[int, int]) -> int:
            (cursor := QTextCursor(self.document())).setPosition(place[0])
            return self.cursorRect(cursor).top()

        places = places_in(self.document().toRawText(), query)
        return bisect_left(places, self.mapFromGlobal(on_screen).y(), key=top)

    def _reveal(self, cursor: QTextCursor) -> int:
        caret, bar = self.cursorRect(cursor), self.horizontalScrollBar()
        if not 0 <= caret.x() < self.width() - 40:  # It is in a wide table.
            bar.setValue(bar.value() + caret.x() - self.width() // 2)
        return caret.top()

    def selected_text(self) -> str:
        return self.createMimeDataFromSelection().text()

    def select(self, anchor: int, position: int) -> None:
        cursor, last = self.textCursor(), self.document().characterCount() - 1
        cursor.setPosition(min(anchor, last))
        cursor.setPosition(min(position, last), QTextCursor.MoveMode.KeepAnchor)
        self.setTextCursor(cursor)

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """Nothing may load a file. Given None, Qt would open it by itself."""
        (blank := QImage(1, 1, QImage.Format.Format_Alpha8)).fill(0)
        return blank

    def createMimeDataFromSelection(self) -> QMimeData:
        """Formulas are copied as their LaTeX."""
        copy = QTextDocument()
        QTextCursor(copy).insertFragment(self.textCursor().selection())
        found = copy.find(_OBJECT)
        while not found.isNull():
            source = found.charFormat().stringProperty(QTextFormat.Property.ImageAltText)
            found.insertText(source, QTextCharFormat())
            found = copy.find(_OBJECT, found)
        data = QMimeData()
        as_text = '<td {}="{}" style="{};'.format(*TEXT_ATTRIBUTE, TEXT_STYLE)
        data.setHtml(
            re.sub(
                r'<td ([^>]*?)style="',
                lambda cell: as_text.replace("<td ", f"<td {cell[1]}"),
                copy.toHtml(),
            )
        )
        block = copy.begin()
        while block.isValid():
            if items := block.textList():
                marker = items.format().stringProperty(MARKER_TEXT)
                indent = "  " * (items.format().indent() - 1)
                QTextCursor(block).insertText(f"{indent}{marker} ")
            block = block.next()
        data.setText(copy.toPlainText())
        return data

    def showEvent(self, event: QShowEvent) -> None:
        # There is no background to paint, and Qt never frees the rules that it would look up.
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_StyledBackground, False)
        super().showEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.fit_height()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() not in (
            Qt.FocusReason.ActiveWindowFocusReason,
            Qt.FocusReason.PopupFocusReason,
        ):
            self._reached_by_keyboard = event.reason() != Qt.FocusReason.MouseFocusReason
            # With a caret, any passage can be selected by keys.
            caret = Qt.TextInteractionFlag.TextSelectableByKeyboard
            flags = self.textInteractionFlags() & ~caret
            self.setTextInteractionFlags(flags | caret if self._reached_by_keyboard else flags)
        if self._reached_by_keyboard:
            FocusRing(self)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        before = self.textCursor()
        super().mouseReleaseEvent(event)
        if not before.hasSelection() and self.textCursor().hasSelection():
            self.setTextCursor(before)  # Qt selects a link that is clicked.
        if event.button() == Qt.MouseButton.LeftButton and (host := self._host()):
            host.on_selected(self)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if host := self._host():
            host.show_text_menu(self, event.globalPos())
        else:
            super().contextMenuEvent(event)

    def _host(self) -> SelectionHost | None:
        widget: QWidget | None = self
        while widget and not isinstance(widget, SelectionHost):
            widget = widget.parentWidget()
        return widget if isinstance(widget, SelectionHost) else None

    def wheelEvent(self, event: QWheelEvent) -> None:
        if abs(event.angleDelta().x()) > abs(event.angleDelta().y()):
            super().wheelEvent(event)
        else:
            event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        selects = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        scrolls = event.key() in _SCROLL_KEYS and not selects
        if scrolls or event.matches(QKeySequence.StandardKey.Paste):
            event.ignore()
            return
        before = self.textCursor()
        super().keyPressEvent(event)
        if self.textCursor().selectedText() != before.selectedText() and (host := self._host()):
            host.on_selected(self)


def _mark_format(*, is_current: bool) -> QTextCharFormat:
    form = QTextCharFormat()
    if is_current:
        form.setBackground(theme().colour("accent"))
        form.setForeground(theme().colour("on_accent"))
    else:
        form.setBackground(QColor(255, 196, 0, 96))
    return form
