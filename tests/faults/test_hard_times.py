"""Folders that can't be written, drives that go, and several programs at once."""

import json
import math
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gguf
import openai
import pytest

from inglenook.core.events import Delta
from tests.faults import puppet
from tests.support.helpers import INGLENOOK, Answer, add_chat, inglenook, request, talking_to
from tests.support.serving import serving
from tests.support.tiny_models import scripted_model


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's modes")
def test_a_read_only_folder_can_be_read_and_says_why_it_cannot_be_written(
    history, home, hello_model
):
    add_chat(history, "Tea?", "Yes.")
    history.close()
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    bound_by_modes = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def run(*command):
        done = subprocess.run([*bound_by_modes, *command], capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done.returncode, done.stdout + done.stderr

    assert "Tea?" in run(*INGLENOOK, "export", "--format", "md")[1]
    assert run(*INGLENOOK, "run", hello_model, "Hi") == (0, "Hello there.\n")
    status, said = run(*INGLENOOK, "run", hello_model, "Hi", "--chat", "new")
    assert status == 1
    assert "that you may write there" in said
    status, said = run(*puppet.command(hello_model, 1, 9))
    assert status == 0
    assert "that you may write there" in said
    assert '"kept": "Question' in said


@pytest.mark.skipif(sys.platform != "linux", reason="cuts a mapped file, as only Linux allows")
def test_a_model_whose_drive_goes_keeps_its_words_and_comes_back(ticking_model, tmp_path):
    shutil.copy(ticking_model, model := tmp_path / "m.gguf")

    def unplug(event):
        if isinstance(event, Delta) and model.exists():
            os.truncate(model, 0)  # Mapped pages can then no longer be read, as on a lost drive.
            model.unlink()
        return event

    with talking_to(model) as talker:
        cut = Answer(map(unplug, talker.events(request("Hi"))))
        assert cut.text[:4] == "tick"
        assert "Plug in its drive" in str(cut.finish.error)
        assert "plug in the drive" in str(talker.ask("Hi").finish.error)
        shutil.copy(ticking_model, model)
        assert talker.ask("Hi", max_tokens=2).text == "tick tock"


def test_numbers_that_overflow_are_no_run_of_one_letter_and_spoil_no_later_answer(tmp_path):
    weights = gguf.GGUFReader(model := scripted_model(tmp_path / "m.gguf"), "r+")
    next(t for t in weights.tensors if t.name == "token_embd.weight").data[ord("!")] = math.inf
    weights.data.flush()
    with talking_to(model) as talker:
        spoilt = talker.ask("Hi" + "!" * 99, max_tokens=9)
        assert spoilt.text == ""
        assert "overflowed" in str(spoilt.finish.error)
        assert talker.ask("Hi").text == "Hello there."


def test_a_temporary_folder_with_any_name(hello_model, tmp_path):
    (folder := tmp_path / "一時\u3000フォルダ").mkdir()
    done = inglenook(
        "run", hello_model, "Hi", env=os.environ | dict.fromkeys(("TMPDIR", "TMP"), str(folder))
    )
    assert done.stdout == "Hello there.\n"


def test_the_window_commands_and_the_server_work_at_once(hello_model, history):
    def ask_the_server():
        with serving(hello_model) as url, openai.OpenAI(base_url=url, api_key="x") as client:
            asked = {"model": str(hello_model), "messages": [{"role": "user", "content": "Hi"}]}
            return {
                client.chat.completions.create(**asked).choices[0].message.content for _ in "123"
            }

    with ThreadPoolExecutor(5) as pool:
        served = pool.submit(ask_the_server)
        window = pool.submit(subprocess.check_output, puppet.command(hello_model, 20, 9))
        list(pool.map(lambda n: inglenook("run", hello_model, n, "--chat", "new"), range(3)))
    assert served.result() == {"Hello there."}
    assert window.result().count(b'"stop"') == 20
    answers = json.loads(inglenook("chats", "--search", "Hello there", "--json").stdout)
    assert sorted(chat["messages"] for chat in answers) == [2, 2, 2, 40]
