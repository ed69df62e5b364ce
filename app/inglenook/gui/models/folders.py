"""Where downloads are kept, and which other folders are searched."""

from collections.abc import Generator
from functools import partial
from pathlib import Path
from threading import Event as Cancel

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from inglenook.core.events import Event
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.downloads import Task
from inglenook.gui.widgets.basics import Button, IconButton, label
from inglenook.gui.widgets.file_dialogs import ask_for_folder
from inglenook.gui.widgets.layouts import STRETCH, clear, column, row
from inglenook.gui.widgets.pages import Elided, tab_before
from inglenook.gui.widgets.sheet import Sheet
from inglenook.library.moving import move_models


class FoldersDialog(Sheet):
    def __init__(self, state: AppState, parent: QWidget) -> None:
        super().__init__(parent, 500)
        folders, close = ModelFolders(state), Button(self.tr("Close"), self.reject)
        folders.moving.connect(self.accept)
        self.fill(self.tr("Model folders"), folders, STRETCH, row(STRETCH, close))
        close.setFocus()


class ModelFolders(QWidget):
    moving = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._own = Elided()
        self._added = column(gap=2)
        move = Button(self.tr("Move…"), self._ask_where_to)
        self._add = Button(self.tr("Add a folder…"), self._ask_for_another)
        own = row(self._own, move, gap=16, grow=0)
        promise = self.tr("Their models are used where they are, and never changed or deleted.")
        column(
            column(label(self.tr("Downloads are kept in"), "section"), own, gap=2),
            column(
                label(self.tr("Also look in"), "section"), label(promise, "small", wrap=True), gap=2
            ),
            self._added,
            row(self._add, STRETCH),
            on=self,
            gap=12,
        )
        state.installed_models.listed.connect(self._read)
        self._read()

    def _read(self) -> None:
        library = self._state.services.library
        self._state.threads.call(
            lambda: (library.folder, library.added_folders),
            lambda folders: self._show(folders) if isValid(self) else None,
        )

    def _show(self, folders: tuple[Path, list[Path]]) -> None:
        self._own.setText(str(folders[0]))
        clear(self._added)
        buttons = []
        for folder in folders[1]:
            name = self.tr("Stop looking in {folder}").format(folder=folder)
            buttons.append(IconButton("close", name, partial(self._watch, folder, wanted=False)))
            line = row(Elided(str(folder)), buttons[-1], grow=0)
            self._added.addLayout(line)
        tab_before(self._add, buttons)

    def _ask_for_another(self) -> None:
        ask_for_folder(
            self, self.tr("Choose a folder with models"), partial(self._watch, wanted=True)
        )

    def _watch(self, folder: Path, *, wanted: bool) -> None:
        installed_models, watch = (
            self._state.installed_models,
            self._state.services.library.watch_folder,
        )
        installed_models.change(partial(watch, folder, wanted=wanted))
        if not wanted:
            text = self.tr("“{name}” was removed.").format(name=folder)
            self._state.undo.offer(
                text, lambda: installed_models.change(partial(watch, folder, wanted=True))
            )
        self._read()

    def _ask_where_to(self) -> None:
        ask_for_folder(self, self.tr("Choose where to keep the models"), self._move)

    def _move(self, chosen: Path) -> None:
        services = self._state.services
        follow = self._state.threads.on_gui_thread(self._state.follow_moved_models)

        def work(cancel: Cancel) -> Generator[Event, None, None]:
            yield from move_models(
                services.library,
                services.preferences,
                services.history,
                chosen,
                services.scheduler.unload,
                cancel,
            )
            follow()

        self._state.downloads.add(Task(self.tr("The model folder"), work=work, exclusive=True))
        self.moving.emit()
