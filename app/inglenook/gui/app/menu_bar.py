"""The Mac's menu bar, made of the window's commands."""

from functools import partial

from PySide6.QtCore import QEvent
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMenuBar, QWidget

from inglenook.gui.state.commands import Command, CommandList, Section
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import add_action

_KEY = QKeySequence.StandardKey


class MenuBar(QMenuBar):
    def __init__(self, window: QWidget, commands: CommandList) -> None:
        super().__init__(window)
        for section in Section:
            listed = [command for command in commands.of(section) if command.act]
            if section is Section.HELP:
                self._add_window_menu(window)
            if section is not Section.APP:  # Its roles move those into the app's own menu.
                menu = self.addMenu(say(section.value))
            menu.addActions([command.action for command in listed])
            menu.aboutToShow.connect(partial(_grey_out, listed))
            menu.aboutToHide.connect(partial(_enable, listed))
            if section is Section.CHAT:
                self._add_edit_menu()

    def _add_edit_menu(self) -> None:
        """macOS adds dictation and emoji to it, and its file dialogs paste only through it."""
        menu = self.addMenu(self.tr("Edit"))
        for text, key in (
            (self.tr("Cut"), _KEY.Cut),
            (self.tr("Copy"), _KEY.Copy),
            (self.tr("Paste"), _KEY.Paste),
            (self.tr("Select All"), _KEY.SelectAll),
        ):
            add_action(menu, text, partial(_press, QKeySequence(key))).setShortcut(key)

    def _add_window_menu(self, window: QWidget) -> None:
        def zoom() -> None:
            (window.showNormal if window.isMaximized() else window.showMaximized)()

        def close() -> None:
            (QApplication.activeWindow() or window).close()

        menu = self.addMenu(self.tr("Window"))
        add_action(menu, self.tr("Close"), close).setShortcut("Ctrl+W")
        add_action(menu, self.tr("Minimise"), window.showMinimized).setShortcut("Ctrl+M")
        add_action(menu, self.tr("Zoom"), zoom)


def _grey_out(commands: list[Command]) -> None:
    for command in commands:
        command.action.setEnabled(bool(command.is_possible()))


def _enable(commands: list[Command]) -> None:
    """Or their keys would stay dead until the menu is opened again."""
    for command in commands:
        command.action.setEnabled(True)


def _press(keys: QKeySequence) -> None:
    """Gives the key straight to the widgets. Through the application it would come back here."""
    key = keys[0]  # type: ignore[index]
    widget = QApplication.focusWidget()
    while widget:
        event = QKeyEvent(QEvent.Type.KeyPress, key.key(), key.keyboardModifiers())
        if widget.event(event) and event.isAccepted():
            return
        widget = None if widget.isWindow() else widget.parentWidget()
