"""An answer reaches the disk within a second, even while another process holds the lock."""

import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from queue import SimpleQueue

import pytest
from filelock import FileLock

from inglenook.chat.recorder import Recorder
from inglenook.chat.turns import ask
from inglenook.core.events import PartsDone, TextDelta
from inglenook.core.messages import Text
from inglenook.storage import messages
from inglenook.storage.history import History
from tests.support.helpers import INGLENOOK, PATIENCE_S, inglenook, shown_texts


class Clock:
    """Its time passes only in `advance`, which returns once the recorder waits again."""

    def __init__(self):
        self._now = 0.0
        self._alarms, self._rung = SimpleQueue(), SimpleQueue()
        self._alarm = None

    def wait(self, _done, seconds):
        self._alarms.put(self._now + seconds)
        return self._rung.get()

    def advance(self, seconds):
        end = self._now + seconds
        while (alarm := self._alarm or self._alarms.get(timeout=PATIENCE_S)) <= end:
            self._now, self._alarm = alarm, None
            self._rung.put(False)
        self._now, self._alarm = end, alarm

    def stop(self):
        self._rung.put(True)


@contextmanager
def no_lock(_home):
    yield


@contextmanager
def like_an_import(home):
    with FileLock(home / "chats.lock"), like_another_program(home):
        yield


@contextmanager
def like_another_program(home):
    with closing(sqlite3.connect(home / "chats.sqlite", PATIENCE_S)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.parametrize("lock", [no_lock, like_an_import, like_another_program])
def test_no_word_is_unsaved_for_a_second(services, history, home, hello_model, lock):
    turn, clock = ask(history, None, "Hi", {}), Clock()
    model = services.library.find(str(hello_model))
    recorder = Recorder(history, turn.answer, model, answer_now=False, wait=clock.wait)
    with lock(home), closing(History(home / "chats.sqlite")) as reader:
        for tenths in range(1, 31):
            recorder.take(TextDelta("x"))
            clock.advance(0.1)
            assert tenths - len(shown_texts(reader, turn.chat.id)[-1]) < 9
    clock.stop()
    assert recorder.stop().text == "x" * 30


def test_a_finished_part_is_saved_though_no_text_follows_it(services, history, hello_model):
    turn, clock = ask(history, None, "Hi", {}), Clock()
    model = services.library.find(str(hello_model))
    recorder = Recorder(history, turn.answer, model, answer_now=False, wait=clock.wait)
    for event in (TextDelta("你好。"), done := PartsDone(15, 3, 45, 0, ((15, 3),))):
        recorder.take(event)
        clock.advance(0.9)
    saved = history.messages.tree(turn.chat.id)[-1]
    clock.stop()
    recorder.stop()
    assert (saved.text, saved.details.parts_done) == ("你好。", done)


def test_the_progress_that_is_saved_belongs_to_the_text_saved_with_it(
    services, history, hello_model
):
    answer, model = ask(history, None, "Hi", {}).answer, services.library.find(str(hello_model))
    recorder = Recorder(history, answer, model, answer_now=False)
    recorder.take(PartsDone())

    def write_parts():
        for count in range(1, 2000):
            recorder.take(TextDelta("x"))
            recorder.take(PartsDone(count, count))

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)  # So that events arrive in the middle of a snapshot.
    try:
        with ThreadPoolExecutor() as pool:
            writing = pool.submit(write_parts)
            while not writing.done():
                saved = recorder.snapshot()
                assert len(saved.text) - saved.details.parts_done.written in (0, 1)
    finally:
        sys.setswitchinterval(usual)
        saved = recorder.stop()
    assert saved.text == "x" * 1999


@pytest.mark.slow
def test_a_command_keeps_its_whole_answer_while_an_import_holds_the_lock(
    history, home, ticking_model
):
    def exported():
        (chat,) = json.loads(inglenook("export", "--format", "json").stdout)
        return chat["messages"][-1]

    command = [*INGLENOOK, "run", ticking_model, "Hi", "--chat", "new", "--max-tokens", "600"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.read(1)
        with like_an_import(home):
            assert b"Saved as chat" in run.communicate()[1]
            assert run.returncode == 0
            meanwhile = exported()
    assert meanwhile["parts"][-1]["text"].count("tick") == 200
    assert meanwhile["ending"] == "length"
    (found,) = json.loads(inglenook("chats", "--search", "tock", "--json").stdout)
    assert exported() == meanwhile
    assert len(history.traces.get(history.chats.get(found["id"]).leaf_id).logprobs) == 600
    assert list(home.glob("unsaved/*")) == []


def test_what_a_killed_writer_put_beside_a_locked_database_is_taken_in(history, home, monkeypatch):
    turn = ask(history, None, "Hi", {})
    with like_another_program(home):
        history.messages.save_answer(replace(turn.answer, parts=(Text("Half"),)), wait_s=0)
    monkeypatch.setattr(messages, "is_running", lambda _writer: False)
    history.messages.recover()
    (hit,) = history.chats.search("Half")
    assert history.messages.branch(hit.message_id)[-1].ending == "interrupted"


def test_it_goes_with_its_chat(history, home):
    turn = ask(history, None, "Hi", {})
    with like_another_program(home):
        history.messages.save_answer(replace(turn.answer, parts=(Text("Half"),)), wait_s=0)
    history.chats.purge([turn.chat.id])
    assert list(home.glob("unsaved/*")) == []
