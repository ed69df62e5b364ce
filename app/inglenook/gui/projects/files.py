"""The part of a project's page that lists its files, and tells how far indexing has come."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFrame, QWidget

from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, IconButton, ProgressLine, label
from inglenook.gui.widgets.dialogs import show_dialog
from inglenook.gui.widgets.file_dialogs import ask_for_files, ask_for_folder
from inglenook.gui.widgets.layouts import STRETCH, clear, column, row
from inglenook.gui.widgets.pages import Elided, joined, tab_after
from inglenook.gui.widgets.text_input import text_reader
from inglenook.storage.records import Project

_PATHS_SHOWN, _UNREAD_SHOWN = 6, 2000


class FilesCard(QFrame):
    def __init__(self, state: AppState, project: Callable[[], Project]) -> None:
        super().__init__()
        self.setProperty("look", "card")
        self._state, self._project = state, project
        self._listed: object = None
        self._shows_all = False
        self._paths = column(gap=2)
        self._empty = label(
            self.tr("Drop files or folders here. They are only read, and never changed."),
            "muted",
            wrap=True,
        )
        self.status = label(look="muted", wrap=True)
        self.progress = ProgressLine(self.tr("Indexing"))
        self._pause = Button("", self._toggle_pause, "quiet")
        self._unread = Button("", self._show_unread, "quiet")
        self._unread.setProperty("failed", True)
        self.problem = Banner(closable=False)
        add_folder = Button(self.tr("Add a folder…"), self._ask_for_folder, icon="folder")
        add_files = Button(self.tr("Add files…"), self._ask_for_files, icon="add")
        self._last_stops = self._unread, self._pause, add_folder, add_files
        status = row(self.status, self._unread, self._pause, grow=0)
        buttons = row(add_folder, add_files, STRETCH)
        lines = self._empty, self._paths, status, self.progress, self.problem, 2, buttons
        column(*lines, on=self, margins=(16, 12, 12, 14))

    def show_project(self) -> None:
        project = self._project()
        indexing = self._state.projects.indexing(project)
        status, progress = indexing.status, indexing.progress
        missing = set(map(str, status.missing)) if status else set()
        if (listed := (project.id, project.paths, missing, self._shows_all)) != self._listed:
            self._listed = listed
            self._list(project, missing)
        self._empty.setVisible(not project.paths)
        is_busy = bool(indexing.stop or indexing.is_due) and not project.paused
        text = self.tr("Paused") if project.paused else self.tr("Up to date") * (not indexing.error)
        if is_busy:
            text = say(progress.label) if progress else self.tr("Looking for changes…")
        elif status:
            text = joined(text, self.tr("Files read: {count:,}").format(count=status.files))
        self.status.setText(text)
        self.status.setVisible(bool(project.paths))
        self._pause.show_as(self.tr("Resume") if project.paused else self.tr("Pause"))
        self._pause.setVisible(project.paused or (is_busy and bool(project.paths)))
        self.progress.show_fraction(progress.fraction if progress else None)
        self.progress.setVisible(is_busy and bool(progress))
        unread = len(status.unread) if status else 0
        self._unread.show_as(self.tr("Not read: {count:,}").format(count=unread))
        self._unread.setVisible(bool(unread))
        again = self.tr("Try again"), lambda: self._state.projects.check(self._project())
        told = say(indexing.error.phrase) if indexing.error else ""
        self.problem.keep_telling(told, again, problem=True)

    def _list(self, project: Project, missing: set[str]) -> None:
        clear(self._paths)
        stops: list[QWidget] = []
        shown = project.paths if self._shows_all else project.paths[:_PATHS_SHOWN]
        for path in shown:
            name = Path(path).name or path
            text = self.tr("Take {name} out of the project").format(name=name)
            stops.append(IconButton("close", text, partial(self._take_out, path), size=26))
            line = row(
                Elided(name), Elided(str(Path(path).parent), "small"), stops[-1], gap=10, grow=1
            )
            if path in missing:
                line.insertWidget(2, label(self.tr("Not found"), "caution"))
            self._paths.addLayout(line)
        if len(shown) < len(project.paths):
            stops.append(Button(self.tr("Show all"), self._show_all, "quiet"))
            self._paths.addLayout(row(stops[-1], STRETCH))
        before = self._last_stops[0].previousInFocusChain()
        tab_after(before or self, [*stops, *self._last_stops])

    def _show_all(self) -> None:
        self._shows_all = True
        self.show_project()

    def _toggle_pause(self) -> None:
        self._state.projects.change(project := self._project(), paused=not project.paused)

    def _take_out(self, path: str) -> None:
        projects, project = self._state.projects, self._project()
        projects.change(project, paths=tuple(each for each in project.paths if each != path))
        text = self.tr("{name} was taken out of the project.").format(name=Path(path).name)
        self._state.undo.offer(text, partial(projects.add_paths, project, [Path(path)]), project.id)

    def _ask_for_folder(self) -> None:
        add = partial(self._state.projects.add_paths, self._project())
        ask_for_folder(self, self.tr("Add a folder"), lambda path: add([path]))

    def _ask_for_files(self) -> None:
        add = partial(self._state.projects.add_paths, self._project())
        ask_for_files(self, self.tr("Add files"), "", add)

    def _show_unread(self) -> None:
        status = self._state.projects.indexing(self._project()).status
        unread, title = status.unread if status else [], self.tr("Files that couldn't be read")
        causes = ((path, say(cause)) for path, cause in unread[:_UNREAD_SHOWN])
        lines = [cause if str(path) in cause else f"{path}: {cause}" for path, cause in causes]
        if more := len(unread) - len(lines):
            lines.append(self.tr("And {count:,} more").format(count=more))
        show_dialog(self, title, text_reader(title, "\n\n".join(lines)), (), size=QSize(620, 420))
