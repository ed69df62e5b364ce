"""The downloads and conversions, at the foot of the Models page."""

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QWidget

from inglenook.core.errors import UserError
from inglenook.gui.models.remedies import Remedies
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.downloads import Task
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import IconButton, ProgressLine
from inglenook.gui.widgets.layouts import column, discard, row
from inglenook.gui.widgets.pages import ColumnPage, Elided, joined

_MOST_OF_THE_PAGE = 0.4


class TaskRow(QWidget):
    others_wanted = Signal()

    def __init__(self, state: AppState, task: Task) -> None:
        super().__init__()
        self._downloads = downloads = state.downloads
        self._task = task
        self._remedies = Remedies(state, self)
        self._told: UserError | None = None
        self.status = Elided(look="small")
        self.progress = ProgressLine(self.tr("Progress of {name}").format(name=task.name))
        self.problem = Banner(closable=False)
        self._toggle = IconButton("pause", "", self._pause_or_resume)
        name = self.tr("Cancel {name}").format(name=task.name)
        cancel = IconButton("close", name, lambda: downloads.cancel(task))
        top = row(
            column(Elided(task.name), self.status, gap=1), self._toggle, cancel, gap=2, grow=0
        )
        column(top, self.progress, self.problem, on=self, gap=5)

    def show_state(self) -> None:
        task = self._task
        halted = task.state in ("paused", "failed")
        name = self.tr("Resume {name}") if halted else self.tr("Pause {name}")
        self._toggle.show_as("play" if halted else "pause", name.format(name=task.name))
        self._toggle.setVisible(halted or bool(task.reference))
        self.status.setText(self._status())
        self.progress.show_fraction(task.fraction)
        self.progress.setVisible(task.state != "failed" or task.begun)
        if not task.error:
            self.problem.hide()
        elif task.error is not self._told or self.problem.isHidden():
            offer = self._remedies.offer_for(task.error, lambda: self._downloads.resume(task))
            if not offer and task.reference:
                offer = self.tr("Choose another"), self._give_up
            self.problem.tell_error(task.error, offer)
        self._told = task.error

    def _status(self) -> str:
        task = self._task
        if task.will_retry:
            return self.tr("Waiting for the connection to come back")
        return {
            "waiting": self.tr("Waiting for its turn"),
            "running": say(task.progress.label) if task.progress else self.tr("Starting…"),
            "paused": joined(self.tr("Paused"), task.fraction and f"{task.fraction:.0%}"),
            "failed": self.tr("Stopped"),
            "cancelled": self.tr("Cancelling…"),
        }[task.state]

    def _pause_or_resume(self) -> None:
        halted = self._task.state in ("paused", "failed")
        (self._downloads.resume if halted else self._downloads.pause)(self._task)

    def _give_up(self) -> None:
        self.others_wanted.emit()
        if not self._task.begun:
            self._downloads.cancel(self._task)


class QueueView(ColumnPage):
    others_wanted = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self.rows: dict[Task, TaskRow] = {}
        self._lines = column(gap=12)
        self.fill(self._lines, ends=(10, 14))
        self.setObjectName("downloads")
        state.downloads.changed.connect(self._show_tasks)
        state.downloads.advanced.connect(self._show_progress)
        self.hide()
        state.threads.after_calls(self._show_tasks)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A scroll area watches its content, whose height changes with its messages."""
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self._fit_height()
        return super().eventFilter(watched, event)

    def _fit_height(self) -> None:
        if content := self.widget():
            wanted = max(
                content.heightForWidth(content.width()), content.minimumSizeHint().height()
            )
            self.setFixedHeight(min(wanted + 2, int(self.window().height() * _MOST_OF_THE_PAGE)))

    def _show_tasks(self) -> None:
        tasks = self._state.downloads.tasks
        for task in self.rows.keys() - set(tasks):
            discard(self.rows.pop(task))
        for task in tasks:
            if task not in self.rows:
                self.rows[task] = TaskRow(self._state, task)
                self.rows[task].others_wanted.connect(self.others_wanted)
                self._lines.addWidget(self.rows[task])
            self.rows[task].show_state()
        self.setVisible(bool(tasks))

    def _show_progress(self, task: Task) -> None:
        if task in self.rows:
            self.rows[task].show_state()
