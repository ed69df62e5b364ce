"""What every engine must do, each through its real library and the one scheduler."""

from contextlib import ExitStack
from threading import Event as Cancel

import pytest

from inglenook.core.errors import TooLongError
from inglenook.core.events import Delta, Finish, Started
from inglenook.core.messages import Message
from inglenook.engines.capabilities import supports
from tests.support.ctranslate_models import scripted_ctranslate
from tests.support.ggml_models import scripted_ggml
from tests.support.helpers import Answer, request, talking_to
from tests.support.serving import serving
from tests.support.systems import needs_chatglm
from tests.support.tiny_models import endless_model, scripted_model

EMOJI = "😀".encode()
SCRIPT = ("Hello", " there", ",", " 你好", EMOJI[:2], EMOJI[2:], " END", "ING", "!")
WHOLE = "Hello there, 你好😀 ENDING!"
TICKS = ("tick", " tock", ".\n")


@pytest.fixture(
    scope="module",
    params=["llama.cpp", pytest.param("chatglm.cpp", marks=needs_chatglm), "ctranslate2", "remote"],
)
def engines(request, tmp_path_factory):
    """One that says WHOLE, and one that never ends."""
    folder, kind = tmp_path_factory.mktemp("模型"), request.param
    with ExitStack() as stack:
        if kind == "chatglm.cpp":
            paths = (
                scripted_ggml(folder / "a.bin", SCRIPT),
                scripted_ggml(folder / "b", TICKS, endless=True),
            )
        elif kind == "ctranslate2":
            paths = [
                scripted_ctranslate(folder / "a", SCRIPT),
                scripted_ctranslate(folder / "b", TICKS, endless=True),
            ]
        else:
            paths = scripted_model(folder / "a.gguf", SCRIPT), endless_model(folder / "b.gguf")
        if kind == "remote":
            paths = [f"{stack.enter_context(serving(path))}#{path}" for path in paths]
        talkers = [stack.enter_context(talking_to(path)) for path in paths]
        assert talkers[0].spec.engine == kind
        yield talkers


def test_streaming_equals_one_shot(engines):
    answer = engines[0].ask("Hi")
    assert answer.text == WHOLE
    assert answer.reason == "stop"
    assert len(answer.pieces) > 3
    assert [type(e) for e in answer.events if isinstance(e, Started | Finish)] == [Started, Finish]


@pytest.mark.parametrize(
    ("stop", "text"), [("NDIN", WHOLE[:-6]), ("😀", WHOLE[:15]), ("ENDS", WHOLE)]
)
def test_stop_strings(engines, stop, text):
    answer = engines[0].ask("Hi", stop=[stop])
    assert answer.text == text
    assert answer.reason == "stop"


def test_the_limit_and_the_counts(engines):
    short, long = (engines[1].ask(text, max_tokens=7) for text in ("Hi", "Hi, hi"))
    assert short.text == "tick tock.\n" * 2 + "tick"
    assert short.reason == "length"
    assert short.usage.output_tokens == 7
    assert long.usage.prompt_tokens - short.usage.prompt_tokens == 4
    assert short.usage.ttft_s > 0 < short.usage.tokens_per_s


def test_cancel_keeps_what_came_and_frees_the_engine(engines):
    cancel = Cancel()
    events = engines[1].events(request("Hi"), cancel)
    answer = Answer((isinstance(event, Delta) and cancel.set()) or event for event in events)
    assert answer.reason == "cancelled"
    assert answer.text[:4] == "tick"
    assert engines[1].ask("Hi", max_tokens=2).text == "tick tock"


def test_an_error_is_the_last_event_and_the_engine_lives_on(engines):
    refused = engines[0].ask("word " * 3000)
    assert refused.reason == "error"
    assert type(refused.finish.error) is TooLongError
    assert "too long" in str(refused.finish.error)
    assert engines[0].ask("Hi").text == WHOLE


def test_raw_text_and_an_answer_that_is_continued(engines):
    assert engines[1].ask("x", raw=True, max_tokens=2).text == "tick tock"
    answer = engines[1].ask("Hi", assistant_prefill=Message("assistant", "x"), max_tokens=1)
    if supports(engines[1].spec.engine, "continue"):
        assert answer.usage.prompt_tokens > engines[1].ask("Hi", max_tokens=1).usage.prompt_tokens
    else:
        assert "can't honour continue" in str(answer.finish.error)
