"""The chosen model at the top of the window, with its state and a menu of the others."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from inglenook.gui.state.models import Models
from inglenook.gui.widgets.basics import Button, add_action, label, row


class ModelPicker(QWidget):
    def __init__(
        self, models: Models, open_file: Callable[[], None], show_library: Callable[[], None]
    ) -> None:
        super().__init__()
        self._models = models
        self._open_file = open_file
        self._show_library = show_library
        self.button = Button("", look="flat")
        self.button.setObjectName("picker")
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.button.setMenu(self.menu)
        self.status = label(look="small")
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        row(self.button, self.status, on=self, gap=4).setStretch(1, 1)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        models.changed.connect(self._show_state)
        self._show_state()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_state()

    def _show_state(self) -> None:
        models = self._models
        name = models.current.name if models.current else self.tr("Choose a model")
        room = max(80, min(300, self.width() - 60))
        self.button.show_as(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, room))
        self.button.setAccessibleName(self.tr("Model: {name}").format(name=name))
        if models.loading:
            self.status.setText(self.tr("Loading… {share:.0%}").format(share=models.load_fraction))
        else:
            self.status.setText(
                self.tr("Not loaded") if models.current and not models.loaded else ""
            )

    def _fill_menu(self) -> None:
        menu, models = self.menu, self._models
        menu.clear()
        for model in models.all:
            action = add_action(menu, model.label, partial(models.use, model))
            action.setCheckable(True)
            action.setChecked(model == models.current)
        menu.addSeparator()
        add_action(menu, self.tr("Get more models…"), self._show_library)
        add_action(menu, self.tr("Open a model file…"), self._open_file)
        unload = add_action(menu, self.tr("Unload the model"), models.unload)
        unload.setEnabled(models.loaded or models.loading)
