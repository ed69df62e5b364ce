"""The window's frame and its composer: all that is needed to start typing.

It imports little and builds little, so that it is on screen while the panels are still loading.
"""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QStackedLayout, QWidget

from inglenook.gui.app.panels import Panels
from inglenook.gui.chat.composer import Composer
from inglenook.gui.theme import room_for_a_window, theme
from inglenook.gui.widgets.layouts import column, row, side_margin


class _Middle(QWidget):
    def __init__(self, composer: Composer) -> None:
        super().__init__()
        self.setMinimumWidth(280)
        self.top = column(gap=2)
        self.pages = QStackedLayout()
        self._composer = composer
        self.bottom = column(composer)
        column(self.top, self.pages, self.bottom, on=self, gap=2, grow=1)
        self.pages.addWidget(QWidget())
        theme().changed.connect(self._set_margins)

    def show_page(self, page: QWidget, *, with_composer: bool) -> None:
        self.pages.setCurrentWidget(page)
        self._composer.setVisible(with_composer)
        self._set_margins()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._set_margins()

    def _set_margins(self) -> None:
        margin = side_margin(self.width())
        self.bottom.setContentsMargins(margin, 0, margin, 16 * self._composer.isVisibleTo(self))


class Shell(QWidget):
    first_painted = Signal()
    resized = Signal()
    activated = Signal()
    files_dropped = Signal(object, bool)  # And whether onto the composer.
    # A receiver keeps the window open by ignoring the event.
    closing = Signal(QCloseEvent)

    def __init__(self, layout: dict[str, Any]) -> None:
        super().__init__(windowTitle="Inglenook", acceptDrops=True)
        self._painted = False
        self.composer = Composer()
        self.left, self.middle, self.right = QFrame(), _Middle(self.composer), QFrame()
        self.left.setObjectName("sidebar")
        self.right.setObjectName("settings")
        self.panels = Panels(
            self,
            {"chats": self.left, "settings": self.right},
            layout.get("panels", ["settings", "chats"]),
            layout.get("widths", {}),
        )
        left_grip, right_grip = self.panels.grips.values()
        line = row(self.left, left_grip, self.middle, right_grip, self.right, on=self, gap=0)
        line.setSizeConstraint(line.SizeConstraint.SetNoConstraint)
        self.setMinimumSize(580, 420)
        if not self.restoreGeometry(QByteArray.fromBase64(str(layout.get("geometry")).encode())):
            self.resize(room_for_a_window(self).boundedTo(QSize(1180, 800)))
        self.panels.arrange()
        self.composer.setFocus()

    def saved_layout(self) -> dict[str, Any]:
        geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        return {"geometry": geometry, "panels": self.panels.wanted, "widths": self.panels.widths}

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:
            self._painted = True
            QTimer.singleShot(0, self, self.first_painted.emit)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.panels.arrange()
        self.resized.emit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.activated.emit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        paths = [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]
        point = self.composer.mapFrom(self, event.position().toPoint())
        self.files_dropped.emit(
            paths, self.composer.isVisible() and self.composer.rect().contains(point)
        )
        event.setDropAction(Qt.DropAction.CopyAction)  # A move would have the source deleted.
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closing.emit(event)
