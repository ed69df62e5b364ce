"""Ctrl+C may come at any line of a write."""

import gc
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from inglenook.core.files.atomic import replacing
from inglenook.core.interrupts import interrupt, interrupts


@pytest.fixture
def no_collector():
    """It would run the finalisers of other tests' objects, which swallow an interrupt."""
    was_enabled = gc.isenabled()
    gc.disable()
    yield
    if was_enabled:
        gc.enable()


def write(path, data):
    with replacing(path) as file:
        file.write(data)


def write_interrupted(path, line):
    """Whether the write got as far as its `line`th line, in any module, and whether it stopped."""
    lines = count()

    def trace(_frame, event, _argument):
        if event == "line" and next(lines) == line:
            interrupt()
        return trace

    stopped = False
    sys.settrace(trace)
    try:
        write(path, b"new")
    except KeyboardInterrupt:
        stopped = True
    finally:
        sys.settrace(None)
    return next(lines) > line, stopped


@pytest.mark.slow
@pytest.mark.usefixtures("no_collector")
def test_an_interrupt_at_any_line_stops_a_write_and_leaves_one_whole_file(tmp_path):
    (folder := tmp_path / "out").mkdir()
    path, outcomes = folder / "file", set()
    for line in count():
        write(path, b"old")
        with ThreadPoolExecutor(1) as new_thread:  # As in a new process, nothing is held back yet.
            reached, stopped = new_thread.submit(write_interrupted, path, line).result()
        assert stopped == reached, line
        assert list(folder.iterdir()) == [path], line
        if not reached:
            break
        outcomes.add(path.read_bytes())
    assert outcomes == {b"old", b"new"}


def test_another_threads_block_holds_no_interrupt_back():
    with interrupts(allowed=False), ThreadPoolExecutor(1) as other:
        assert isinstance(other.submit(interrupt).exception(), KeyboardInterrupt)
