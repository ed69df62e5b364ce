"""The icon in the tray, and its menu."""

import sys
from collections.abc import Callable
from typing import cast

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMenu, QSystemTrayIcon, QWidget

from inglenook.gui.app.launch_request import LaunchRequest
from inglenook.gui.theme import logo
from inglenook.gui.widgets.basics import add_action


class Tray(QSystemTrayIcon):
    def __init__(
        self,
        window: QWidget,
        handle_launch: Callable[[LaunchRequest], object],
        leave: Callable[[], object],
    ) -> None:
        super().__init__(logo(), window)
        self._handle_launch = handle_launch
        menu = QMenu(window)
        add_action(
            menu, self.tr("Quick question"), lambda: handle_launch(LaunchRequest(quick=True))
        )
        clipboard = LaunchRequest(quick=True, clipboard=True)
        add_action(menu, self.tr("Ask about the clipboard"), lambda: handle_launch(clipboard))
        add_action(menu, self.tr("Open Inglenook"), self._come_back)
        menu.addSeparator()
        add_action(menu, self.tr("Quit"), leave)
        self.setToolTip("Inglenook")
        self.setContextMenu(menu)
        self.messageClicked.connect(self._come_back)
        if sys.platform == "darwin":  # There a click opens the menu, and the Dock the window.
            app = cast(QApplication, QApplication.instance())
            app.applicationStateChanged.connect(self._on_state)
        else:
            self.activated.connect(self._on_activated)

    def _come_back(self) -> None:
        self._handle_launch(LaunchRequest())

    def _on_activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == reason.MiddleClick:
            self._handle_launch(LaunchRequest(quick=True))
        elif reason != reason.Context:
            self._come_back()

    def _on_state(self, state: Qt.ApplicationState) -> None:
        shows_nothing = not any(window.isVisible() for window in QApplication.topLevelWidgets())
        if state == Qt.ApplicationState.ApplicationActive and shows_nothing:
            self._come_back()
