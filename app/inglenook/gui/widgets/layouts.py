"""Rows, columns, frames and scroll areas."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QFrame, QLayout, QScrollArea, QWidget

from inglenook.gui.theme import theme

STRETCH = None
_COLUMN_WIDTH = 740
Item = QWidget | QLayout | int | None
Margins = int | tuple[int, int, int, int]


def row(
    *items: Item, on: QWidget | None = None, gap: int = 8, margins: Margins = 0, grow: int = -1
) -> QBoxLayout:
    """A number among the items is a space. The item at index `grow` takes the spare room."""
    box = column(*items, on=on, gap=gap, margins=margins, grow=grow)
    box.setDirection(QBoxLayout.Direction.LeftToRight)
    return box


def column(
    *items: Item, on: QWidget | None = None, gap: int = 8, margins: Margins = 0, grow: int = -1
) -> QBoxLayout:
    box = QBoxLayout(QBoxLayout.Direction.TopToBottom, on)
    box.setSpacing(gap)
    box.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, int):
            box.addSpacing(item)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    box.setStretch(grow, 1)
    return box


def side_margin(width: int) -> int:
    """The margin that centres a column of readable width."""
    return max(18, (width - _COLUMN_WIDTH * max(theme().zoom, 100) // 100) // 2)


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            discard(widget)
        elif inner := item.layout():
            clear(inner)


def discard(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()


def frame(look: str) -> QFrame:
    widget = QFrame()
    widget.setProperty("look", look)
    return widget


def scrolling(area: QScrollArea, content: QWidget) -> QScrollArea:
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    content.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area
