"""What happens when the window is closed while work is running, or text is unsaved."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QSystemTrayIcon, QWidget

from inglenook.gui.app.launch_request import LaunchRequest
from inglenook.gui.app.tray import Tray
from inglenook.gui.state.app_state import AppState
from inglenook.gui.widgets.basics import label
from inglenook.gui.widgets.dialogs import show_dialog


def bring_to_front(window: QWidget) -> None:
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.show()
    window.raise_()
    window.activateWindow()


class Closing(QObject):
    def __init__(
        self,
        window: QWidget,
        state: AppState,
        running: Callable[[], list[str]],
        handle_launch: Callable[[LaunchRequest], object],
    ) -> None:
        super().__init__(window)
        self._window = window
        self._running = running
        self._state, self._handle_launch = state, handle_launch
        self.restarts = self._wants_restart = False
        self._confirmed = self._gives_up_unsaved = False
        self.tray: Tray | None = None
        self._watch = QTimer(self, interval=1000)
        self._watch.timeout.connect(self._tell_when_done)
        state.choices.changed.connect(self.update_tray)

    @property
    def stays_in_tray(self) -> bool:
        return bool(self._state.choices["tray"]) and QSystemTrayIcon.isSystemTrayAvailable()

    def may_close(self, *, by_its_button: bool) -> bool:
        """Whether the program may end now. If not, the user may be asked what to do."""
        restart, self._wants_restart = self._wants_restart, False
        if by_its_button and self.stays_in_tray and not self._confirmed:
            self._hide_in_tray()
            return False
        if self._confirmed or not (work := self._running()):
            self.restarts = restart
            return self._save_or_ask()
        if not self._window.isVisible():
            bring_to_front(self._window)
        has_tray = QSystemTrayIcon.isSystemTrayAvailable()
        carry_on = self.tr("Carry on in the tray") if has_tray else self.tr("Carry on minimised")
        show_dialog(
            self._window,
            self.tr("Inglenook is still working"),
            label("\n".join(f"•  {line}" for line in work), wrap=True),
            [
                (self.tr("Stop and restart"), partial(self.restart, confirmed=True))
                if restart
                else (self.tr("Stop and quit"), self.quit),
                (carry_on, self._hide_in_tray if has_tray else self._window.showMinimized),
            ],
        )
        return False

    def quit(self) -> None:
        self._confirmed = True
        self._window.close()

    def restart(self, *, confirmed: bool = False) -> None:
        self._wants_restart, self._confirmed = True, confirmed
        self._window.close()

    def quit_if_unseen(self) -> None:
        """For when another window closes: nothing may run on with no way to reach it."""
        if not self._window.isVisible() and not (self.tray and self.tray.isVisible()):
            self._window.close()

    def update_tray(self) -> None:
        if self.stays_in_tray or self._window.isVisible():
            self._show_tray(self.stays_in_tray)

    def quit_even_if_unsaved(self) -> None:
        self._gives_up_unsaved = True
        self.quit()

    def _save_or_ask(self) -> bool:
        self._window.hide()  # An answer may take seconds to stop.
        self._state.save_everything()
        if self._gives_up_unsaved or not self._state.backlog.texts:
            return True
        from inglenook.gui.dialogs.unsaved import UnsavedDialog

        self._confirmed = False
        bring_to_front(self._window)
        UnsavedDialog(self._state, self._window, self.quit, self.quit_even_if_unsaved).open()
        return False

    def _hide_in_tray(self) -> None:
        self._show_tray(True)
        self._window.hide()
        if self._running():
            self._watch.start()

    def _show_tray(self, wanted: bool) -> None:
        if wanted and not self.tray:
            self.tray = Tray(self._window, self._handle_launch, self._window.close)
        if self.tray:
            self.tray.setVisible(wanted)

    def _tell_when_done(self) -> None:
        assert self.tray
        if not self._window.isVisible():
            if self._running():
                return
            self.tray.showMessage("Inglenook", self.tr("The work is done."))
        self._watch.stop()
