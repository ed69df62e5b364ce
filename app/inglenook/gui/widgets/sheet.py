"""A dialog that is a class of its own, in the look of the small ones."""

import sys
from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QBoxLayout, QDialog, QWidget

from inglenook.gui.theme import room_for_a_window, theme
from inglenook.gui.widgets.basics import label, set_window_title
from inglenook.gui.widgets.layouts import Item, column, row
from inglenook.gui.widgets.pages import Elided


class Sheet(QDialog):
    def __init__(self, parent: QWidget, width: int) -> None:
        super().__init__(parent.window())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(min(theme().px(width), room_for_a_window(self).width()))
        self.gone = False
        self.finished.connect(lambda: setattr(self, "gone", True))

    def fill(self, title: str, *items: Item) -> QBoxLayout:
        set_window_title(self, title)
        lines = column(heading := Elided(title, "strong"), *items, on=self, gap=12, margins=20)
        heading.setVisible(sys.platform == "darwin")  # There it hangs from the window, untitled.
        return lines

    def prefer_size(self, width: int, height: int) -> None:
        """At the normal text size, and as far as the screen has room."""
        self.resize(QSize(theme().px(width), theme().px(height)).boundedTo(room_for_a_window(self)))

    def main_window(self) -> QWidget:
        """The parent for a dialog that Undo opens again, when those in between have gone."""
        window: QWidget = self
        while parent := window.parentWidget():
            window = parent
        return window

    def showEvent(self, event: QShowEvent) -> None:
        wanted = QSize(max(self.width(), self.minimumSizeHint().width()), self.height())
        self.resize(wanted.boundedTo(room_for_a_window(self)))
        super().showEvent(event)

    def while_open(self, callback: Callable[..., object]) -> Callable[..., object]:
        """For the result of work that may end after the dialog has been closed."""
        return lambda *values: self.gone or callback(*values)


def control_line(switch: QWidget, name: str, explanation: str) -> QBoxLayout:
    switch.setAccessibleName(name)
    switch.setAccessibleDescription(explanation)
    notes = [label(explanation, "small", wrap=True)] if explanation else []
    return row(column(Elided(name), *notes, gap=1), switch, gap=16, grow=0)
