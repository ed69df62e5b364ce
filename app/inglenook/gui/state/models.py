"""Which models there are, which one is chosen, and whether it is loaded."""

from pathlib import Path
from threading import Event as Cancel

from PySide6.QtCore import QObject, Signal

from inglenook.chat.services import Services
from inglenook.core.errors import UserError
from inglenook.core.events import Event, Notice, Progress
from inglenook.core.setting_types import Values
from inglenook.engines.child import drain
from inglenook.engines.interface import ModelFacts
from inglenook.gui.workers import Workers
from inglenook.library.installed import LocalModel


class Models(QObject):
    changed = Signal()
    listed = Signal()
    opened = Signal()
    noticed = Signal(object)
    load_failed = Signal(object)
    unloading = Signal()

    def __init__(self, services: Services, workers: Workers) -> None:
        super().__init__(workers)
        self._services = services
        self._workers = workers
        self._loading: Cancel | None = None
        self.all: list[LocalModel] = []
        self.current: LocalModel | None = None
        self.settings: Values = {}
        self.facts: ModelFacts | None = None
        self.loaded = False
        self.load_fraction = 0.0

    @property
    def loading(self) -> bool:
        return self._loading is not None

    def start(self, file: Path | None) -> None:
        """Choose the file if one is given, or else the model that was used last."""
        services = self._services

        def choose(found: tuple[list[LocalModel], str]) -> None:
            self.all, last = found
            model = next((m for m in self.all if m.id == last), self.all[0] if self.all else None)
            if model:
                self.use(model, load=not file)
            self.listed.emit()

        self._workers.call(
            lambda: (services.library.models(), services.preferences.get("last_model", "")), choose
        )
        if file:
            self.open_file(file)

    def refresh(self) -> None:
        self._workers.call(self._services.library.models, self._on_listed)

    def open_file(self, path: Path) -> None:
        def on_checked(model: LocalModel) -> None:
            self.use(model)
            self.opened.emit()

        self._workers.call(lambda: self._services.library.open_file(path), on_checked)
        self.refresh()

    def use(self, model: LocalModel, *, load: bool = True) -> None:
        services = self._services
        if model != self.current:
            self.current, self.facts, self.settings, self.loaded = model, None, {}, False

        def remember() -> None:
            if services.preferences.get("last_model", "") != model.id:
                services.preferences.set("last_model", model.id)

        def on_settings(settings: Values) -> None:
            if model == self.current:
                self.settings = settings
                self.changed.emit()

        self._workers.call(lambda: services.library.load_settings(model), on_settings)
        self._workers.call(remember)
        if load:
            self._load(model)
        self.changed.emit()

    def change_settings(self, settings: Values) -> None:
        if model := self.current:
            self.settings = settings
            self._workers.call(
                lambda: self._services.library.set_load_settings(model, settings),
                lambda _: self.use(model) if model == self.current else None,
            )

    def ensure_loading(self) -> None:
        self.check_loaded()
        if self.current and not self.loaded and not self.loading:
            self._load(self.current)

    def check_loaded(self) -> None:
        """The engine may have died, or an answer may have loaded another model."""
        load = self._services.scheduler.loaded
        self.loaded = bool(load and self.current and load.path == self.current.path)
        self.changed.emit()

    def stop_loading(self) -> None:
        if self._loading:
            self._loading.set()

    def unload(self) -> None:
        self.unloading.emit()
        self.stop_loading()
        self._workers.start(lambda *_: self._services.scheduler.unload(), on_end=self.check_loaded)

    def _load(self, model: LocalModel) -> None:
        services = self._services
        self.stop_loading()

        def on_event(event: Event) -> None:
            if isinstance(event, Notice):
                self.noticed.emit(event.phrase)
            elif isinstance(event, Progress) and self._loading is cancel:
                self.load_fraction = event.fraction or 0.0
                self.changed.emit()

        def on_loaded(facts: ModelFacts) -> None:
            if model == self.current:
                self.facts = facts
                self.changed.emit()

        def on_error(error: UserError) -> None:
            if model == self.current:
                self.load_failed.emit(error)

        def on_end() -> None:
            if self._loading is cancel:
                self._loading = None
            self.check_loaded()

        cancel = self._loading = self._workers.start(
            lambda report, stop: drain(
                services.scheduler.load(services.load_for(model), stop), report
            ),
            on_event,
            on_loaded,
            on_error,
            on_end,
        )
        self.load_fraction = 0.0
        self.changed.emit()

    def _on_listed(self, models: list[LocalModel]) -> None:
        self.all = models
        self.listed.emit()
