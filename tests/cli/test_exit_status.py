"""Exit 0 means that the whole job was done, whatever becomes of the terminal and the pipes."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support import exports
from tests.support.helpers import (
    INGLENOOK,
    PATIENCE_S,
    child_processes,
    inglenook,
    json_lines,
    wait_until,
)
from tests.support.systems import sends_signals
from tests.support.tiny_models import scripted_model


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    path = tmp_path_factory.mktemp("endless") / "m.gguf"
    return scripted_model(path, ("a", "b"), then={"b": "a"})


def unread(*arguments):
    """As under `2>&1 | head`, once `head` has gone."""
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        command = [*INGLENOOK, *map(str, arguments)]
        return subprocess.call(command, stdout=pipe, stderr=pipe, timeout=PATIENCE_S)


def last_answer():
    (chat,) = json.loads(inglenook("export", "--format", "json").stdout)
    return chat["messages"][-1]


def test_work_finishes_when_nobody_reads_about_it(hello_model, tmp_path):
    (lines := tmp_path / "in.jsonl").write_text('bad\n{"prompt": "Hi"}\n')
    assert unread("batch", hello_model, lines, "-o", tmp_path / "out") == 0
    assert json_lines((tmp_path / "out").read_text())[1]["output"] == "Hello there."
    (chats := tmp_path / "c.json").write_text(json.dumps([exports.chatgpt_chat()] * 2)[:-9])
    assert unread("import", chats) == 1
    assert unread("export", "--format", "json", "-o", tmp_path / "all.json") == 0
    assert len(json.loads((tmp_path / "all.json").read_text())) == 1


def test_an_answer_that_is_saved_is_finished_without_a_reader(hello_model):
    assert unread("run", hello_model, "Hi", "--chat", "new") == 0
    assert last_answer()["parts"] == [{"type": "text", "text": "Hello there."}]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_result_that_cannot_be_written_is_an_error():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run([*INGLENOOK, "chats", "--json"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert b"is full" in done.stderr


@pytest.mark.parametrize(
    ("name", "answering"), [("SIGTERM", True), ("SIGHUP", True), ("SIGTERM", False)]
)
@sends_signals
def test_a_signal_to_the_whole_group_is_a_stop(name, answering, ticking_model):
    command = [*INGLENOOK, "run", ticking_model, "Count", "--chat", "new"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, **pipes) as run:
        wait_until(lambda: child_processes(run.pid))
        shown = os.read(run.stdout.fileno(), 4) if answering else b""
        os.killpg(run.pid, signal.Signals[name])
        rest, errors = run.communicate(timeout=PATIENCE_S)
    assert run.returncode == 1
    assert b"Stopped" in errors
    assert last_answer()["ending"] == "cancelled"
    assert "".join(part["text"] for part in last_answer()["parts"]).strip() == (
        (shown + rest).decode().strip()
    )


def test_a_cut_answer_is_an_error_unless_it_was_asked_for_or_says_so(endless):
    run = ("run", endless, "Hi", "--context", 256)
    assert "context is full" in inglenook(*run, status=1).stderr
    assert "context is full" in inglenook(*run, "--max-tokens", 999, status=1).stderr
    assert json_lines(inglenook(*run, "--json").stdout)[-1]["reason"] == "length"
    assert "--max-tokens" in inglenook(*run, "--max-tokens", 4).stderr
    unfinished = inglenook(*run, "--max-tokens", 4, "--regex", "[ab]{9}", status=1)
    assert "form that was asked for" in unfinished.stderr


def test_work_in_parts_is_cut_if_any_part_was_and_stays_so(endless, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("A sentence about tea.\n\n" * 12)
    run = ("run", endless, "--context", 256)
    asked = (*run, "Go", "--attach", notes, "--long", "parts", "--max-tokens", 4)
    assert "some parts" in inglenook(*asked, status=1).stderr
    finish = json_lines(inglenook(*asked, "--json", "--chat", "new").stdout)[-1]
    assert finish["reason"] == "length"
    again = inglenook(*run, "--chat", finish["chat"], "--resume", "--json")
    assert "No part is left" in again.stdout
    assert json_lines(again.stdout)[-1]["reason"] == "length"
