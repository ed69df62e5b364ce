"""In the composer: the project that the chat answers from, and its switch for exact quotes."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from inglenook.gui.chat.composer import Composer
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, set_tooltip
from inglenook.gui.widgets.layouts import row
from inglenook.gui.widgets.pages import Elided, tab_after
from inglenook.storage.records import Project

_NAME_WIDTH = 180


class ProjectChip(QWidget):
    def __init__(
        self, state: AppState, composer: Composer, show_project: Callable[[Project], object]
    ) -> None:
        super().__init__()
        self._state = state
        projects = state.projects
        self._name = Button("", lambda: (p := projects.of_open_chat) and show_project(p), "source")
        set_tooltip(self._name, self.tr("This chat answers from this project."))
        self.exact = Button(self.tr("Exact quotes"), self._toggle_exact, "source")
        self.exact.setCheckable(True)
        self.exact.setProperty("quiet", True)
        set_tooltip(
            self.exact, self.tr("The model can quote only words that are really in your files.")
        )
        self._status = Elided(look="small")
        row(self._name, self.exact, self._status, on=self, gap=6, grow=2)
        composer.above_field.insertWidget(0, self)
        tab_after(composer.field, [self._name, self.exact])
        chat = state.chat
        for signal in (chat.changed, chat.details_changed, projects.changed, projects.advanced):
            signal.connect(self._update)
        self._update()

    def _update(self) -> None:
        self.setVisible(bool(project := self._state.projects.of_open_chat))
        if not project:
            return
        room, middle = theme().px(_NAME_WIDTH), Qt.TextElideMode.ElideMiddle
        self._name.show_as(self.fontMetrics().elidedText(project.name, middle, room), "project")
        self._name.setAccessibleName(self.tr("Project: {name}").format(name=project.name))
        self.exact.setVisible(bool(project.paths))
        self.exact.setChecked(project.exact_quotes)
        progress = self._state.projects.indexing(project).progress
        paused = self.tr("Indexing is paused") * project.paused
        self._status.setText(say(progress.label) if progress else paused)

    def _toggle_exact(self) -> None:
        if project := self._state.projects.of_open_chat:
            self._state.projects.change(project, exact_quotes=self.exact.isChecked())
