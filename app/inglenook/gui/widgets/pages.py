"""A scrolling page with a column of readable width, and small parts for it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QPainter, QPaintEvent, QResizeEvent, QShortcut, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QLabel,
    QLayoutItem,
    QScrollArea,
    QSizePolicy,
    QTabBar,
    QWidget,
)

from inglenook.gui.widgets.basics import label, set_tooltip
from inglenook.gui.widgets.layouts import Item, column, scrolling, side_margin


class ColumnPage(QScrollArea):
    def fill(self, *items: Item, gap: int = 18, ends: tuple[int, int] = (8, 24)) -> None:
        content = QWidget()
        self._ends = ends
        self._column = column(*items, on=content, gap=gap)
        scrolling(self, content)

    def resizeEvent(self, event: QResizeEvent) -> None:
        margin = side_margin(self.width())
        self._column.setContentsMargins(margin, self._ends[0], margin, self._ends[1])
        super().resizeEvent(event)


class Elided(QLabel):
    """One line of plain text. If it is too long it is elided, and a tooltip has all of it."""

    def __init__(self, text: str = "", look: str = "", *, is_prose: bool = False) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self._mode = Qt.TextElideMode.ElideRight if is_prose else Qt.TextElideMode.ElideMiddle
        self._own_tooltip = ""
        self.setText(text)
        self.setProperty("look", look)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def minimumSizeHint(self) -> QSize:
        return QSize(30, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), self._mode, area.width() + 1)
        if self.toolTip() == self._own_tooltip:  # Otherwise it was given one.
            set_tooltip(self, self.text() if text != self.text() else "")
            self._own_tooltip = self.toolTip()
        with QPainter(self) as painter:
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)


def tabs(name: str, titles: Sequence[str], show: Callable[[int], object]) -> QTabBar:
    bar = QTabBar(drawBase=False, expanding=False)
    bar.setAccessibleName(name)
    bar.setUsesScrollButtons(False)
    for title in titles:
        bar.addTab(title)
    bar.currentChanged.connect(show)

    def turn(step: int) -> None:
        bar.setCurrentIndex((bar.currentIndex() + step) % bar.count())

    # Only the first of the system's keys: KDE's others include the one for Preferences.
    QShortcut(QKeySequence(QKeySequence.StandardKey.NextChild), bar, lambda: turn(1))
    QShortcut(QKeySequence(QKeySequence.StandardKey.PreviousChild), bar, lambda: turn(-1))
    return bar


def captioned(control: QWidget, explanation: str = "") -> QBoxLayout:
    """The control under its name."""
    (caption := label(control.accessibleName())).setBuddy(control)
    control.setAccessibleDescription(explanation)
    return column(
        caption, *[label(explanation, "small", wrap=True)] if explanation else (), control, gap=4
    )


class _ChoiceBox(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling a page must not change the choices that pass under the pointer."""
        event.ignore()


def choice_box(name: str) -> QComboBox:
    """Long items widen its list, and not the box."""
    box = _ChoiceBox(minimumContentsLength=14)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setAccessibleName(name)
    return box


def joined(*facts: object) -> str:
    return "  ·  ".join(str(fact) for fact in facts if fact)


def tab_before(anchor: QWidget, widgets: Sequence[QWidget]) -> None:
    """Widgets that were added later would otherwise come last for the Tab key."""
    for first, second in pairwise([anchor, *widgets, anchor]):
        if first is not second:
            QWidget.setTabOrder(first, second)


def tab_after(anchor: QWidget, widgets: Sequence[QWidget]) -> None:
    for first, second in pairwise([anchor, *widgets]):
        QWidget.setTabOrder(first, second)


def tab_stops(within: QWidget) -> list[QWidget]:
    """The controls that the Tab key reaches, in the order of their layouts."""

    def stops(item: QLayoutItem | None) -> Iterator[QWidget]:
        widget = item.widget() if item else None
        if widget and widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
            yield widget
        elif item and (layout := widget.layout() if widget else item.layout()):
            for number in range(layout.count()):
                yield from stops(layout.itemAt(number))

    return list(stops(within.layout()))
