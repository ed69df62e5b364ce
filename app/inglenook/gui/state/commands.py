"""The window's commands. One that is added here has its key, and shows in the main menu, the list
of shortcuts and the command palette."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QWidget

from inglenook.core.phrases import Phrase

# There, a text box keeps the first two for moving its cursor, and the third hides the app.
_ON_A_MAC = {"Ctrl+Up": "Ctrl+Alt+Up", "Ctrl+Down": "Ctrl+Alt+Down", "Ctrl+H": "Ctrl+Y"}


class Section(Enum):
    CHAT = Phrase("commands", "Chatting")
    MESSAGE = Phrase("commands", "Message")
    GO = Phrase("commands", "Go")
    FILE = Phrase("commands", "Import and export")
    MODEL = Phrase("commands", "Models")
    TOOLS = Phrase("commands", "Tools")
    VIEW = Phrase("commands", "View")
    HELP = Phrase("commands", "Help")
    APP = Phrase("commands", "Inglenook")  # These stand in the main menu itself.


@dataclass(frozen=True)
class Command:
    text: str
    section: Section
    action: QAction  # Holds the keys.
    act: Callable[[], object] | None  # None if a widget handles the key itself.
    is_possible: Callable[[], object]

    def run(self) -> None:
        # A number that is being typed counts only once the focus leaves, which a shortcut skips.
        if isinstance(box := QApplication.focusWidget(), QAbstractSpinBox):
            box.interpretText()
        if self.act and self.is_possible():
            self.act()


class CommandList(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.all: list[Command] = []
        self._window: QWidget | None = None

    def give_keys_to(self, window: QWidget) -> None:
        self._window = window
        window.addActions([command.action for command in self.all if command.act])

    def add(
        self,
        section: Section,
        text: str,
        keys: str,
        act: Callable[[], object] | None,
        when: Callable[[], object] = lambda: True,
    ) -> Command:
        """`keys` may name several, as in "F1; Ctrl+/". `when` says if it can be done just now."""
        action = QAction(text, self)
        action.setMenuRole(QAction.MenuRole.NoRole)  # Or a Mac would guess one from the text.
        instead = _ON_A_MAC if sys.platform == "darwin" else {}
        action.setShortcuts(
            [QKeySequence(instead.get(key, key)) for key in keys.split("; ") if key]
        )
        command = Command(text, section, action, act, when)
        action.triggered.connect(lambda: command.run())
        self.all.append(command)
        if act and self._window:
            self._window.addAction(action)
        return command

    def of(self, section: Section) -> list[Command]:
        return [command for command in self.all if command.section is section]
