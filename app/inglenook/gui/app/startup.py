"""Shows the shell at once, then loads the rest in steps between which keys are handled."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication

from inglenook.core.files.folders import settings_file
from inglenook.gui.app.bugs import BugWatch
from inglenook.gui.app.shell import Shell
from inglenook.gui.theme import logo, theme
from inglenook.gui.translation import install_language
from inglenook.gui.widgets.text_input import TextInput
from inglenook.storage.preferences import Preferences

if TYPE_CHECKING:
    from inglenook.gui.app.workspace import Workspace

_STEPS = (
    "inglenook.core.settings.table",
    "inglenook.runtime.scheduler",
    "inglenook.storage.history",
    "inglenook.gui.state.app_state",
    "inglenook.gui.sidebar.sidebar",
    "inglenook.gui.app.commands",
)
# Long enough for a key that is waiting to be handled and drawn.
_BETWEEN_STEPS_MS = 2


class Startup(QObject):
    loading = Signal()  # Before each step.
    built = Signal(object)

    def __init__(self, app: QApplication, file: Path | None, *, shown: bool = True) -> None:
        preferences = Preferences(settings_file())
        install_language(app, preferences.get("language", "system"))
        theme().choose(preferences.get("theme", "system"), preferences.get("zoom", 100))
        TextInput.enter_submits = preferences.get("send_key", "enter") != "ctrl+enter"
        app.setWindowIcon(logo())
        self.shell = shell = Shell(preferences.get("window", dict[str, object]()))
        super().__init__(shell)
        self.bugs = BugWatch(shell)
        self._file = file
        self._preferences = preferences
        self._steps = list(_STEPS)
        self._workspace: Workspace | None = None
        self._timer = QTimer(self, singleShot=True, interval=_BETWEEN_STEPS_MS)
        self._timer.timeout.connect(self._step)
        self._timer.start(1000)  # A window that starts minimised is never painted.
        self._early = [
            shell.first_painted.connect(self._schedule_step),
            shell.composer.field.submitted.connect(self._send_early),
            shell.closing.connect(self._close_early),
        ]
        shell.setVisible(shown)

    @property
    def restarts(self) -> bool:
        return bool(self._workspace and self._workspace.closing.restarts)

    def workspace(self) -> "Workspace":
        if not self._workspace:
            self.loading.emit()
            from inglenook.gui.app.commands import Commands
            from inglenook.gui.app.workspace import Workspace

            self._timer.stop()
            for connection in self._early:
                QObject.disconnect(connection)
            self._workspace = Workspace(self.shell, self._preferences, self._file, self.bugs)
            Commands(self._workspace)
            self.built.emit(self._workspace)
        return self._workspace

    def _schedule_step(self) -> None:
        self._timer.start(_BETWEEN_STEPS_MS)

    def _step(self) -> None:
        if self._steps:
            self.loading.emit()
            importlib.import_module(self._steps.pop(0))
            self._schedule_step()
        else:
            self.workspace()

    def _send_early(self) -> None:
        self.workspace().chat_page.send()

    def _close_early(self, event: QCloseEvent) -> None:
        self.workspace().on_closing(event)
