"""A message that doesn't block the window, with at most one thing to do about it."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame

from inglenook.core.errors import UserError
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, IconButton, ProgressLine, label, set_look
from inglenook.gui.widgets.layouts import column, row

Offer = tuple[str, Callable[[], object]]
_SUCCESS_MS, _SUCCESS_WITH_OFFER_MS = 10_000, 30_000


def announce(source: QObject, text: str) -> None:
    """Have a screen reader say `text`."""
    QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(source, text))


class Banner(QFrame):
    dismissed = Signal()

    def __init__(self, *, closable: bool = True, look: str = "notice") -> None:
        super().__init__()
        self._look = look
        self._act: Callable[[], object] | None = None
        self._expiry = QTimer(self, singleShot=True)
        self._expiry.timeout.connect(self.hide)
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.button = Button("", self._accept)
        self.progress = ProgressLine(self.tr("Progress"))
        line = row(self.message, self.button, grow=0)
        if closable:
            line.addWidget(IconButton("close", self.tr("Dismiss"), self._dismiss, size=28))
        column(line, self.progress, on=self, margins=(14, 9, 9, 9))
        self.hide()

    def tell(
        self, text: str, offer: Offer | None = None, *, problem: bool = False, done: bool = False
    ) -> None:
        """News of something that is `done` goes by itself, or when the next such news comes."""
        set_look(self, "problem" if problem else "success" if done else self._look)
        self._expiry.stop()
        if done:
            for other in self.window().findChildren(Banner):
                if other._expiry.isActive():
                    other.hide()
            self._expiry.start(_SUCCESS_WITH_OFFER_MS if offer else _SUCCESS_MS)
        self.message.setText(text)
        self._act = offer[1] if offer else None
        self.button.show_as(offer[0] if offer else "")
        self.button.setVisible(bool(offer))
        self.progress.hide()
        self.show()
        if self.isVisible():
            announce(self, text)

    def tell_error(self, error: UserError, offer: Offer | None = None) -> None:
        self.tell(say(error.phrase), offer, problem=True)

    def keep_telling(self, text: str, offer: Offer | None = None, *, problem: bool = False) -> None:
        """For a state that is checked often: it is announced once, and an empty text hides it."""
        if not text:
            self.hide()
        elif not self.is_telling(text):
            self.tell(text, offer, problem=problem)

    def is_telling(self, text: str) -> bool:
        return not self.isHidden() and self.message.text() == text

    def _dismiss(self) -> None:
        self.hide()
        self.dismissed.emit()

    def _accept(self) -> None:
        self.hide()
        if self._act:
            self._act()
