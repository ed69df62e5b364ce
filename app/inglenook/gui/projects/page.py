"""A project's page: its files, its instructions, and what its new chats begin with."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QBoxLayout, QMenu, QWidget

from inglenook.gui.projects.files import FilesCard
from inglenook.gui.projects.meaning import MeaningRow, show_models
from inglenook.gui.state.app_state import AppState
from inglenook.gui.throttle import Throttle
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import (
    Button,
    IconButton,
    add_action,
    label,
    pop_up_below,
    popup_menu,
)
from inglenook.gui.widgets.layouts import STRETCH, column, frame, row
from inglenook.gui.widgets.pages import ColumnPage, Elided, choice_box
from inglenook.gui.widgets.sheet import control_line
from inglenook.gui.widgets.switch import Switch
from inglenook.gui.widgets.text_input import TextInput
from inglenook.storage.records import Project

_SAVE_AFTER_MS = 400


class ProjectPage(ColumnPage):
    chat_wanted = Signal(object)
    menu_wanted = Signal(object, object)  # The project, and a menu to fill.

    def __init__(self, state: AppState, project: Project) -> None:
        super().__init__()
        self._state, self.project = state, project
        self._is_edited = False
        self._typed: dict[str, str] = {}  # Instructions that storage may not have yet, by project.
        self.title = Elided(look="title")
        self._more = IconButton("more", self.tr("More for this project"), self._show_menu)
        ask = Button(self.tr("New chat"), lambda: self.chat_wanted.emit(self.project), "primary")
        ask.setAccessibleName(self.tr("New chat in this project"))
        self.setFocusProxy(ask)
        head = row(self.title, self._more, ask, grow=0)
        self.files = FilesCard(state, lambda: self.project)
        self.instructions = TextInput(self.tr("Instructions"), (3, 12))
        self.instructions.setPlaceholderText(
            self.tr("What the model should know or do in every chat of this project")
        )
        self.meaning = MeaningRow(state, lambda: self.project)
        self.exact, self.model = Switch(), choice_box(self.tr("Model"))
        self.tools = Button("", look="choice")
        self.tools.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(partial(self._fill_tools, menu))
        exact = self.tr("The model can quote only words that are really in your files.")
        column(
            self.meaning,
            control_line(self.exact, self.tr("Exact quotes"), exact),
            control_line(self.model, self.tr("Model"), self.tr("New chats here begin with it.")),
            control_line(self.tools, self.tr("Tools"), self.tr("New chats here may use them.")),
            on=(card := frame("card")),
            gap=14,
            margins=(16, 14, 16, 14),
        )
        self.fill(
            head,
            _section(self.tr("Files"), self.files),
            _section(self.tr("Instructions"), self.instructions),
            _section(self.tr("Answers"), card),
            STRETCH,
        )
        self._saving = Throttle(self, _SAVE_AFTER_MS, self._save_instructions)
        self.instructions.textChanged.connect(self._on_typed)
        self.exact.clicked.connect(lambda on: state.projects.change(self.project, exact_quotes=on))
        self.model.activated.connect(
            lambda: state.projects.change(self.project, model=self.model.currentData())
        )
        state.chat.committing.connect(self._save_instructions)
        state.projects.changed.connect(self._show)
        state.projects.advanced.connect(self.files.show_project)
        state.installed_models.listed.connect(self._show)

    def enter(self, project: Project) -> None:
        self._save_instructions()
        self.project = project
        self._show()
        self._state.projects.check(project)
        self._state.installed_models.refresh()
        self._state.tools.refresh()
        self.verticalScrollBar().setValue(0)

    def hideEvent(self, event: QHideEvent) -> None:
        self._save_instructions()

    def _show(self) -> None:
        self.project = project = self._state.projects.with_id(self.project.id) or self.project
        self.title.setText(project.name)
        if self._typed.get(project.id) == project.instructions:
            del self._typed[project.id]
        if not self._is_edited:
            self.instructions.set_text(self._typed.get(project.id, project.instructions))
            self._is_edited = False
        self.exact.setChecked(project.exact_quotes)
        models = {"": self.tr("The usual one")}
        models |= {model.id: model.label for model in self._state.installed_models.usable}
        show_models(self.model, models, project.model)
        count = self.tr("{count:,} chosen").format(count=len(project.tools))
        self.tools.setText("  " + (count if project.tools else self.tr("None")))
        self.tools.setMinimumWidth(self.model.sizeHint().width())
        self.files.show_project()
        self.meaning.show_project()

    def _on_typed(self) -> None:
        self._is_edited = True
        self._saving.request()

    def _save_instructions(self) -> None:
        if not self._is_edited:
            return
        self._is_edited = False
        state, project, text = self._state, self.project, self.instructions.text()
        stored, self._typed[project.id] = state.history.projects, text

        def store() -> None:
            if stored.with_id(project.id):
                stored.change(project, instructions=text)

        state.backlog.write(project.id, store, text, project.id, state.projects.reload)

    def _fill_tools(self, menu: QMenu) -> None:
        menu.clear()
        chosen = self.project.tools
        names = {each.name: say(each.label) for each in self._state.tools.sources.values()}
        for name in dict.fromkeys((*names, *chosen)):
            tools = tuple(t for t in chosen if t != name) if name in chosen else (*chosen, name)
            change = partial(self._state.projects.change, self.project, tools=tools)
            add_action(menu, names.get(name, name), change, checked=name in chosen)

    def _show_menu(self) -> None:
        self.menu_wanted.emit(self.project, menu := popup_menu(self))
        pop_up_below(self._more, menu)


def _section(title: str, content: QWidget) -> QBoxLayout:
    return column(label(title, "section"), content, gap=6)
