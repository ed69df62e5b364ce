"""Decoding gives up the cores that other programs take, and takes them back."""

import os
import subprocess
import sys
from contextlib import ExitStack

import llama_cpp
import pytest

from inglenook.engines.hardware.contention import Contention, run_queue_waits
from tests.support.helpers import request, wait_until
from tests.support.stepping import ARCHITECTURES, SHAPES, Stepper, assert_alike, logprobs


class Computer:
    """With a clock of its own."""

    def __init__(self):
        self.now, self.waits = 100.0, {"1": 0.0, "2": 7.0}
        self.contention = Contention(lambda: dict(self.waits), lambda: self.now)
        self.contention.most_threads(8)

    def threads_after(self, seconds, waiting=0.0):
        self.now += seconds
        self.waits["1"] += waiting * seconds
        return self.contention.most_threads(8)


@pytest.mark.parametrize(("waiting", "threads"), [(0, 8), (0.4, 8), (0.5, 7), (3, 5), (20, 1)])
def test_as_many_threads_are_dropped_as_wait_for_a_core(waiting, threads):
    assert Computer().threads_after(0.5, waiting) == threads


def test_more_are_dropped_while_some_still_wait_and_all_are_tried_again_later():
    computer = Computer()
    assert [computer.threads_after(0.5, waiting) for waiting in (2, 1, 0, 0)] == [6, 5, 5, 5]
    assert computer.threads_after(1.5) == 8


def test_a_moment_of_waiting_or_a_thread_that_comes_or_goes_changes_nothing():
    computer = Computer()
    assert computer.threads_after(0.1, waiting=1) == computer.threads_after(0.3) == 8
    computer.waits = {"1": computer.waits["1"], "3": 9.0}
    assert computer.threads_after(0.5) == 8


@pytest.mark.skipif(not run_queue_waits(), reason="only Linux says how long a thread has waited")
def test_real_programs_on_our_core_are_noticed():
    allowed, contention = os.sched_getaffinity(0), Contention()
    with ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, allowed)
        os.sched_setaffinity(0, {min(allowed)})
        for _ in range(3):
            other = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(other.kill)
        wait_until(lambda: sum(range(10**7)) and contention.most_threads(2) == 1)


@pytest.mark.parametrize("shape", SHAPES)
def test_only_unseeded_decoding_takes_fewer_threads(tmp_path, monkeypatch, shape):
    stepper, used = Stepper(ARCHITECTURES[shape](tmp_path / "m.gguf"), threads=2), []
    monkeypatch.setattr(Contention, "most_threads", lambda _self, _wanted: 1)
    decode = llama_cpp.llama_decode

    def watched(context, batch):
        used.append(llama_cpp.llama_n_threads(context))
        return decode(context, batch)

    def ask(**settings):
        used.clear()
        asked = request("Some words " * 20, temperature=0, logprobs=3, max_tokens=8, **settings)
        return stepper.ask(asked)

    monkeypatch.setattr(llama_cpp, "llama_decode", watched)
    on_a_busy_computer = ask()
    assert (used[0], used[-1]) == (2, 1)
    seeded = ask(seed=1)
    assert set(used) == {2}
    assert len(logprobs(on_a_busy_computer)) == 8
    assert_alike(on_a_busy_computer, seeded)
