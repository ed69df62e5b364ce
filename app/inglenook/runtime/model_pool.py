"""The model pool: keeps as many models in memory as fit, and evicts the least recently used."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Event as Cancel

from inglenook.core.errors import CancelledError, ComputeError, UserError, WorkerError
from inglenook.core.events import Event, Progress
from inglenook.core.jobs import Priority
from inglenook.core.phrases import Phrase
from inglenook.engines.files.detection import check_files, missing_engine
from inglenook.engines.hardware.devices import wanted_workers
from inglenook.engines.hardware.planning import Plan
from inglenook.engines.model_spec import ModelKey, ModelSpec
from inglenook.engines.proxy import EngineProxy
from inglenook.runtime.gpu_fallback import GpuFallback, GpuLimits
from inglenook.runtime.job_queue import JobQueue, Need, Ticket
from inglenook.runtime.loaded_model import LoadedModel
from inglenook.runtime.loading import check_ram, file_stamps, start_model

_LOADING = Phrase("progress", "Loading the model")
_WAITING = Phrase("progress", "Waiting for another model to finish and free its memory")


class _InUseError(Exception):
    """A model that has to be evicted is in use."""


class ModelPool:
    """Any thread may call it. The queue's lock guards it too, and is never held for slow work."""

    def __init__(self, queue: JobQueue, gpu_limits: GpuLimits) -> None:
        self._queue, self._lock, self._gpu_limits = queue, queue.lock, gpu_limits
        self._models: dict[ModelKey, LoadedModel] = {}
        self._fallbacks: dict[ModelKey, GpuFallback] = {}  # For the load that follows a failure.
        self._timer: threading.Timer | None = None
        self._users_model: ModelKey | None = None
        # Models that the user wants loaded though RAM is short.
        self.overcommitted: set[Path] = set()
        self.watchers: list[Callable[[], object]] = []

    def all(self) -> list[LoadedModel]:
        living = [model for model in list(self._models.values()) if model.engine.alive]
        return sorted(living, key=lambda model: model.used_at)

    def holding(self, spec: ModelSpec) -> LoadedModel | None:
        """A model whose file was replaced doesn't count. One whose file is gone still works."""
        model = self._models.get(spec.key)
        if not (model and model.engine.alive and model.spec.essentials == spec.essentials):
            return None
        return model if file_stamps(spec).items() <= model.stamps.items() else None

    @contextmanager
    def ticket(
        self, spec: ModelSpec, priority: Priority, need: Need, cancel: Cancel
    ) -> Iterator[Ticket]:
        try:
            with self._queue.holding(
                Ticket(spec.key, not spec.server, priority, need, cancel)
            ) as ticket:
                try:
                    yield ticket
                finally:
                    if ticket.state == "running" and (model := self._models.get(spec.key)):
                        model.used_at = time.monotonic()
        finally:
            with self._lock:
                model = self._models.get(spec.key)
                if model and spec.key not in self._queue.keys_in_use():
                    model.fallback.settle()
            self._unload_expired()

    def acquire(self, ticket: Ticket, spec: ModelSpec) -> Generator[Event, None, LoadedModel]:
        """Waits for the ticket's turn, and loads the model if it must."""
        if ticket.priority is Priority.USER:
            self._users_model = spec.key
        while True:
            seen = self._models.get(spec.key)

            def is_replaced(seen: LoadedModel | None = seen) -> bool:
                return self._models.get(spec.key) is not seen

            if seen and self.holding(spec):
                ticket.slots = seen.engine.facts.slots
                ticket.evicts.clear()
                if self._queue.wait(ticket, "running", is_replaced) and self.holding(spec):
                    seen.spec = spec
                    return seen
            elif ticket.is_idle_work:
                raise CancelledError
            elif model := (yield from self._try_loading(ticket, spec, is_replaced)):
                return model

    def fall_back(self, model: LoadedModel, error: ComputeError) -> None:
        """However many jobs meet the same failure, it causes one fallback step and one reload."""
        with self._lock:
            if model.failure_notices is None:
                model.failure_notices = list(model.fallback.step_back(error))
                self._fallbacks[model.spec.key] = model.fallback
        model.engine.close()

    def unload(self, path: Path | None) -> None:
        """The models in one file, or all. It waits for the jobs that are at work on them."""
        with self._lock:
            keys = {*self._models, *self._fallbacks, *self._queue.keys_in_use()}
        for key in keys:
            if path in (None, key[0]):
                self._unload(key)

    def unload_idle(self, which: Callable[[LoadedModel], bool]) -> None:
        """Also removes the models whose process has died."""

        def leaves(model: LoadedModel) -> bool:
            is_idle = model.spec.key not in self._queue.keys_in_use()
            return is_idle and (which(model) or not model.engine.alive)

        self._remove(leaves)

    def _unload(self, key: ModelKey) -> None:
        # Not as a local model's ticket, which would wait for another model's load.
        ticket = Ticket(key, False, Priority.USER, "loaded", Cancel(), evicts={key})
        with self._queue.holding(ticket):
            self._queue.wait(ticket, "loading", lambda: False)
            self._fallbacks.pop(key, None)
            self._remove(lambda model: model.spec.key == key)

    def _try_loading(
        self, ticket: Ticket, spec: ModelSpec, gives_up: Callable[[], bool]
    ) -> Generator[Event, None, LoadedModel | None]:
        """None if another job has loaded it meanwhile, or something else has to come first."""
        self._queue.enter(ticket, "waiting")
        yield Progress(_WAITING if ticket.evicts - {spec.key} else _LOADING)
        if missing := missing_engine(spec.engine):
            raise UserError(missing)
        if not spec.server:
            check_files(spec.path)
        if not self._queue.wait(ticket, "loading", gives_up):
            return None
        try:
            model = yield from self._load(ticket, spec)
        except (_InUseError, CancelledError):
            if ticket.cancel.is_set():
                raise CancelledError from None
            return None
        with self._lock:
            self._models[spec.key], ticket.slots = model, model.engine.facts.slots
            ticket.stop.clear()
            self._queue.enter(ticket, "running")
        self._note_change()
        yield from list(model.fallback.note_success())
        return model

    def _load(self, ticket: Ticket, spec: ModelSpec) -> Generator[Event, None, LoadedModel]:
        workers = set(wanted_workers(spec.settings))
        sharing = [other for other in self._may_evict(ticket) if other.workers & workers]
        for other in filter(None, (self._models.get(spec.key), *sharing)):
            self._evict(other, ticket)
        fallback = self._fallbacks.get(spec.key)
        if not fallback or fallback.spec.essentials != spec.essentials:
            fallback = GpuFallback(spec, self._gpu_limits)
        make_room = partial(self._make_room, ticket, spec)
        try:
            while True:
                try:
                    model = yield from start_model(spec, fallback, make_room, ticket.stop)
                    break
                except (ComputeError, WorkerError) as error:
                    yield from fallback.step_back(error)
        except UserError:
            self._fallbacks.pop(spec.key, None)
            raise
        self._fallbacks.pop(spec.key, None)
        return model

    def _make_room(
        self, ticket: Ticket, spec: ModelSpec, engine: EngineProxy
    ) -> Generator[Event, None, Plan]:
        while True:
            plan = yield from engine.plan([other.plan for other in self.all()], ticket.stop)
            if spec.server:
                return plan
            others = self._may_evict(ticket)
            on_gpu = [other for other in others if other.plan.shares]
            if plan.crowded and on_gpu:
                leaving = on_gpu[0]
            else:
                # Before any eviction, so that a refusal leaves everything as it was.
                if not (spec.settings["overcommit"] or spec.path in self.overcommitted):
                    check_ram(plan, [other.plan for other in others])
                if not others or (plan.verdict == "fits" and not plan.shortened):
                    return plan
                leaving = others[0]
            self._evict(leaving, ticket)

    def _may_evict(self, ticket: Ticket) -> list[LoadedModel]:
        """Idle models first. An API model never evicts the one that the user used last."""
        spared = ticket.key, self._users_model if ticket.priority is Priority.API else None
        others = [m for m in self.all() if not m.spec.server and m.spec.key not in spared]
        return sorted(others, key=lambda other: self._queue.is_needed(other.spec.key, ticket))

    def _evict(self, model: LoadedModel, ticket: Ticket) -> None:
        def leaves(other: LoadedModel) -> bool:
            if other is model and self._queue.is_needed(model.spec.key, ticket):
                ticket.evicts.add(model.spec.key)
                raise _InUseError
            return other is model

        self._remove(leaves)

    def _remove(self, which: Callable[[LoadedModel], bool]) -> None:
        with self._lock:
            leaving = list(filter(which, self._models.values()))
            for model in leaving:
                del self._models[model.spec.key]
            if self._timer and not self._models:
                self._timer.cancel()
        for model in leaving:
            model.engine.save_and_close()
        if leaving:
            self._note_change()

    def _note_change(self) -> None:
        for watcher in self.watchers:
            watcher()

    def _unload_expired(self) -> None:
        now = time.monotonic()
        self.unload_idle(lambda model: (model.idle_until or now) < now)
        with self._lock:
            if self._timer:
                self._timer.cancel()
            in_use = self._queue.keys_in_use()
            idle = (model for key, model in self._models.items() if key not in in_use)
            if ends := [model.idle_until for model in idle if model.idle_until]:
                self._timer = threading.Timer(min(ends) - now, self._unload_expired)
                self._timer.daemon = True
                self._timer.start()
