"""Starts the window."""

import os
import signal
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtWidgets import QApplication

from inglenook.chat.services import Services
from inglenook.core.errors import as_user_error
from inglenook.core.folders import data_folder
from inglenook.core.logs import start_log
from inglenook.gui.single_instance import SingleInstance
from inglenook.gui.theme import logo, theme
from inglenook.gui.translation import install_language
from inglenook.gui.window import MainWindow


def run_window(file_name: str | None) -> int:
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, displays)):
        print(
            "inglenook: there is no display to open the window on. Start it from a desktop, or "
            "use the command line: inglenook --help",
            file=sys.stderr,
        )
        return 1
    # Python's handler would wait for the next event. Nothing is lost by ending at once.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    file = Path(file_name) if file_name else None
    app = QApplication(["inglenook"])
    app.setApplicationName("Inglenook")
    app.setQuitOnLastWindowClosed(False)  # The work may be carrying on in the tray.
    with start_log("app.log"):
        instance = SingleInstance(data_folder(), app)
        if instance.hand_over(file):
            return 0
        window = open_window(app, file)
        window.started.connect(instance.listen)
        instance.summoned.connect(window.summon)
        window.closed.connect(instance.release)
        window.closed.connect(app.exit)

        def on_bug(_kind: object, error: BaseException, _trace: TracebackType | None) -> None:
            if isinstance(error, Exception):
                window.state.workers.failed.emit(as_user_error(error))

        sys.excepthook = on_bug
        return app.exec()


def open_window(app: QApplication, file: Path | None) -> MainWindow:
    services = Services()
    preferences = services.preferences
    install_language(app, preferences.get("language", "system"))
    theme().choose(preferences.get("theme", "system"))
    theme().set_zoom(preferences.get("zoom", 100))
    app.setWindowIcon(logo())
    window = MainWindow(services, file)
    window.show()
    return window
