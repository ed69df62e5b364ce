"""Preferences: a list of pages, on which every change applies at once."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QListWidget, QScrollArea, QWidget

from inglenook.gui.preferences.folders import FoldersPage
from inglenook.gui.preferences.general import GeneralPage
from inglenook.gui.preferences.new_chats import NewChatsPage
from inglenook.gui.preferences.presets import PresetsPage
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.widgets.basics import Button, set_look
from inglenook.gui.widgets.layouts import STRETCH, column, row, scrolling
from inglenook.gui.widgets.pages import tab_after, tab_stops
from inglenook.gui.widgets.sheet import Sheet

_ONCE_PAINTED_MS = 100


class Page(NamedTuple):
    key: str
    title: str
    build: Callable[[], QWidget]  # Called each time that the page is shown.


def _tools_page(state: AppState) -> QWidget:
    from inglenook.gui.preferences.tools import ToolsPage

    return ToolsPage(state)


class PreferencesDialog(Sheet):
    def __init__(
        self, state: AppState, parent: QWidget, restart: Callable[[], object], page: str = "general"
    ) -> None:
        super().__init__(parent, 540)

        def close_and_restart() -> None:
            self.accept()
            restart()

        self._pages = [
            Page("general", self.tr("General"), lambda: GeneralPage(state, close_and_restart)),
            Page("new chats", self.tr("New chats"), lambda: NewChatsPage(state)),
            Page("presets", self.tr("Presets"), lambda: PresetsPage(state)),
            Page("tools", self.tr("Tools"), lambda: _tools_page(state)),
            Page("folders", self.tr("Folders"), lambda: FoldersPage(state)),
        ]
        self.page: QWidget | None = None
        self._area = QScrollArea()
        self.list = QListWidget()
        set_look(self.list, "plain")
        self.list.setAccessibleName(self.tr("Kinds of preference"))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.addItems([each.title for each in self._pages])
        close = Button(self.tr("Close"), self.reject)
        close.setDefault(True)
        body = row(self.list, self._area, gap=18)
        self.fill(self.tr("Preferences"), body, row(STRETCH, close)).setStretchFactor(body, 1)
        self.list.currentRowChanged.connect(self._show)
        self.list.setCurrentRow([each.key for each in self._pages].index(page))
        self.list.setFocus()
        self.finished.connect(state.choices.save)
        theme().changed.connect(self._fit)
        self._fit()
        # Most of the time that the Tools page takes to open is this import.
        load = partial(state.threads.start, lambda *_: import_module("inglenook.tools.toolbox"))
        QTimer.singleShot(_ONCE_PAINTED_MS, self, load)

    def _show(self, number: int) -> None:
        self.page, content = self._pages[number].build(), QWidget()
        column(self.page, on=content, margins=(0, 2, 8, 0))
        scrolling(self._area, content)
        tab_after(self.list, tab_stops(content))

    def _fit(self) -> None:
        self.list.setFixedWidth(theme().px(130))
        self.prefer_size(700, 540)
