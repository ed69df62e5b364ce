"""A timer for work that follows a burst of changes, such as saving what is typed."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer


class Throttle(QTimer):
    def __init__(self, parent: QObject, delay_ms: int, act: Callable[[], object]) -> None:
        super().__init__(parent, singleShot=True, interval=delay_ms)
        self.timeout.connect(act)

    def request(self) -> None:
        """Unlike `start`, it doesn't put the work off for as long as the changes go on."""
        if not self.isActive():
            self.start()
