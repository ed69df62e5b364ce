"""Which model is chosen, and which are loaded."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event as Cancel

from PySide6.QtCore import QObject, Signal

from inglenook.chat.services import Services
from inglenook.core.errors import ComputeError, MemoryShortError, UserError
from inglenook.core.events import Event, Notice, Progress, Report
from inglenook.core.phrases import Phrase
from inglenook.core.settings.kinds import Values
from inglenook.engines.capabilities import supports
from inglenook.engines.interface import ModelFacts
from inglenook.gui.state.answers import Answers
from inglenook.gui.state.installed_models import InstalledModels
from inglenook.gui.threads import Threads
from inglenook.library.local_model import LocalModel
from inglenook.processes.child import drain
from inglenook.runtime.loaded_model import LoadedModel
from inglenook.storage.preferences import Preferences

_UNFINISHED_LOAD = "unfinished_load"
_NOT_LOADED = Phrase(
    "notices", "{name} crashed while it last loaded, so it waits until you send a message."
)


@dataclass
class _Loading:
    cancel: Cancel = field(default_factory=Cancel)
    fraction: float = 0.0


class Models(QObject):
    changed = Signal()
    chosen = Signal()  # Chosen by the user, and not by opening a chat.
    opened = Signal()
    load_failed = Signal(object)
    noticed = Signal(object, object)  # A Notice, and the model that it is about.

    def __init__(
        self,
        services: Services,
        threads: Threads,
        installed_models: InstalledModels,
        answers: Answers,
    ) -> None:
        super().__init__(threads)
        self._services = services
        self._threads = threads
        self._installed_models = installed_models
        self._answers = answers
        self._loads: dict[Path, _Loading] = {}
        self.current: LocalModel | None = None
        self.usual: LocalModel | None = None  # The last one chosen or used; a new chat gets it.
        self.settings: Values = {}
        self.facts: ModelFacts | None = None
        self.loaded_models: list[LoadedModel] = []
        answers.noticed.connect(self.noticed)
        installed_models.listed.connect(self._follow_projector)
        services.scheduler.watch_models(threads.on_gui_thread(self.check_loaded))

    @property
    def loading(self) -> bool:
        return self.load_fraction is not None

    @property
    def load_fraction(self) -> float | None:
        """The progress of the chosen model's load."""
        loading = self._loads.get(self.current.path) if self.current else None
        return loading.fraction if loading else None

    @property
    def loaded(self) -> bool:
        return self.loaded_for(self.current) is not None

    def supports(self, key: str) -> bool:
        """Whether the chosen model's engine supports `key`."""
        return not self.current or supports(self.current.engine, key)

    def loaded_for(self, model: LocalModel | None) -> LoadedModel | None:
        key = model and (model.path, model.variant)
        return next((loaded for loaded in self.loaded_models if loaded.spec.key == key), None)

    def start(self, file: Path | None) -> None:
        """Choose the file if one is given, or else the model that was used last."""
        preferences = self._services.preferences

        def choose(found: tuple[LocalModel | None, str]) -> None:
            model, crashed = found
            self._choose(model)
            if model and not file and model.id == crashed:
                self._threads.noticed.emit(Notice(_NOT_LOADED.fill(name=model.label)))
            elif model and not file:
                self._load(model, unasked=True)

        def find() -> tuple[LocalModel | None, str]:
            return self._last_used(*_defaults_at_start(preferences)), preferences.get(
                _UNFINISHED_LOAD, ""
            )

        self._threads.call(find, choose)
        if file:
            self.open_file(file)
        self._threads.after_calls(self._installed_models.refresh)

    def open_file(self, path: Path) -> None:
        def on_checked(model: LocalModel) -> None:
            self.use(model)
            self.opened.emit()
            self._installed_models.refresh()

        self._threads.call(lambda: self._services.library.open_file(path), on_checked)

    def use(self, model: LocalModel, *, load: bool = True) -> None:
        preferences = self._services.preferences

        def remember() -> None:
            if preferences.get("last_model", "") != model.id:
                preferences.set("last_model", model.id)

        self.usual = model
        self.chosen.emit()
        self._select(model)
        self._threads.call(remember)
        if load:
            self._load(model)
        self.changed.emit()

    def make_usual(self) -> None:
        if self.current and self.current != self.usual:
            self.use(self.current, load=False)

    def use_for_now(self, model: LocalModel | None) -> None:
        """Selects `model` or the usual one, without loading: the user may be only reading."""
        if (model := model or self.usual) and model != self.current:
            self._select(model)
            self.check_loaded()

    def _follow_projector(self) -> None:
        """A model may gain or lose its projector while it is chosen."""
        for model in self._installed_models.all:
            if model == self.usual:
                self.usual = model
            if self.current and model == self.current and model.projector != self.current.projector:
                self.current = model
                self.changed.emit()

    def follow_move(self) -> None:
        if any(model and model.owned for model in (self.current, self.usual)):
            self._threads.call(self._last_used, self._choose)

    def delete(self, model: LocalModel) -> None:
        def work(*_: object) -> None:
            self._services.scheduler.unload(model.path)
            self._services.library.delete(model)

        self.stop_using(model.path)
        self.deselect(model)
        self._threads.start(work, on_end=self._installed_models.refresh)

    def forget(self, model: LocalModel) -> None:
        self.unload(model.path)
        self.deselect(model)
        self._installed_models.change(lambda: self._services.library.forget(model))

    def deselect(self, model: LocalModel) -> None:
        if model == self.usual:
            self.usual = None
        if model == self.current:
            self.current, self.facts, self.settings = None, None, {}
            self.changed.emit()

    def change_settings(
        self, model: LocalModel, settings: Values, then: Callable[[], object] | None = None
    ) -> None:
        """`then` is called once they are stored."""

        def on_stored(_result: None) -> None:
            if model == self.current:
                self.use(model)
            if settings.get("projector") or model.projector:
                self._installed_models.refresh()
            if then:
                then()

        if model == self.current:
            self.settings = settings
        library = self._services.library
        self._threads.call(lambda: library.set_load_settings(model, settings), on_stored)

    def load_anyway(self) -> None:
        if self.current:
            self._services.scheduler.allow_overcommit(self.current.path)
            self.ensure_loading()

    def retry_gpu(self, model: LocalModel) -> None:
        scheduler = self._services.scheduler

        def start_afresh(*_: object) -> None:
            scheduler.unload(model.path)  # After the answer that is under way.
            scheduler.gpu_limits.forget(model.path)

        self._threads.start(
            start_afresh, on_result=lambda _: self.use(model) if model == self.current else None
        )

    def ensure_loading(self) -> None:
        self.check_loaded()
        if self.current and not self.loaded and not self.loading:
            self._load(self.current)

    def check_loaded(self) -> None:
        """An engine may have died, or made way for another."""
        self.loaded_models = self._services.scheduler.loaded_models()
        if loaded := self.loaded_for(self.current):
            self.facts = loaded.engine.facts
        self.changed.emit()

    def stop_loading(self) -> None:
        """Cancels loads, except of a model that another chat's answer waits for."""
        for path, loading in self._loads.items():
            if not self._answers.is_using(path):
                loading.cancel.set()

    def stop_using(self, path: Path | None) -> None:
        """Ends the work of one model, or of all, so that unloading needn't wait."""
        self._answers.stop_those_of(path)
        for loading_path, loading in self._loads.items():
            if path in (None, loading_path):
                loading.cancel.set()

    def unload(self, path: Path) -> None:
        self.stop_using(path)
        self._threads.start(lambda *_: self._services.scheduler.unload(path))

    def _select(self, model: LocalModel) -> None:
        if model != self.current:
            self.current, self.facts, self.settings = model, None, {}

        def on_settings(settings: Values) -> None:
            if model == self.current:
                self.settings = settings
                self.changed.emit()

        self._threads.call(lambda: self._services.library.load_settings(model), on_settings)

    def _choose(self, model: LocalModel | None) -> None:
        if model:
            self.use(model, load=False)

    def _last_used(self, *preferred: str) -> LocalModel | None:
        """The last model used, or one of ours: another app's may be too large to load unasked."""
        library, last = self._services.library, self._services.preferences.get("last_model", "")

        def is_here(model: LocalModel) -> bool:
            with suppress(OSError):
                return bool(model.server) or model.path.exists()
            return False

        for listing in (library.remembered, library.own_models):
            models = listing()
            wanted = (m for id_ in (*preferred, last) for m in models if m.id == id_ and is_here(m))
            if model := next(wanted, None):
                return model
        return next(iter(models), None)

    def _load(self, model: LocalModel, *, unasked: bool = False) -> None:
        self.stop_loading()
        if earlier := self._loads.get(model.path):  # Its settings may have changed.
            earlier.cancel.set()
        loading = self._loads[model.path] = _Loading()

        def on_event(event: Event) -> None:
            if isinstance(event, Notice):
                self.noticed.emit(event, model)
            elif isinstance(event, Progress):
                loading.fraction = event.fraction or 0.0
                self.changed.emit()

        def on_error(error: UserError) -> None:
            if model == self.current and not (unasked and isinstance(error, MemoryShortError)):
                self.load_failed.emit(error)

        def on_end() -> None:
            if self._loads.get(model.path) is loading:
                del self._loads[model.path]
            self.check_loaded()

        report = self._threads.on_gui_thread(on_event)
        loading.cancel = self._threads.start(
            lambda _report, stop: _load_watched(self._services, model, report, stop),
            on_error=on_error,
            on_end=on_end,
        )
        self.changed.emit()


def _defaults_at_start(preferences: Preferences) -> list[str]:
    """The ids of the models that a new chat should get, if the window opens on one."""
    if preferences.get("last_chat", ""):
        return []
    preset = preferences.get("presets", dict[str, Values]()).get(
        preferences.get("default_preset", ""), {}
    )
    return [preset.get("model", ""), preferences.get("default_model", "")]


def _load_watched(services: Services, model: LocalModel, report: Report, cancel: Cancel) -> None:
    """Leaves a note if the load crashes, or takes the app or the whole computer with it."""

    def change_note(change: Callable[[str], str]) -> None:
        with suppress(UserError):
            if change(noted := services.preferences.get(_UNFINISHED_LOAD, "")) != noted:
                services.preferences.update(_UNFINISHED_LOAD, "", change)

    crashed = False
    change_note(lambda _noted: model.id)
    try:
        drain(services.scheduler.load(services.spec_for(model), cancel), report)
    except ComputeError:
        crashed = True
        raise
    finally:
        if not crashed:  # By now the note may be about another model's load.
            change_note(lambda noted: "" if noted == model.id else noted)
