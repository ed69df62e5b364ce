"""A group of settings that is folded away, and shows how many of them are in force."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from inglenook.gui.widgets.basics import Button, IconButton, label, set_tooltip
from inglenook.gui.widgets.layouts import column, row


class Fold(QWidget):
    unfolded = Signal()

    def __init__(self, name: str, reset: Callable[[], object]) -> None:
        super().__init__()
        self.name = name
        self.button = Button(
            name, lambda: self.unfold(self.body.isHidden()), "fold", "chevron-right"
        )
        self.button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.count = label(look="count")
        self.reset = IconButton("reset", self.tr("Reset {name}").format(name=name), reset, size=24)
        self.body = QWidget()
        self.lines = column(on=self.body, gap=7, margins=(0, 2, 0, 12))
        top = row(self.button, self.count, self.reset, gap=4)
        top.setAlignment(self.count, Qt.AlignmentFlag.AlignVCenter)
        column(top, self.body, on=self, gap=2)
        self.body.hide()

    def unfold(self, wanted: bool = True) -> None:
        if wanted:
            self.unfolded.emit()
        self.body.setVisible(wanted)
        self.button.show_as(self.name, "chevron-down" if wanted else "chevron-right")

    def show_count(self, in_force: int, *, can_reset: bool) -> None:
        text = self.tr("Settings in force: {count}").format(count=in_force)
        self.count.setText(str(in_force))
        set_tooltip(self.count, text)
        self.count.setVisible(bool(in_force))
        self.button.setAccessibleDescription(text)
        self.reset.setVisible(can_reset)
