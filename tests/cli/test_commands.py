"""The command line's contract, from outside."""

import json
import os
import subprocess
import sys

import pytest

from inglenook.core.settings.table import SETTINGS
from tests.support import exports
from tests.support.helpers import (
    INGLENOOK,
    PATIENCE_S,
    child_processes,
    inglenook,
    json_lines,
    wait_until,
)
from tests.support.systems import OWN_CONSOLE, send
from tests.support.tiny_models import scripted_model


def chats(*arguments):
    return json.loads(inglenook("chats", "--json", *arguments).stdout)


def test_run_prints_the_answer_and_saves_nothing(hello_model):
    done = inglenook("run", hello_model, "--temperature", 0, "Hi")
    assert done.stdout == "Hello there.\n"
    assert chats() == []


def test_json_events(tmp_path):
    model = scripted_model(tmp_path / "m.gguf", ("<think>", "嗯", "</think>", "你好", "a", "b"))
    *events, finish = json_lines(
        inglenook("run", model, "Hi", "--json", "--stop", "z", "--stop", "ab").stdout
    )
    assert events == [{"type": "reasoning", "text": "嗯"}, {"type": "text", "text": "你好"}]
    assert min(finish.pop("ttft_s"), finish.pop("tokens_per_s")) > 0
    assert finish == {
        "type": "finish",
        "reason": "stop",
        "prompt_tokens": 21,
        "cached_tokens": 0,
        "output_tokens": 6,
        "gpu_layers": 0,
        "guessed_tokens": 0,
    }
    assert inglenook("run", model, "Hi").stdout == "你好ab\n"


def test_a_chat_is_saved_continued_searched_and_exported(hello_model, tmp_path):
    first = inglenook(
        "run", hello_model, "绿茶 or café?", "--chat", "new", "--system", "Be kind.", "--json"
    )
    chat_id = json_lines(first.stdout)[-1]["chat"]
    inglenook("run", hello_model, "Why?", "--chat", chat_id)
    shown = json.loads(
        inglenook("run", hello_model, "So?", "--chat", chat_id, "--show-prompt").stdout
    )
    assert all(words in shown["text"] for words in ("Be kind.", "Why?", "Hello there.", "So?"))
    assert chats() == [{"id": chat_id, "title": "绿茶 or café?", "messages": 4}]
    assert len(chats("--search", "CAFE 茶")) == 1
    assert chats("--search", "coffee") == []
    inglenook("export", chat_id, "--format", "md", "-o", tmp_path / "out.md")
    text = (tmp_path / "out.md").read_text(encoding="utf-8")
    assert text == inglenook("export", "--format", "md").stdout
    assert text.count("Hello there.") == 2


def test_stdin_as_people_save_it(hello_model):
    def prompt(*arguments, **options):
        return json.loads(
            inglenook("run", hello_model, "--show-prompt", *arguments, **options).stdout
        )

    assert prompt(stdin="\ufeff你好\r\nyou\r\n\r\n".encode()) == prompt("你好\nyou")
    assert "system" not in prompt("Hi")["text"]
    assert prompt("--raw", stdin=b"def f():\n")["text"] == "def f():\n"
    assert "UTF-8" in inglenook("run", hello_model, stdin="你好".encode("gbk"), status=1).stderr
    assert "empty" in inglenook("run", hello_model, status=1).stderr


def test_every_setting_is_a_flag():
    usage = inglenook("run", "--help").stdout
    assert [row.flag for row in SETTINGS if row.flag not in usage] == []


@pytest.mark.parametrize(
    "arguments", [["modles"], ["run"], ["run", "m", "--top-p", "2"], ["export", "--format", "doc"]]
)
def test_wrong_usage_exits_with_2(arguments):
    assert "usage:" in inglenook(*arguments, status=2).stderr


def test_failures_exit_with_1_and_name_the_cause(hello_model, tmp_path):
    (cut := tmp_path / "cut.gguf").write_bytes(hello_model.read_bytes()[:-100])
    alien = scripted_model(tmp_path / "alien.gguf", architecture="alien")
    for arguments, cause in (
        (["run", tmp_path / "gone.gguf", "Hi"], "not found"),
        (["run", "gone", "Hi"], "inglenook pull"),
        (["run", tmp_path, "Hi"], "not a file"),
        (["run", cut, "Hi"], "truncated"),
        (["run", alien, "Hi"], "can't run"),
        (["run", hello_model, "Hi", "--chat", "nope"], "no chat nope"),
        (["run", hello_model, "x" * 300, "--context", 64, "--chat", "new"], "319 tokens"),
        (["export", "nope", "--format", "md"], "no chat nope"),
        (["export", "--format", "md", "-o", tmp_path / "no" / "x.md"], "not found"),
        (["import", hello_model], "JSON"),
    ):
        assert cause in inglenook(*arguments, status=1).stderr
    assert chats() == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without a display")
def test_only_the_window_needs_a_display():
    blind = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "QT_QPA_PLATFORM"}
    assert "no display" in inglenook(status=1, env=blind).stderr
    assert inglenook("models", "--json", env=blind).stdout == "[]\n"


def test_import_reports_a_damaged_chat_and_counts_all_branches(tmp_path):
    (path := tmp_path / "c.json").write_text(json.dumps([{"mapping": 1}, exports.chatgpt_chat()]))
    assert "Chat 1" in inglenook("import", path, status=1).stderr
    assert [chat["messages"] for chat in chats()] == [3]


def start_ticking(model, flags=("--chat", "new")):
    command = [*INGLENOOK, "run", model, "Count", *flags]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **OWN_CONSOLE)


def test_ctrl_c_keeps_what_was_written(ticking_model):
    with start_ticking(ticking_model) as run:
        start = os.read(run.stdout.fileno(), 4)
        send(run, "SIGINT")
        rest, errors = run.communicate(timeout=PATIENCE_S)
    assert run.returncode == 1
    assert b"Traceback" not in errors
    saved = inglenook("export", "--format", "md").stdout
    assert (start + rest).decode().replace(os.linesep, "\n").strip() in saved
    assert "(stopped)" in saved


_WAITS_FOR_A_SILENT_CHILD = """
import time
from inglenook.cli.console import long_work
from inglenook.processes.child import Child, drain, plainly
child = Child()
with long_work() as (_, cancel):
    print(drain(child.call(plainly, time.sleep, 0, cancel=cancel)), flush=True)
    drain(child.call(plainly, time.sleep, 600, cancel=cancel, grace_s=1))
"""


def test_ctrl_c_while_the_engine_is_silent_is_no_crash():
    command = [sys.executable, "-c", _WAITS_FOR_A_SILENT_CHILD]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, **OWN_CONSOLE) as run:
        run.stdout.readline()
        send(run, "SIGINT")
        assert b"CancelledError" in run.communicate(timeout=PATIENCE_S)[1].splitlines()[-1]


def test_sigkill_leaves_a_marked_answer_and_no_engine(ticking_model, history):
    with start_ticking(ticking_model) as run:
        wait_until(
            lambda: any(history.messages.branch(c.leaf_id)[-1].text for c in history.chats.all())
        )
        (engine,) = child_processes(run.pid)
        run.kill()
    wait_until(lambda: not engine.is_running() or engine.status() == "zombie")
    assert len(chats("--search", "tick")) == 1
    assert "(interrupted)" in inglenook("export", "--format", "md").stdout


def test_a_reader_that_leaves_is_no_error(ticking_model):
    with start_ticking(ticking_model, flags=()) as run:
        run.stdout.read(4)
        run.stdout.close()
        # A slow start reports its progress.
        assert all(line.startswith((b"Loading", b"Reading")) for line in run.stderr)
        assert run.wait(PATIENCE_S) == 0
