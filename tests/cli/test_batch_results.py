"""A batch never loses earlier results, and never passes off a changed line as the user's."""

import json
import stat
import subprocess

import pytest

from tests.support.helpers import INGLENOOK, inglenook, json_lines, wait_until
from tests.support.systems import ON_WINDOWS, OWN_CONSOLE, POLITE_STOPS, send, sets_limits


def write_lines(path, *lines):
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return path


@pytest.mark.parametrize("content", [b"bad\nworse\n", b"\n\n", b"x" * 999], ids=len)
def test_a_batch_that_answers_nothing_fails_and_keeps_earlier_results(
    content, hello_model, tmp_path
):
    (lines := tmp_path / ("in.jsonl" if b"bad" in content else "in.txt")).write_bytes(content)
    (out := tmp_path / "out.jsonl").write_text("earlier")
    inglenook("batch", hello_model, lines, "-o", out, "--context", 256, status=1)
    assert out.read_text() == "earlier"
    assert list(tmp_path.glob(".*")) == []


def test_a_line_that_does_not_fit_fails_in_its_place(hello_model, tmp_path):
    turns = [("user", "x" * 300), ("assistant", "Yes."), ("user", "So?")]
    chat = {"messages": [{"role": role, "content": text} for role, text in turns]}
    lines = write_lines(tmp_path / "in.jsonl", chat, {"prompt": "Hi"})
    inglenook("batch", hello_model, lines, "-o", tmp_path / "out", "--context", 256)
    too_long, short = json_lines((tmp_path / "out").read_text())
    assert "context" in too_long["error"]
    assert short["output"] == "Hello there."


def test_fields_are_kept_taken_or_warned_of(hello_model, tmp_path):
    line = {"prompt": "Hi", "output": "mine", "max_completion_tokens": 1, "temprature": 0, "id": 7}
    done = inglenook("batch", hello_model, write_lines(tmp_path / "in.jsonl", line, line))
    result, _ = json_lines(done.stdout)
    assert result["input_output"] == "mine"
    assert result["output"] == "Hello"
    assert done.stderr.count("input_output") == 1
    assert done.stderr.count("“temperature”") == 1
    assert "“id”" not in done.stderr


def test_an_interrupted_batch_resumes_on_other_threads_and_is_set_aside_by_other_settings(
    ticking_model, tmp_path
):
    lines = write_lines(tmp_path / "in.jsonl", *({"prompt": f"Line {n}"} for n in range(40)))
    out, note = tmp_path / "out.jsonl", tmp_path / ".out.jsonl.unfinished"
    batch = ("batch", str(ticking_model), str(lines), "-o", str(out), "--max-tokens")
    with subprocess.Popen([*INGLENOOK, *batch, "6"], **OWN_CONSOLE) as process:
        wait_until(lambda: out.exists() and out.stat().st_size)
        send(process, POLITE_STOPS[0])
    assert process.returncode == 1
    assert ON_WINDOWS or stat.S_IMODE(out.stat().st_mode) == 0o600
    assert list(tmp_path.glob(".*")) == [note]
    unfinished, noted = out.read_bytes(), note.read_bytes()

    assert "Resuming" in inglenook(*batch, 6, "--threads", 1).stderr
    assert out.read_bytes().startswith(unfinished)
    assert len(json_lines(out.read_text())) == 40
    assert out.stat().st_mode == lines.stat().st_mode

    out.write_bytes(unfinished)
    note.write_bytes(noted)
    assert "out.unfinished-1.jsonl" in inglenook(*batch, 1).stderr
    assert (tmp_path / "out.unfinished-1.jsonl").read_bytes() == unfinished
    assert [result["output"] for result in json_lines(out.read_text())] == ["tick"] * 40


def test_the_users_numbers_come_back_as_written_and_a_settings_must_be_finite(
    hello_model, tmp_path
):
    own = '{"prompt": "Hi", "id": [1e999, 1.10], "temperature": 0.5'
    (lines := tmp_path / "in.jsonl").write_text(own + '}\n{"prompt": "Hi", "top_p": 1e999}')
    kept, too_large = inglenook("batch", hello_model, lines).stdout.splitlines()
    assert kept.startswith(f'{own}, "output": "Hello')
    assert "too large" in json.loads(too_large)["error"]


@sets_limits
def test_earlier_results_stay_if_the_first_answer_cannot_be_written(hello_model, tmp_path):
    lines = write_lines(tmp_path / "in.jsonl", {"prompt": "Hi", "padding": "x" * 3_000_000})
    (out := tmp_path / "out.jsonl").write_text("earlier")
    limited = ["sh", "-c", 'ulimit -f 2000 && exec "$@"', "sh", *INGLENOOK]
    done = subprocess.run([*limited, "batch", hello_model, lines, "-o", out], capture_output=True)
    assert b"is full" in done.stderr
    assert out.read_text() == "earlier"
