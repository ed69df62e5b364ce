"""What can be done with a project, from the sidebar, its page or the keyboard."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from inglenook.gui.app.shell import Shell
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.commands import Section
from inglenook.gui.widgets.basics import add_action, label
from inglenook.gui.widgets.dialogs import ask_for_name, show_dialog
from inglenook.storage.records import Project

if TYPE_CHECKING:
    from inglenook.gui.projects.chip import ProjectChip
    from inglenook.gui.projects.page import ProjectPage


class ProjectActions(QObject):
    """Its widgets are built when there first is a project."""

    shown_changed = Signal(str)  # The name of the project whose page is shown, or nothing.

    def __init__(
        self,
        state: AppState,
        shell: Shell,
        show_page: Callable[[QWidget], object],
        show_chat: Callable[[], object],
    ) -> None:
        super().__init__(shell)
        self._state, self._projects, self._shell = state, state.projects, shell
        self._show_page, self._show_chat = show_page, show_chat
        self.page: ProjectPage | None = None
        self.chip: ProjectChip | None = None
        add = partial(state.commands.add, Section.CHAT)
        add(self.tr("New project…"), "Ctrl+8", self.ask_for_new)
        add(
            self.tr("Show the chat's project"),
            "Ctrl+9",
            self._show_the_chats,
            lambda: self._projects.of_open_chat,
        )
        self._projects.changed.connect(self._on_changed)
        shell.middle.pages.currentChanged.connect(self._tell_shown)
        shell.activated.connect(self._projects.check_all)

    @property
    def shown(self) -> Project | None:
        page = self.page
        return page.project if page and page is self._shell.middle.pages.currentWidget() else None

    def show(self, project: Project) -> None:
        if not self.page:
            from inglenook.gui.projects.page import ProjectPage

            self.page = ProjectPage(self._state, project)
            self.page.chat_wanted.connect(self.start_chat)
            self.page.menu_wanted.connect(self.fill_menu)
            self._shell.middle.pages.addWidget(self.page)
        self._show_page(self.page)
        self.page.enter(project)
        self.page.setFocus()
        self._tell_shown()

    def ask_for_new(self) -> None:
        self._ask_for_name("", self.create)

    def create(self, name: str) -> None:
        self._projects.create(name, self.show)

    def take_dropped(self, paths: Sequence[Path]) -> bool:
        """Anything joins the project that is shown. Elsewhere, folders make a new one."""
        if project := self.shown:
            self._projects.add_paths(project, paths)
        elif is_taken := all(path.is_dir() for path in paths):
            self._projects.create_from(paths, self.show)
        return bool(project or is_taken)

    def start_chat(self, project: Project) -> None:
        state = self._state
        state.chat.open(None)
        state.chat.change_details(folder=project.name)
        state.chat.choose_tools(list(project.tools))
        state.models.use_for_now(state.chat_model.find(project.model))
        self._show_chat()

    def leave(self) -> None:
        """The new chat is no longer meant for a project."""
        if self._state.chat.id is None and self._state.chat.folder:
            usual = self._state.choices["default_tools"]
            self._state.chat.change_details(folder="", tools=usual, tools_chosen=False)
            self._state.models.use_for_now(None)

    def fill_menu(self, project: Project, menu: QMenu) -> None:
        if project != self.shown:
            add_action(menu, self.tr("New chat"), partial(self.start_chat, project))
        rename = partial(self._rename, project)
        add_action(menu, self.tr("Rename…"), partial(self._ask_for_name, project.name, rename))
        rebuild = partial(self._projects.check, project, start_over=True)
        add_action(menu, self.tr("Rebuild the index"), rebuild, enabled=not project.paused)
        add_action(menu, self.tr("Remove the project…"), partial(self._ask_to_remove, project))

    def _ask_for_name(self, name: str, use: Callable[[str], object]) -> None:
        ask_for_name(self._shell, self.tr("Name the project"), name, use, self._state.undo.offer)

    def _rename(self, project: Project, name: str) -> None:
        self._projects.change(project, name=name)

    def _ask_to_remove(self, project: Project) -> None:
        text = self.tr(
            "The instructions and the index of “{name}” will be erased. Its chats stay, in a "
            "folder, with the passages that they cite. Your files aren't touched."
        )

        def remove() -> None:
            self._state.forget([project.id])
            self._projects.remove(project)
            if self._projects.of_open_chat == project:
                self.leave()

        body = label(text.format(name=project.name), wrap=True)
        offer = self.tr("Remove"), remove
        show_dialog(self._shell, self.tr("Remove the project?"), body, [offer], safe_default=True)

    def _show_the_chats(self) -> None:
        if project := self._projects.of_open_chat:
            self.show(project)

    def _tell_shown(self) -> None:
        project = self.shown and self._projects.with_id(self.shown.id)
        self.shown_changed.emit(project.name if project else "")

    def _on_changed(self) -> None:
        if not self.chip and self._projects.all:
            from inglenook.gui.projects.chip import ProjectChip

            self.chip = ProjectChip(self._state, self._shell.composer, self.show)
        if (shown := self.shown) and not self._projects.with_id(shown.id):
            self._show_chat()
        self._tell_shown()
