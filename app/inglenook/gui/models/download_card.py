"""A model that can be fetched, with the progress and the failure of its download."""

from threading import Event as Cancel

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from inglenook.core.errors import UserError
from inglenook.core.events import Event, Progress
from inglenook.engines.child import drain
from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, ProgressLine, column, label, row, set_look
from inglenook.library.catalog import find_reference
from inglenook.library.pull import pull


class DownloadCard(QFrame):
    installed = Signal(object)
    failed = Signal(object)

    def __init__(self, state: AppState, body: QWidget, name: str, *, primary: bool = False) -> None:
        super().__init__()
        self._state = state
        self._cancel: Cancel | None = None
        self.name = name
        self.wanted = ""  # A catalog id, or whatever else `pull` takes.
        self.setProperty("look", "card")
        self._look = "primary" if primary else ""
        self.button = Button("", self.start_or_cancel)
        self.button.setMinimumWidth(110)
        self.status = label(look="small")
        self.progress = ProgressLine(self.tr("Download progress"))
        self.problem = Banner()
        top = row(body, self.button, gap=16)
        top.setStretch(0, 1)
        column(top, self.progress, self.status, self.problem, on=self, margins=16)
        self._show_idle()

    @property
    def running(self) -> bool:
        return self._cancel is not None

    def start_or_cancel(self) -> None:
        if self._cancel:
            self._cancel.set()
            return
        library, wanted = self._state.services.library, self.wanted
        self._cancel = self._state.workers.start(
            lambda report, stop: drain(pull(library, find_reference(wanted), stop), report),
            self._on_event,
            self.installed.emit,
            self._on_error,
            self._show_idle,
        )
        self.problem.hide()
        self.button.show_as(self.tr("Cancel"))
        set_look(self.button, "")

    def _show_idle(self) -> None:
        self._cancel = None
        self.button.show_as(self.tr("Download"))
        set_look(self.button, self._look)
        self.button.setAccessibleName(self.tr("Download {name}").format(name=self.name))
        self.progress.hide()
        self.status.hide()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Progress):
            self.status.setText(say(event.label))
            self.status.show()
            self.progress.show_fraction(event.fraction)

    def _on_error(self, error: UserError) -> None:
        self.problem.tell(say(error.phrase), problem=True)
        if not self.isVisible():
            self.failed.emit(error)
