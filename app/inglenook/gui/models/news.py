"""Tells, in the window's banner, what has happened to a model, with what can be done about it."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from inglenook.core.errors import (
    MemoryShortError,
    SettingError,
    UnknownArchitectureError,
    UserError,
    WorkerError,
)
from inglenook.core.events import GpuFellBack, Note, Notice, TooNew, WorkerLost
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.downloads import Task
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner, Offer
from inglenook.library.local_model import LocalModel

if TYPE_CHECKING:
    from inglenook.chat.pipeline import Outcome


class ModelNews(QObject):
    def __init__(
        self,
        state: AppState,
        banner: Banner,
        on_models_page: Callable[[], bool],
        show_models: Callable[[], None],
    ) -> None:
        super().__init__(banner)
        self._state = state
        self._banner = banner
        self._on_models_page = on_models_page
        self._show_models = show_models
        self._offered: tuple[LocalModel, str] | None = None
        state.models.changed.connect(self._withdraw_offer)
        state.threads.noticed.connect(self._show_notice)
        state.models.noticed.connect(self._show_notice)
        state.models.load_failed.connect(self._show_load_error)
        state.answers.ended.connect(self._on_answer_ended)
        state.downloads.installed.connect(self._on_installed)
        state.downloads.failed.connect(self._on_failed)

    def open_load_settings(self) -> None:
        from inglenook.gui.settings.load_dialog import LoadDialog

        if model := self._state.models.current:
            LoadDialog(self._state, self._banner, model).open()

    def _show_notice(self, notice: Notice, model: LocalModel | None = None) -> None:
        models, text = self._state.models, say(notice.phrase)
        offer: Offer | None = None
        if isinstance(notice, Note):  # It is shown under its answer.
            return
        if model and model != models.current:  # It answers in another chat.
            text = f"{model.label}: {text}"
        if isinstance(notice, GpuFellBack) and (model := model or models.current):
            offer = self.tr("Try the GPU again"), partial(models.retry_gpu, model)
        elif isinstance(notice, WorkerLost) and (model := model or models.current):
            offer = self.tr("Try the worker again"), partial(models.use, model)
        elif isinstance(notice, TooNew):
            offer = self.tr("Check for updates"), self._state.updates.check
        self._banner.tell(text, offer)

    def _show_load_error(self, error: UserError) -> None:
        models = self._state.models
        offer: Offer = self.tr("Try again"), models.ensure_loading
        if isinstance(error, MemoryShortError):
            offer = self.tr("Load anyway"), models.load_anyway
        elif isinstance(error, SettingError | WorkerError):
            offer = self.tr("GPU and memory…"), self.open_load_settings
        elif isinstance(error, UnknownArchitectureError):
            offer = self.tr("Check for updates"), self._state.updates.check
        elif self._state.chat.live:  # The answer that waits for the model will say it.
            return
        self._banner.tell_error(error, offer)

    def _on_answer_ended(self, _live: object, outcome: "Outcome") -> None:
        """A projector loads only with the first picture, so it fails in an answer."""
        if isinstance(error := outcome.finish.error, UnknownArchitectureError):
            self._show_load_error(error)

    def _on_installed(self, model: LocalModel) -> None:
        def use() -> None:
            self._state.models.use(model)
            self._state.models.opened.emit()

        ready = self.tr("{name} is ready.").format(name=model.label)
        if not model.facts.chats:
            self._banner.tell(ready, done=True)
        elif self._state.models.current:
            self._banner.tell(ready, (self.tr("Chat with it"), use), done=True)
            self._offered = model, ready
        else:
            use()

    def _withdraw_offer(self) -> None:
        """Removes the offer of a new model once the user has chosen it in any way."""
        if self._offered and self._offered[0] == self._state.models.current:
            if self._banner.is_telling(self._offered[1]):
                self._banner.hide()
            self._offered = None

    def _on_failed(self, task: Task) -> None:
        if task.error and not self._on_models_page():
            offer = self.tr("Show"), self._show_models
            self._banner.tell_error(task.error, offer)
