"""Fits the app into the desktop: input methods, dialogs, links, and files that it hands over."""

import os
import sys
from collections.abc import MutableMapping
from pathlib import Path

from PySide6.QtCore import QEvent, QProcess, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QFileOpenEvent
from PySide6.QtWidgets import QApplication

from inglenook.processes.environment import users_environment

APP_ID = "app.inglenook.Inglenook"


class MacApplication(QApplication):
    """macOS sends a double-clicked file as an event, and not as an argument."""

    file_opened = Signal(object)
    early_file: Path | None = None

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.early_file = Path(event.file())
            self.file_opened.emit(self.early_file)
        return super().event(event)


def reach_input_method(environment: MutableMapping[str, str]) -> None:
    """Our Qt has no plug-in for Fcitx, which also speaks IBus's protocol, through its portal."""
    named = " ".join(
        environment.get(key, "") for key in ("QT_IM_MODULE", "QT_IM_MODULES", "XMODIFIERS")
    )
    if "fcitx" in named:
        environment["IBUS_USE_PORTAL"] = "1"
    elif "ibus" not in named:
        return
    if environment.get("WAYLAND_DISPLAY") and not environment.get("QT_IM_MODULE"):
        return  # The compositor brings the input method.
    environment["QT_IM_MODULE"] = "ibus"
    environment.pop("QT_IM_MODULES", None)


def reach_file_dialogs(environment: MutableMapping[str, str]) -> None:
    """The Linux package has no theme for GTK or KDE, so it asks the portal for their dialogs."""
    may_have_bus = "DBUS_SESSION_BUS_ADDRESS" in environment or "XDG_RUNTIME_DIR" in environment
    if sys.platform == "linux" and getattr(sys, "frozen", False) and may_have_bus:
        environment["QT_QPA_PLATFORMTHEME"] = "xdgdesktopportal"


def lighten_fonts(environment: MutableMapping[str, str]) -> None:
    """Qt has FreeType thicken fonts such as Noto Sans CJK, so that on dark they look bold.

    This is about a third of FreeType's usual amount. With none, they look faint on light.
    """
    if sys.platform == "linux":
        amounts = "cff:darkening-parameters=500,150,1000,100,1667,100,2333,0"
        environment.setdefault("FREETYPE_PROPERTIES", amounts)


def open_outside(url: QUrl) -> None:
    """In the browser or the file manager."""
    with users_environment():
        QDesktopServices.openUrl(url)


def start_again() -> None:
    arguments = [] if getattr(sys, "frozen", False) else ["-m", "inglenook"]
    # An AppImage's files go when it ends.
    program = (not arguments and os.environ.get("APPIMAGE")) or sys.executable
    with users_environment():
        QProcess.startDetached(program, arguments)
