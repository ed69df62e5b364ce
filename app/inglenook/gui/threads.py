"""Keeps slow work off the GUI thread. Every callback here is called on the GUI thread."""

import queue
import sys
import threading
from collections.abc import Callable
from functools import partial
from threading import Event as Cancel
from typing import Any, ParamSpec, TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, Signal, Slot

from inglenook.core.errors import CancelledError, UserError, as_user_error
from inglenook.core.events import Event, Notice, Report

P = ParamSpec("P")
T = TypeVar("T")
# Many of Qt's calls release the interpreter's lock, which a busy thread would keep for 5 ms.
_SWITCH_INTERVAL_S = 0.0005


def _ignore(*_: object) -> None:
    pass


class Threads(QObject):
    """Reports errors through `failed` unless the caller asks for them."""

    failed = Signal(object)
    noticed = Signal(object)  # A Notice, from any work.
    saved = Signal(object)  # A phrase that names a file which was written.
    _deliver = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        self._deliver.connect(self._on_deliver, Qt.ConnectionType.QueuedConnection)
        self._running: dict[Cancel, threading.Thread] = {}
        self._undelivered = 0
        self._calls_made = 0
        self._closed = False
        self._in_order: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._orderly_thread = threading.Thread(target=self._work_in_order, daemon=True)
        self._orderly_thread.start()

    @property
    def idle(self) -> bool:
        return not self._undelivered

    def call(
        self,
        function: Callable[[], T],
        on_result: Callable[[T], object] = _ignore,
        on_error: Callable[[UserError], object] | None = None,
    ) -> None:
        """For short work on stored data. Calls run one at a time, in the order they were made."""
        self._calls_made += 1
        self._in_order.put(self._job(function, on_result, on_error, _ignore))

    def after_calls(self, then: Callable[[], object]) -> None:
        """Call `then` once every call made so far has delivered its result."""
        self.call(_ignore, lambda _: then())

    def start(
        self,
        function: Callable[[Report, Cancel], T],
        on_event: Callable[[Event], object] = _ignore,
        on_result: Callable[[T], object] = _ignore,
        on_error: Callable[[UserError], object] | None = None,
        on_end: Callable[[], object] = _ignore,
    ) -> Cancel:
        """For long work, on a thread of its own. `on_end` comes first, however it ends.

        Stop is an event, since a queued signal would never reach a busy thread.
        """
        cancel = Cancel()
        if self._closed:  # A closing window can still be activated, and request work.
            return cancel

        def report(event: Event) -> None:
            if isinstance(event, Notice):
                self._deliver.emit(self.noticed.emit, (event,))
            self._deliver.emit(on_event, (event,))

        def end() -> None:
            del self._running[cancel]
            on_end()

        job = self._job(lambda: function(report, cancel), on_result, on_error, end)
        self._running[cancel] = thread = threading.Thread(target=job, daemon=True)
        thread.start()
        return cancel

    def query(
        self,
        function: Callable[[Cancel], T],
        on_result: Callable[[T], object],
        on_error: Callable[[UserError], object],
    ) -> Cancel:
        """Like `start`, but no callback runs after a cancel, even if the work had already ended."""
        cancel: Cancel = self.start(
            lambda _report, stop: function(stop),
            on_result=lambda result: cancel.is_set() or on_result(result),
            on_error=lambda error: cancel.is_set() or on_error(error),
        )
        return cancel

    def on_gui_thread(self, callback: Callable[P, object]) -> Callable[P, None]:
        """A function that any thread may call."""
        return lambda *arguments, **named: self._deliver.emit(partial(callback, **named), arguments)

    def finish_calls(self) -> None:
        """For closing: block until every call is delivered, and those that its callback makes."""
        finished = None
        while finished != self._calls_made:
            finished = self._calls_made
            self._in_order.put((reached := threading.Event()).set)
            reached.wait()
            QCoreApplication.sendPostedEvents(self, QEvent.Type.MetaCall)

    def finish(self, cancel: Cancel) -> None:
        """For closing: stop this long work, and block until its outcome is delivered."""
        cancel.set()
        if thread := self._running.get(cancel):
            thread.join()
        self.finish_calls()

    def close(self) -> None:
        """Stop the long work and finish the short, so that everything is saved."""
        self._closed = True
        for cancel in self._running:
            cancel.set()
        self._in_order.put(None)
        for thread in (*self._running.values(), self._orderly_thread):
            thread.join()

    def _job(
        self,
        function: Callable[[], T],
        on_result: Callable[[T], object],
        on_error: Callable[[UserError], object] | None,
        on_end: Callable[[], object],
    ) -> Callable[[], None]:
        self._undelivered += 1

        def conclude(callback: Callable[[Any], object], value: object) -> None:
            self._undelivered -= 1
            on_end()
            callback(value)

        def job() -> None:
            outcome: tuple[Callable[[Any], object], object]
            try:
                outcome = on_result, function()
            except CancelledError:
                outcome = _ignore, None
            except Exception as error:
                outcome = on_error or self.failed.emit, as_user_error(error)
            self._deliver.emit(conclude, outcome)

        return job

    def _work_in_order(self) -> None:
        while job := self._in_order.get():
            job()

    @Slot(object, object)
    def _on_deliver(self, callback: Callable[..., object], arguments: tuple[object, ...]) -> None:
        if not self._closed:
            callback(*arguments)
