"""Runs the window as a program."""

import os
import signal
import sys
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from inglenook.core.files.folders import data_folder
from inglenook.core.garbage import resume_collector
from inglenook.gui.app.desktop import (
    APP_ID,
    MacApplication,
    lighten_fonts,
    reach_file_dialogs,
    reach_input_method,
    start_again,
)
from inglenook.gui.app.launch_request import LaunchRequest
from inglenook.gui.app.single_instance import SingleInstance
from inglenook.gui.app.startup import Startup

if TYPE_CHECKING:
    from inglenook.gui.app.workspace import Workspace


def run_window(request: LaunchRequest) -> int:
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
    reach_input_method(os.environ)
    reach_file_dialogs(os.environ)
    lighten_fonts(os.environ)
    app = (MacApplication if sys.platform == "darwin" else QApplication)(["inglenook"])
    app.setDesktopFileName(APP_ID)
    app.setApplicationName("Inglenook")
    app.setQuitOnLastWindowClosed(False)  # The work may be carrying on in the tray.
    instance = SingleInstance(data_folder(), app)
    if instance.hand_over(request):
        return 0
    with ExitStack() as at_the_end:

        def open_log() -> None:
            from inglenook.core.logs import start_log  # Slow to import, so typing comes first.

            at_the_end.enter_context(closing(start_log("app.log")))

        startup = Startup(app, request.file, shown=not request.quick)
        startup.bugs.catch_everything()
        startup.loading.connect(open_log, Qt.ConnectionType.SingleShotConnection)
        startup.built.connect(lambda workspace: _connect_workspace(app, instance, workspace))
        if request.quick:
            startup.workspace().handle_launch(request)
        status = app.exec()
    if startup.restarts:
        start_again()
    return status


def _connect_workspace(app: QApplication, instance: SingleInstance, workspace: "Workspace") -> None:
    if isinstance(app, MacApplication):
        app.file_opened.connect(lambda file: workspace.handle_launch(LaunchRequest(file)))
        workspace.open_files([app.early_file] if app.early_file else [])
    workspace.started.connect(instance.listen)
    workspace.started.connect(resume_collector)
    instance.launched.connect(workspace.handle_launch)
    workspace.closed.connect(instance.release)
    workspace.closed.connect(app.exit)
