"""A scroll area that follows its end only while the reader is there, and else holds still."""

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QScrollArea, QTextEdit, QWidget

from inglenook.gui.theme import theme
from inglenook.gui.widgets.layouts import STRETCH, column, scrolling, side_margin

# A new height reaches the top one nested layout at a time, and a new width has to come down first.
_LAYOUT_PASSES = 12


class Scroller(QScrollArea):
    """Items that aren't built have empty room above and below those that are."""

    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._anchor: tuple[QWidget, int] | None = None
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
        self.room = (0, 0)
        # If the reader has scrolled far into the empty room: how far down the whole, from 0 to 1.
        self.sought: float | None = None
        self.bar.rangeChanged.connect(self._place)
        self.bar.actionTriggered.connect(self._on_scrolled)
        theme().changed.connect(self._set_margins)

    def follow(self) -> None:
        self.following = True
        self._set_anchor(None)

    def hold(self, item: QWidget, offset: int) -> None:
        """Keep the top of the view `offset` below the top of `item`, whatever grows around it."""
        self.following = False
        self._set_anchor((item, offset))

    def release(self, item: QWidget) -> None:
        """`item` is about to be removed."""
        if self._anchor and self._anchor[0] is item:
            self._anchor = None

    def set_room(self, above: int, below: int) -> None:
        self.room = above, below
        self._set_margins()

    def lay_out_now(self) -> None:
        """Qt would take several turns of its loop, and could paint or scroll in between."""
        for _ in range(_LAYOUT_PASSES):
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        self._place()

    def built_beyond(self) -> tuple[int, int]:
        """How far the built items reach above and below the view. Negative where they end early."""
        value = self.bar.value()
        return value - self.room[0], self.bar.maximum() - value - self.room[1]

    def scroll_to(self, position: int) -> None:
        end = self.bar.maximum()
        if position >= end and self.has_end:
            self.follow()
            return
        position = min(max(position, 0), end)
        slots = (self.items.itemAt(index) for index in range(self.items.count()))
        if items := [item for slot in slots if slot and (item := slot.widget())]:
            item = next((each for each in items if each.geometry().bottom() > position), items[-1])
            self.hold(item, position - item.y())
            at_an_end = position == end or (position == 0 and self.room[0])
            if at_an_end or min(self.built_beyond()) < -self.viewport().height():
                self.sought = position / max(1, end)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # The anchor can move while the range stays the same.
        if event.type() == QEvent.Type.Move and self._anchor and self._anchor[0] is watched:
            self._place()
        return super().eventFilter(watched, event)

    def _set_anchor(self, anchor: tuple[QWidget, int] | None) -> None:
        if self._anchor:
            self._anchor[0].removeEventFilter(self)
        self._anchor, self.sought = anchor, None
        if anchor:
            anchor[0].installEventFilter(self)
        self._place()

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
        right = max(4, margin - self.bar.sizeHint().width())
        self._page.setContentsMargins(margin, 14 + self.room[0], right, 8 + self.room[1])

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
