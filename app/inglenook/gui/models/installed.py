"""The models on this computer: those in memory come first."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from inglenook.gui.models.model_list import ModelList
from inglenook.gui.models.wording import origin
from inglenook.gui.state.app_state import AppState
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.file_dialogs import ask_for_folder
from inglenook.gui.widgets.layouts import STRETCH, column, row
from inglenook.gui.widgets.text_input import line_input

_FILTER_FROM = 8


class Installed(QWidget):
    def __init__(self, state: AppState, open_file: Callable[[], None]) -> None:
        super().__init__()
        self._state = state
        self._opener = Button(self.tr("Open a file…"), open_file)
        folders = Button(self.tr("Folders…"), self._show_folders)
        servers = Button(self.tr("Servers…"), self._show_servers)
        self._convert = Button(self.tr("Convert…"), self._ask_for_weights)
        self.filter = line_input(self.tr("Filter the models"), self.tr("Filter by name or app"))
        self.filter.textChanged.connect(self._show_models)
        self.list = ModelList(state.installed_models)
        self.list.ejected.connect(lambda model: state.models.unload(model.path))
        self._empty = label(look="muted", wrap=True)
        column(
            row(self._opener, folders, servers, self._convert, STRETCH),
            self.filter,
            self.list,
            self._empty,
            on=self,
            gap=12,
        )
        state.installed_models.listed.connect(self._show_models)
        state.installed_models.measured.connect(self.list.viewport().update)
        state.models.changed.connect(self._show_loaded)
        self._show_models()
        self._show_loaded()

    def focus_first(self) -> None:
        (self.list if self.list.models else self._opener).setFocus()

    def _show_models(self) -> None:
        models, words = self._state.installed_models.all, self.filter.text().casefold().split()
        self.filter.setVisible(len(models) >= _FILTER_FROM or bool(words))
        found = [
            model
            for model in models
            if all(word in f"{model.label} {origin(model)}".casefold() for word in words)
        ]
        self.list.show_models(sorted(found, key=lambda model: not self.list.held(model)))
        self._empty.setVisible(not found)
        self._empty.setText(
            self.tr("No model matches.")
            if models
            else self.tr(
                "None yet. Models from LM Studio, Ollama, Jan, GPT4All, llama.cpp and the Hugging "
                "Face cache appear here by themselves. You can also drop a .gguf file on this "
                "window."
            )
        )

    def _show_loaded(self) -> None:
        loaded = {m.spec.key: m for m in self._state.models.loaded_models if not m.spec.server}
        if loaded != self.list.loaded:
            self.list.loaded = loaded
            self._show_models()
            if loaded and not self.list.hasFocus():
                self.list.point_at(0)

    def _show_folders(self) -> None:
        from inglenook.gui.models.folders import FoldersDialog

        FoldersDialog(self._state, self).open()

    def _show_servers(self) -> None:
        from inglenook.gui.models.servers import ServersDialog

        ServersDialog(self._state, self).open()

    def _ask_for_weights(self) -> None:
        from inglenook.gui.models.converting import ConvertDialog

        ask_for_folder(
            self,
            self.tr("Choose the folder with config.json and the safetensors"),
            lambda folder: ConvertDialog(self._state, self, folder, folder.name).open(),
        )
