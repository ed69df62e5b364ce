"""Keeps the memory plan up to date with the load settings that are being edited."""

from collections.abc import Callable
from functools import partial
from threading import Event as Cancel
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from inglenook.core.errors import UserError
from inglenook.core.settings.kinds import Group
from inglenook.core.settings.model import MODEL_SETTINGS
from inglenook.core.settings.resolved import ModelSettings
from inglenook.core.settings.table import resolve_model
from inglenook.engines.capabilities import supports
from inglenook.engines.hardware.conflicts import check_settings
from inglenook.engines.hardware.devices import Device, choose_devices, names_vulkan, processor
from inglenook.engines.hardware.footprint import Footprint
from inglenook.engines.hardware.planning import Plan, Planner
from inglenook.engines.hardware.probes import Hardware, measure_footprint
from inglenook.gui.state.app_state import AppState
from inglenook.gui.threads import Threads
from inglenook.library.local_model import LocalModel
from inglenook.processes.child import ask_child
from inglenook.runtime.free_devices import freed, hardware_for

T = TypeVar("T")

_SETTLE_MS = 300
# The footprint depends on these. The rest only move its parts about, which takes no process.
_SHAPING = [
    row.key
    for row in MODEL_SETTINGS
    if row.reloads and not row.in_panel and row.group not in (Group.GPU, Group.WORKERS)
]


class _CachedQuery(Generic[T]):
    """Slow work that runs again only when its input changes."""

    def __init__(self, threads: Threads, on_answer: Callable[[], None]) -> None:
        self._threads = threads
        self._on_answer = on_answer
        self._question: object = None
        self.cancel = Cancel()
        self.pending = False
        self.answer: T | None = None
        self.error: UserError | None = None

    def ask(self, question: object, work: Callable[[Cancel], T]) -> None:

        if question != self._question:
            self.cancel.set()
            self._question, self.pending = question, True
            self.cancel = self._threads.query(work, self._take, partial(self._take, None))

    def forget(self) -> None:
        self._question = None

    def _take(self, answer: T | None, error: UserError | None = None) -> None:
        self.answer, self.error, self.pending = answer, error, False
        self._on_answer()


class LoadEstimate(QObject):
    changed = Signal()

    def __init__(self, state: AppState, model: LocalModel, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._model = model
        self._values = resolve_model()
        self._following = False
        self._hardware = _CachedQuery[Hardware](state.threads, self._on_answer)
        self._footprint = _CachedQuery[Footprint](state.threads, self._on_answer)
        self._settled = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settled.timeout.connect(self._ask)
        self.chosen: list[Device] = []
        self.plan: Plan | None = None
        self.problem: UserError | None = None

    @property
    def hardware(self) -> Hardware | None:
        return self._hardware.answer

    @property
    def busy(self) -> bool:
        return self._hardware.pending or self._footprint.pending or self._settled.isActive()

    def follow(self, values: ModelSettings) -> None:
        self._settled.start(_SETTLE_MS if self._following else 0)
        if self._model.projector and not values["projector"]:
            values = {**values, "projector": (str(self._model.projector),)}
        self._values, self._following = values, True
        self._replan()

    def forget_devices(self) -> None:
        """The next `follow` looks for them again, even if no setting has changed."""
        self._hardware.forget()

    def stop(self) -> None:
        self._settled.stop()
        self._hardware.cancel.set()
        self._footprint.cancel.set()

    def _ask(self) -> None:
        values, loaded_models, on_gpu = (
            self._values,
            self._state.models.loaded_models,
            bool(self.chosen),
        )

        def measure(cancel: Cancel) -> Footprint:
            return ask_child(measure_footprint, self._model.path, values, on_gpu, cancel=cancel)

        if supports(self._model.engine, "gpu_layers"):
            workers, on_vulkan = values["rpc"], names_vulkan(values)
            probe = partial(hardware_for, workers, loaded_models, without_cuda=on_vulkan)
            self._hardware.ask((workers, on_vulkan), probe)
        elif not self._model.server:
            self._hardware.ask((), lambda _cancel: Hardware(freed([processor()], loaded_models)))
        if self.hardware:
            self._footprint.ask((on_gpu, [values.get(key) for key in _SHAPING]), measure)
        self.changed.emit()

    def _on_answer(self) -> None:
        self._replan()
        self._ask()

    def _replan(self) -> None:
        footprint, hardware = self._footprint.answer, self.hardware
        self.problem = self._hardware.error or self._footprint.error
        try:
            check_settings(self._values)
            if hardware:
                self.chosen = choose_devices(hardware.devices, self._values)
            if hardware and footprint:
                self.plan = Planner(footprint, hardware.devices, self._values).plan()
        except UserError as error:
            self.problem = error
        self.changed.emit()
