"""A scroll area that follows its end only while the reader is there, and else holds still."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QScrollArea, QTextEdit, QWidget

from inglenook.gui.theme import theme
from inglenook.gui.widgets.basics import STRETCH, column, scrolling, side_margin


class Scroller(QScrollArea):
    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.content = QWidget()
        self.items = column(gap=10)
        self._page = column(self.items, STRETCH, on=self.content)
        scrolling(self, self.content)
        # A bar that came and went would wrap all the text again.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.bar = self.verticalScrollBar()
        self.bar.setSingleStep(36)
        self.following = True
        # Whether the last item is the true end, and not just the last that is built.
        self.has_end = True
        self._anchor: tuple[QWidget, int] | None = None
        self.bar.rangeChanged.connect(self._place)
        self.bar.actionTriggered.connect(self._on_scrolled)
        theme().changed.connect(self._set_margins)

    def follow(self) -> None:
        self.following, self._anchor = True, None
        self._place()

    def hold(self, item: QWidget, offset: int) -> None:
        """Keep the top of the view `offset` below the top of `item`, whatever grows around it."""
        self.following, self._anchor = False, (item, offset)
        self._place()

    def release(self, item: QWidget) -> None:
        """`item` is about to be removed."""
        if self._anchor and self._anchor[0] is item:
            self._anchor = None

    def scroll_to(self, position: int) -> None:
        if position >= self.bar.maximum() and self.has_end:
            self.follow()
            return
        position = min(max(position, 0), self.bar.maximum())
        items = [slot.widget() for i in range(self.items.count()) if (slot := self.items.itemAt(i))]
        if item := next((w for w in items if w and w.geometry().bottom() > position), None):
            self.hold(item, position - item.y())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._set_margins()
        super().resizeEvent(event)

    def focusNextPrevChild(self, forward: bool) -> bool:
        before = self.bar.value()
        moved = super().focusNextPrevChild(forward)
        if self.bar.value() != before:
            self.scroll_to(self.bar.value())
        return moved

    def _set_margins(self) -> None:
        margin = side_margin(self.width()) + 4
        self._page.setContentsMargins(margin, 14, max(4, margin - self.bar.sizeHint().width()), 8)

    def _on_scrolled(self) -> None:
        self.scroll_to(self.bar.sliderPosition())

    def _place(self) -> None:
        self.bar.setEnabled(self.bar.maximum() > 0)  # The style sheet then hides its handle.
        text = self.focusWidget()
        selecting = isinstance(text, QTextEdit) and text.textCursor().hasSelection()
        if self.following and selecting and QApplication.mouseButtons() & Qt.MouseButton.LeftButton:
            self.scroll_to(min(self.bar.value(), self.bar.maximum() - 1))
        if self.following:
            self.bar.setValue(self.bar.maximum())
        elif self._anchor:
            self.bar.setValue(self._anchor[0].y() + self._anchor[1])
        self.moved.emit()
