"""Where the models and the chats are kept."""

from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QWidget

from inglenook.core.files.folders import named_data_folder
from inglenook.gui.app.desktop import open_outside
from inglenook.gui.models.folders import ModelFolders
from inglenook.gui.state.app_state import AppState
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.layouts import STRETCH, column, row
from inglenook.gui.widgets.pages import Elided


class FoldersPage(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        models, self._news, data = (
            ModelFolders(state),
            Banner(look="card"),
            str(named_data_folder()),
        )
        models.moving.connect(self._on_moving)
        show = Button(self.tr("Open"), lambda: open_outside(QUrl.fromLocalFile(data)))
        show.setAccessibleName(self.tr("Open the folder of chats and settings"))
        line = row(Elided(data), show, gap=16, grow=0)
        own = column(label(self.tr("Chats and settings are kept in"), "section"), line, gap=2)
        column(own, models, self._news, STRETCH, on=self, gap=14)

    def _on_moving(self) -> None:
        self._news.tell(self.tr("The models are being moved. The Models page shows the progress."))
