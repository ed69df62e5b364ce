"""Child processes, so that a native crash never takes the window with it.

Calls have ids, and any number may be under way. `SubmitCall` and `CancelCall` go down the pipe.
Each call's events come back, and then its `Done`.
"""

import itertools
import math
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from multiprocessing.connection import wait
from threading import Event as Cancel
from typing import Any, TypeVar, cast

from inglenook.core.errors import CancelledError, ComputeError, UserError
from inglenook.core.events import Event
from inglenook.core.files.folders import log_folder
from inglenook.core.phrases import Phrase
from inglenook.processes.calls import (
    Call,
    CancelCall,
    Command,
    Done,
    Host,
    Reply,
    ShareCores,
    SubmitCall,
)
from inglenook.processes.job_objects import end_with_us
from inglenook.processes.pipe_ends import for_child

E = TypeVar("E")
T = TypeVar("T")

# Ctrl+C, a polite kill, and a terminal or console that closes.
STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]
# A call whose caller falls this many events behind is cancelled, so that the others can go on.
MAX_UNREAD = 8192
# A process that owes the end of a cancelled call, and is silent for this long, is stuck.
STUCK_S = 60
_STOP_ARRIVES_S = 1
# Bounds Stop's delay. Each wake-up takes a core from the engine, so it is no shorter.
_POLL_S = 0.05
_WINDOWS_NO_MEMORY, _WINDOWS_ILLEGAL_INSTRUCTION = 0xC0000017, 0xC000001D
_WINDOWS_PAGE_UNREADABLE = 0xC0000006


class SilenceError(ComputeError):
    """A call has passed its time limit."""


class Child:
    """One process, which any number of threads may call.

    Whichever caller is waiting reads the pipe for all. A thread just for reading would cost a lone
    answer one more wake-up for each token.
    """

    def __init__(self, host: type[Host] = Host) -> None:
        spawn = multiprocessing.get_context("spawn")
        if wrapper := os.environ.get("INGLENOOK_CHILD_PROGRAM"):  # A debugger or an emulator.
            spawn.set_executable(wrapper)
        self._pipe, far_end = spawn.Pipe()
        self._process = spawn.Process(target=host.main, args=(for_child(far_end),), daemon=True)
        self._process.start()
        end_with_us(self._process.pid or 0)
        far_end.close()
        # Whether it may be slow to heed a cancel, and so gets `STUCK_S` even with no other call.
        self.outlasts_cancels = False
        self._ids = itertools.count(1)
        self._sending = threading.RLock()
        self._arrived = threading.Condition()  # Guards the rest.
        self._inboxes: dict[int, deque[Any]] = {}
        self._abandoned: set[int] = set()  # Calls whose callers have left before their Done.
        self._reading = False
        self._silent_since = 0.0
        self._end: CancelledError | UserError | None = None  # Why the process is gone.
        # Its exit code can't tell, since Windows reports our own kill as SIGTERM.
        self._was_stopped_by_another = False

    @property
    def alive(self) -> bool:
        return not self._end and not wait([self._process.sentinel], 0)

    def call(
        self,
        function: Callable[..., T],
        *arguments: object,
        cancel: Cancel,
        grace_s: float = 0,
        limit_s: float = math.inf,
        core_share: Callable[[], float] = lambda: 1,
    ) -> Generator[Event, None, T]:
        """Closing the generator cancels the call.

        The process is killed if it says nothing for `limit_s`, or if it leaves a cancel unanswered
        for `grace_s` and has no other call. If it has, it gets `STUCK_S` more. Once it is closed,
        its calls raise CancelledError.
        """
        call_id, inbox, done = next(self._ids), deque[Any](), None
        submit = SubmitCall.of(call_id, function, arguments)
        with self._arrived:
            self._inboxes[call_id] = inbox
        try:
            self._send(submit)
            deadline, share, waiting_since = math.inf, 1.0, time.monotonic()
            while not done:
                if cancel.is_set() and deadline == math.inf:
                    self._send(CancelCall(call_id))
                    deadline = time.monotonic() + grace_s
                if deadline == math.inf and share != (wanted := core_share()):
                    self._send(ShareCores(call_id, share := wanted))
                    waiting_since = time.monotonic()
                end, now = self._end, time.monotonic()
                if now >= deadline and not _has_ended(inbox):
                    if len(self._inboxes) == 1 and not self.outlasts_cancels:
                        self.close()
                    raise CancelledError
                if inbox and isinstance(inbox[0], Done):
                    done = inbox.popleft()
                elif inbox:
                    yield inbox.popleft()
                    waiting_since = time.monotonic()
                    deadline += waiting_since - now  # A slow caller is not the process's fault.
                elif end:
                    raise _stopped(cancel) if self._was_stopped_by_another else end
                else:
                    self._receive(inbox)
                    if share:
                        self._check_silence(waiting_since, limit_s)
        finally:
            with self._arrived:
                del self._inboxes[call_id]
                if not done and not _has_ended(inbox):
                    if not self._abandoned:
                        self._silent_since = time.monotonic()
                    self._abandoned.add(call_id)
            if not done:
                self._send(CancelCall(call_id))
        if done.error:
            raise done.error
        return cast(T, done.result)

    def close(self) -> None:
        self._kill(CancelledError())

    def _check_silence(self, waiting_since: float, limit_s: float) -> None:
        if self._abandoned and limit_s == math.inf:
            limit_s = STUCK_S
        if time.monotonic() > max(waiting_since, self._silent_since) + limit_s:
            phrase = Phrase("errors", "The engine gave no answer in {count} s. Try again.")
            self._kill(SilenceError(phrase, count=limit_s))

    def _kill(self, reason: CancelledError | UserError) -> None:
        with self._arrived:
            self._process.kill()
            self._end = self._end or reason
            self._arrived.wait_for(lambda: not self._reading)
            with suppress(InterruptedError):
                wait([self._process.sentinel])  # On Windows, join can return with files open.
            self._process.join()
        with self._sending:
            self._pipe.close()

    def _send(self, command: Command) -> None:
        with self._sending, suppress(OSError):  # The next read finds out why.
            self._pipe.send(command)

    def _receive(self, inbox: deque[Any]) -> None:
        """Reads one message, or waits while another caller does."""
        with self._arrived:
            if inbox or self._end:
                return
            if self._reading:
                self._arrived.wait(_POLL_S)
                return
            self._reading = True
        replies: list[Reply] | None = []
        try:
            if self._pipe.poll(_POLL_S):
                replies = self._pipe.recv()
        except InterruptedError:  # On Windows, Ctrl+C ends the main thread's wait.
            pass
        except (EOFError, OSError):
            replies = None
        finally:
            with self._arrived:
                if replies is None and not self._end:
                    self._process.join(5)
                    self._was_stopped_by_another = -(self._process.exitcode or 0) in STOP_SIGNALS
                    self._end = _death(self._process.exitcode)
                overflowing = self._deliver(replies) if replies else ()
                self._reading = False
                self._arrived.notify_all()
        for call_id in overflowing:
            self._send(CancelCall(call_id))

    def _deliver(self, replies: list[Reply]) -> list[int]:
        """Returns the calls whose inboxes have just become full."""
        self._silent_since, overflowing = time.monotonic(), []
        for call_id, message in replies:
            if (inbox := self._inboxes.get(call_id)) is not None:
                inbox.append(message)
                if len(inbox) == MAX_UNREAD:
                    overflowing.append(call_id)
            elif isinstance(message, Done):
                self._abandoned.discard(call_id)
        return overflowing


def run_in_child(
    function: Callable[..., T], *arguments: object, cancel: Cancel, grace_s: float = 0
) -> Generator[Event, None, T]:
    with closing(Child()) as child:
        return (yield from child.call(function, *arguments, cancel=cancel, grace_s=grace_s))


def ask_child(
    function: Callable[..., T], *arguments: object, cancel: Cancel, limit_s: float = math.inf
) -> T:
    """One call in a process of its own, for its result alone."""
    with closing(Child()) as child:
        return drain(child.call(function, *arguments, cancel=cancel, limit_s=limit_s))


def plainly(_call: Call, function: Callable[..., T], *arguments: object) -> T:
    """Adapts a plain function, which takes no `Call`, to run in a child."""
    return function(*arguments)


def drain(events: Generator[E, None, T], report: Callable[[E], object] = lambda _: None) -> T:
    """Pass on every event, and return the generator's result."""
    with closing(events):
        while True:
            try:
                event = next(events)
            except StopIteration as end:
                return cast(T, end.value)
            report(event)


def _has_ended(inbox: deque[Any]) -> bool:
    return bool(inbox) and isinstance(inbox[-1], Done)


def _stopped(cancel: Cancel) -> CancelledError | UserError:
    """`timeout` and a logout signal the whole process group, in which the child may go first."""
    deadline = time.monotonic() + _STOP_ARRIVES_S
    while not cancel.is_set() and time.monotonic() < deadline:
        time.sleep(_POLL_S)
    if cancel.is_set():
        return CancelledError()
    return UserError(Phrase("errors", "Another program stopped the engine. Try again."))


def _death(exit_code: int | None) -> UserError:
    code = exit_code or 0
    name = next((known.name for known in signal.Signals if known == -code), f"exit code {code}")
    if name == "SIGKILL" or code == _WINDOWS_NO_MEMORY:
        phrase = Phrase(
            "errors",
            "The engine was killed ({name}), which usually means that memory ran out. Try again; "
            "if it comes back, close other apps, or use a shorter context or a smaller model.",
        )
    elif name == "SIGILL" or code == _WINDOWS_ILLEGAL_INSTRUCTION:
        phrase = Phrase(
            "errors",
            "The engine crashed ({name}) because it was built for another processor. "
            "Install Inglenook again on this computer.",
        )
    elif name == "SIGBUS" or code == _WINDOWS_PAGE_UNREADABLE:
        phrase = Phrase(
            "errors",
            "The engine stopped ({name}) because the model's file could no longer be read. "
            "Plug in its drive, and try again.",
        )
    else:
        phrase = Phrase(
            "errors",
            "The engine crashed ({name}). Try again; if it comes back, try another model. "
            "The details are in {log}.",
        )
    return ComputeError(phrase, name=name, log=log_folder() / "engine.log")
