"""Owns the loaded model, and lets one job at a time use it, in the order of asking."""

import threading
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event as Cancel

from inglenook.core.errors import CancelledError, UserError
from inglenook.core.events import Event, Finish, Progress
from inglenook.core.messages import Request
from inglenook.core.phrases import Phrase
from inglenook.core.setting_types import Values
from inglenook.engines.hosted import HostedEngine
from inglenook.engines.interface import ModelFacts, Prompt
from inglenook.library.gguf_header import check_model

_CANCEL_POLL_S = 0.02


@dataclass(frozen=True)
class Load:
    """A model file with a value for every load setting."""

    path: Path
    settings: Values


class Scheduler:
    """Every job is a generator that runs on the thread that pulls it."""

    def __init__(self) -> None:
        self._queue: deque[object] = deque()
        self._queue_moved = threading.Condition()
        self._engine: HostedEngine | None = None
        self._load: Load | None = None

    @property
    def loaded(self) -> Load | None:
        engine = self._engine
        return self._load if engine and engine.alive else None

    def load(self, load: Load, cancel: Cancel) -> Generator[Event, None, ModelFacts]:
        with self._turn(cancel):
            engine = yield from self._engine_for(load, cancel)
            return engine.facts

    def generate(
        self, load: Load, request: Request, cancel: Cancel
    ) -> Generator[Event, None, None]:
        """Loads the model if need be. Always ends in a Finish."""
        try:
            with self._turn(cancel):
                engine = yield from self._engine_for(load, cancel)
                yield from engine.generate(request, cancel)
        except CancelledError:
            yield Finish("cancelled")
        except UserError as error:
            yield Finish("error", error=error)

    def prompt(
        self, load: Load, request: Request, cancel: Cancel
    ) -> Generator[Event, None, Prompt]:
        with self._turn(cancel):
            engine = yield from self._engine_for(load, cancel)
            return engine.prompt(request)

    def unload(self) -> None:
        """Waits for the jobs before it, so cancel those first."""
        with self._turn(Cancel()):
            self._close_engine()

    def _engine_for(self, load: Load, cancel: Cancel) -> Generator[Event, None, HostedEngine]:
        if self._engine and self.loaded == load:
            return self._engine
        yield Progress(Phrase("progress", "Loading the model"))
        check_model(load.path)
        self._close_engine()
        engine = HostedEngine()
        try:
            yield from engine.load(load.path, load.settings, cancel)
        except BaseException:
            engine.close()
            raise
        self._load, self._engine = load, engine
        return engine

    def _close_engine(self) -> None:
        engine, self._engine = self._engine, None
        if engine:
            engine.close()

    @contextmanager
    def _turn(self, cancel: Cancel) -> Iterator[None]:
        ticket = object()
        try:
            with self._queue_moved:
                self._queue.append(ticket)
                while self._queue[0] is not ticket and not cancel.is_set():
                    self._queue_moved.wait(_CANCEL_POLL_S)
            if cancel.is_set():
                raise CancelledError
            yield
        finally:
            with self._queue_moved:
                self._queue.remove(ticket)
                self._queue_moved.notify_all()
