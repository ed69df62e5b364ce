"""Takes a worker's address and code, and pairs with it."""

from threading import Event as Cancel

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from inglenook.core.errors import UserError
from inglenook.core.settings.forms import read_address
from inglenook.gui.threads import Threads
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import announce
from inglenook.gui.widgets.basics import Button, label, set_look
from inglenook.gui.widgets.layouts import column, row
from inglenook.gui.widgets.text_input import ENTER_KEYS, line_input


class PairingForm(QWidget):
    paired = Signal(str)  # The address.

    def __init__(self, threads: Threads) -> None:
        super().__init__()
        self._threads = threads
        self._cancel = Cancel()
        self.address = line_input(self.tr("The worker's address"), "192.168.1.20:50052")
        self.code = line_input(self.tr("Pairing code"), self.tr("Pairing code"))
        self.outcome = label(look="small", wrap=True)
        self.outcome.hide()
        fields = row(self.address, self.code, Button(self.tr("Pair"), self.submit))
        fields.setStretch(0, 2)
        fields.setStretch(1, 4)
        explanation = self.tr("Give its address, and the code that it shows when it starts.")
        column(
            column(
                label(self.tr("Pair with a worker")), label(explanation, "small", wrap=True), gap=4
            ),
            fields,
            self.outcome,
            on=self,
            gap=6,
        )

    def suggest(self, address: str) -> None:
        if not self.address.isModified():
            self.address.setText(address)

    def submit(self) -> None:
        address, code = self.address.text().strip(), self.code.text()
        try:
            read_address(address)
        except ValueError:
            self._tell(self.tr("Give an address such as 192.168.1.20:50052."), "danger")
            self.address.setFocus()
            return

        def work(_cancel: Cancel) -> str:
            from inglenook.engines.rpc.client import pair

            pair(address, code)
            return address

        self.stop()
        self._tell(self.tr("Pairing…"))
        self._cancel = self._threads.query(work, self._on_paired, self._on_failed)

    def stop(self) -> None:
        self._cancel.set()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:  # Otherwise the dialog would take it for Apply.
            self.submit()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.outcome.isVisible():  # It may have grown by a line.
            QTimer.singleShot(0, self, self._scroll_to_outcome)
        super().resizeEvent(event)

    def _on_paired(self, address: str) -> None:
        self.address.setText("")
        self.code.setText("")
        self._tell(self.tr("Paired with {address}.").format(address=address))
        self.paired.emit(address)

    def _on_failed(self, error: UserError) -> None:
        self._tell(say(error.phrase), "danger")

    def _tell(self, text: str, look: str = "small") -> None:
        set_look(self.outcome, look)
        self.outcome.setText(text)
        self.outcome.show()
        announce(self.outcome, text)
        QTimer.singleShot(0, self, self._scroll_to_outcome)  # Once it has been laid out.

    def _scroll_to_outcome(self) -> None:
        for area in self.window().findChildren(QScrollArea):
            if area.isAncestorOf(self):
                area.ensureWidgetVisible(self.outcome)
