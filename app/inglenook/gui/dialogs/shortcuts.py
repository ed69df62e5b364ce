"""The dialog that lists the keyboard shortcuts."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QGridLayout, QScrollArea, QWidget

from inglenook.gui.state.commands import CommandList, Section
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import key_text, label
from inglenook.gui.widgets.dialogs import show_dialog
from inglenook.gui.widgets.layouts import scrolling
from inglenook.gui.widgets.text_input import TextInput


class ShortcutList(QScrollArea):
    def __init__(self, commands: CommandList) -> None:
        super().__init__()
        send = "Enter" if TextInput.enter_submits else "Ctrl+Enter"
        sections = {
            self.tr("Typing"): [
                (self.tr("Send"), QKeySequence(send)),
                (self.tr("New line"), QKeySequence("Shift+Enter")),
                (self.tr("Undo"), QKeySequence(QKeySequence.StandardKey.Undo)),
            ],
            **{
                say(section.value): [(c.text, c.action.shortcut()) for c in commands.of(section)]
                for section in Section
            },
            self.tr("In the list of chats"): [
                (self.tr("Select several"), QKeySequence("Shift+Down")),
                (self.tr("Select all"), QKeySequence(QKeySequence.StandardKey.SelectAll)),
                (self.tr("Delete"), QKeySequence("Del")),
            ],
            self.tr("Where there are tabs"): [
                (self.tr("Next tab"), QKeySequence(QKeySequence.StandardKey.NextChild)),
            ],
        }
        table = QWidget()
        grid = QGridLayout(table)
        grid.setContentsMargins(0, 0, 12, 0)
        for title, lines in sections.items():
            heading = label(title, "section")
            heading.setContentsMargins(0, 12 * bool(grid.count()), 0, 0)
            grid.addWidget(heading, grid.rowCount(), 0)
            for text, keys in lines:
                spelt = label(key_text(keys), "muted")
                grid.addWidget(label(text.rstrip("…")), number := grid.rowCount(), 0)
                grid.addWidget(spelt, number, 1, Qt.AlignmentFlag.AlignRight)
        scrolling(self, table)
        self.setMinimumWidth(table.sizeHint().width() + 30)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(self.tr("Keyboard shortcuts"))

    def show_over(self, window: QWidget) -> None:
        show_dialog(window, self.accessibleName(), self, [], size=QSize(0, window.height() - 60))
