"""A button that copies, and shows for a moment that it did."""

from collections.abc import Callable

from PySide6.QtCore import QTimer

from inglenook.gui.widgets.basics import IconButton


class CopyButton(IconButton):
    def __init__(self, name: str, copy: Callable[[], object]) -> None:
        super().__init__("copy", name, copy, size=28)
        self._name = name
        self.clicked.connect(self._confirm)

    def _confirm(self) -> None:
        self.show_as("check", self.tr("Copied"))
        QTimer.singleShot(1200, self, self._reset)

    def _reset(self) -> None:
        self.show_as("copy", self._name)
