"""When an engine's process is given up on, and what its callers are told."""

import time
from contextlib import closing
from multiprocessing.process import BaseProcess
from threading import Event as Cancel

import psutil
import pytest

from inglenook.core.errors import CancelledError, ComputeError
from inglenook.core.events import Progress
from inglenook.core.phrases import Phrase
from inglenook.processes import child as child_module
from inglenook.processes.child import Child, SilenceError, drain, plainly
from tests.support.helpers import PATIENCE_S, wait_until
from tests.support.systems import KILLED

_WORKING = Progress(Phrase("progress", "Loading the model"))


def stuck(call):
    call.report(_WORKING)
    time.sleep(PATIENCE_S)


def obedient(call):
    call.report(_WORKING)
    call.cancel.wait()
    call.report(_WORKING)
    time.sleep(0.05)
    return "stopped"


def slow(_call, seconds):
    time.sleep(seconds)
    return "done"


@pytest.fixture
def child():
    with closing(Child()) as child:
        yield child


@pytest.fixture
def killing_as_on_windows(monkeypatch):
    """There, a process that we kill is said to have ended by SIGTERM."""
    monkeypatch.setattr(BaseProcess, "kill", BaseProcess.terminate)


def test_a_child_that_dies_as_it_starts_keeps_nobody_waiting(child):
    psutil.Process(child._process.pid).kill()
    more_than_the_pipe_holds = bytes(2**21)
    with pytest.raises(ComputeError, match=KILLED):
        drain(child.call(plainly, len, more_than_the_pipe_holds, cancel=Cancel()))


@pytest.mark.usefixtures("killing_as_on_windows")
def test_a_time_limit_is_not_blamed_on_another_program(child):
    with pytest.raises(SilenceError):
        drain(child.call(stuck, cancel=Cancel(), limit_s=0.1))


@pytest.mark.usefixtures("killing_as_on_windows")
def test_closing_a_child_cancels_its_calls(child):
    next(call := child.call(stuck, cancel=Cancel()))
    child.close()
    with pytest.raises(CancelledError):
        drain(call)


def test_a_stuck_child_is_given_up_on_though_it_has_other_calls(child, monkeypatch):
    monkeypatch.setattr(child_module, "STUCK_S", 0.1)
    with closing(child.call(stuck, cancel=Cancel())) as abandoned:
        next(abandoned)
    with pytest.raises(SilenceError):
        drain(child.call(slow, 0, cancel=Cancel()))
    assert not child.alive


def test_a_child_that_has_answered_a_cancel_may_be_silent_again(child, monkeypatch):
    monkeypatch.setattr(child_module, "STUCK_S", 0.5)
    with closing(child.call(obedient, cancel=Cancel())) as abandoned:
        next(abandoned)
    assert drain(child.call(slow, 0.8, cancel=Cancel())) == "done"


def test_a_caller_that_is_slow_after_its_cancel_leaves_the_child_alive(child):
    cancel, grace_s = Cancel(), 0.5
    next(call := child.call(obedient, cancel=cancel, grace_s=grace_s))
    cancel.set()
    next(call)
    back_at = time.monotonic() + grace_s
    wait_until(lambda: time.monotonic() > back_at)
    assert drain(call) == "stopped"
    assert child.alive
