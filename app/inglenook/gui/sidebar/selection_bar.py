"""What can be done with the chats that are selected together."""

from PySide6.QtWidgets import QFrame

from inglenook.gui.widgets.basics import IconButton
from inglenook.gui.widgets.layouts import row
from inglenook.gui.widgets.pages import Elided
from inglenook.storage.records import Chat


class SelectionBar(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("look", "card")
        self._count = Elided()
        self.restore = IconButton("reset", self.tr("Restore the selected chats"), size=28)
        self.file = IconButton("folder", self.tr("Move the selected chats"), size=28)
        self.export = IconButton("export", self.tr("Export the selected chats"), size=28)
        self.delete = IconButton("trash", self.tr("Delete the selected chats"), size=28)
        self.clear = IconButton("close", self.tr("Clear the selection"), size=28)
        buttons = self.restore, self.file, self.export, self.delete, self.clear
        row(self._count, *buttons, on=self, gap=0, margins=(10, 4, 4, 4), grow=0)
        self.hide()

    def show_for(self, chats: list[Chat]) -> None:
        if len(chats) > 1:
            self._count.setText(self.tr("{count:,} selected").format(count=len(chats)))
            self.restore.setVisible(chats[0].trashed)
            self.file.setVisible(not chats[0].trashed)
        self.setVisible(len(chats) > 1)
