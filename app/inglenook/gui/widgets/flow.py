"""Lays widgets out in lines, like words."""

from PySide6.QtCore import QPoint, QRect, QSize
from PySide6.QtWidgets import QLayout, QLayoutItem, QWidget

_GAP = 6


class FlowLayout(QLayout):
    def __init__(self, parent: QWidget, *, to_the_right: bool = False) -> None:
        self._items: list[QLayoutItem] = []
        self._to_the_right = to_the_right
        self._heights: dict[int, int] = {}  # Qt asks dozens of times for each change.
        super().__init__(parent)
        self.setContentsMargins(0, 0, 0, 0)

    def invalidate(self) -> None:
        self._heights.clear()
        super().invalidate()

    def addItem(self, item: QLayoutItem) -> None:
        self._heights.clear()
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        self._heights.clear()
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def sizeHint(self) -> QSize:
        return QSize(0, max((item.sizeHint().height() for item in self._items), default=0))

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        if width not in self._heights:
            self._heights[width] = max((at.bottom() + 1 for at in self._places(width)), default=0)
        return self._heights[width]

    def setGeometry(self, area: QRect) -> None:
        super().setGeometry(area)
        places = self._places(area.width())
        spare = {place.top(): area.width() - place.right() - 1 for place in places}  # By line.
        for item, place in zip(self._items, places, strict=True):
            shift = spare[place.top()] if self._to_the_right else 0
            item.setGeometry(place.translated(area.left() + shift, area.top()))

    def _places(self, width: int) -> list[QRect]:
        places, at, line = [], QPoint(), self.sizeHint().height()
        for item in self._items:
            size = QSize(min(item.sizeHint().width(), width), line)
            if at.x() and at.x() + size.width() > width:
                at = QPoint(0, at.y() + line + _GAP)
            places.append(QRect(at, size))
            at = QPoint(at.x() + size.width() + _GAP, at.y())
        return places
