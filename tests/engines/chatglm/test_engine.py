"""chatglm.cpp's own traps, on the real library."""

import struct
from threading import Event as Cancel

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inglenook.core.errors import UserError
from inglenook.core.events import Started
from inglenook.core.messages import Message
from inglenook.engines.chatglm.ggml_file import check_ggml
from inglenook.engines.files import detection
from tests.support.ggml_models import random_ggml, scripted_ggml
from tests.support.helpers import inglenook, listed, request, talking_to
from tests.support.systems import needs_chatglm

pytestmark = needs_chatglm


@pytest.fixture(scope="module")
def hello(tmp_path_factory):
    return scripted_ggml(tmp_path_factory.mktemp("ggml") / "chatglm4-ggml-q4_0.bin", end_token=7)


def test_a_widened_mark_arrives_with_nothing_taken_back(tmp_path):
    with talking_to(scripted_ggml(tmp_path / "m.bin", ("a,", "好", "b!"), generation=2)) as talker:
        assert [piece.text for piece in talker.ask("Hi").pieces] == ["a，好", "b!"]


def test_a_continued_answer_keeps_its_first_space(tmp_path):
    with talking_to(scripted_ggml(tmp_path / "m.bin", ("Hello", "▁there"), generation=3)) as talker:
        assert talker.ask("Hi", assistant_prefill=Message("assistant", "Hello")).text == " there"


def test_a_stop_string_may_be_a_control_token(tmp_path):
    with talking_to(scripted_ggml(tmp_path / "m.bin", end_token=8)) as talker:  # <|assistant|>
        answer = talker.ask("Hi", stop=["<|assistant|>"], max_tokens=9)
    assert answer.text == "Hello there."
    assert answer.reason == "stop"


def test_an_api_client_that_hangs_up_leaves_the_model_loaded(tmp_path):
    with talking_to(scripted_ggml(tmp_path / "m.bin", endless=True)) as talker:
        cancel = Cancel()
        for event in talker.events(request("a" * 3800, api=True), cancel):
            if isinstance(event, Started):
                cancel.set()
        assert event.reason == "cancelled"
        assert len(talker.scheduler.loaded_models()) == 1


@pytest.mark.parametrize("generation", [1, 2, 3, 4])
def test_each_generation_gets_the_librarys_own_prompt_and_answer(tmp_path, generation):
    from chatglm_cpp import _C

    path, texts = random_ggml(tmp_path / "m.bin", generation), ("x 问", "y\nz", "xyz " * 200)
    theirs = _C.Pipeline(str(path), 2048)
    chat = [
        _C.ChatMessage(role, text)
        for role, text in zip(("user", "assistant", "user"), texts, strict=True)
    ]
    tokens = theirs.tokenizer.apply_chat_template(chat, 2048)
    with talking_to(path) as talker:
        assert talker.prompt(*texts).tokens == tokens
        assert talker.prompt("x").tokens == theirs.tokenizer.apply_chat_template(
            [_C.ChatMessage("user", "x")], 99
        )
        assert "Be kind" in talker.prompt("x", system="Be kind").text
        first, again = (talker.ask(*texts, sampling=False, max_tokens=4) for _ in range(2))
        assert (
            talker.ask("x", assistant_prefill=Message("assistant", "y"), max_tokens=1).finish.error
            is None
        )
    assert first.usage.prompt_tokens == len(tokens) > 200
    assert (again.usage.cached_tokens > 0) == (generation > 1)
    greedy, length = _C.GenerationConfig(do_sample=False), len(tokens)
    for past in (0, *range(length, length + 3)):
        tokens.append(theirs.model.generate_next_token(tokens, None, greedy, past, length))
    assert [[t for p in answer.pieces for t in p.tokens] for answer in (first, again)] == [
        tokens[-4:]
    ] * 2


def test_a_long_prompt_is_not_cut_to_512_and_a_full_context_ends_the_answer(tmp_path):
    path = scripted_ggml(tmp_path / "m.bin", ("tick", " tock"), endless=True)
    with talking_to(path, context=700) as talker:
        answer = talker.ask("x" * 650)
    assert answer.usage.prompt_tokens == 655
    assert answer.usage.output_tokens == 45
    assert answer.reason == "length"
    assert (
        "can't be longer than 8192"
        in inglenook("run", path, "Hi", "--context", 9000, status=1).stderr
    )


@pytest.mark.slow
def test_the_sampling_settings_act(tmp_path):
    with talking_to(random_ggml(tmp_path / "m.bin", 4)) as talker:

        def tokens(**settings):
            pieces = talker.ask("Hi", **{"max_tokens": 24, "temperature": 5, **settings}).pieces
            return [token for piece in pieces for token in piece.tokens]

        greedy = tokens(sampling=False)
        for narrow in ({"temperature": 0}, {"top_k": 1}, {"top_p": 0}, {"top_p": 0.001}):
            assert tokens(**narrow) == greedy
        assert tokens() != greedy != tokens(sampling=False, repeat_penalty=0.2)


def test_what_it_does_not_support_is_refused_by_name(hello):
    assert inglenook("run", hello, "Hi", "--top-k", 3).stdout == "Hello there.\n"
    refusal = inglenook("run", hello, "Hi", "--seed", 1, "--threads", 1, status=1).stderr
    assert "chatglm.cpp, can't honour --seed, --threads" in refusal
    assert "--logprobs" in inglenook("run", hello, "Hi", "--logprobs", 0, status=1).stderr


def test_files_are_found_by_their_magic_and_pulled(hub, hello, services, tmp_path):
    (tmp_path / "unnamed").write_bytes(data := hello.read_bytes())
    services.library.watch_folder(tmp_path)
    hub.repos["a/b"] = {
        "chatglm3-ggml-q8_0.bin": data + b"x",
        "chatglm3-ggml-q4_0.bin": data[:-4] + b"\1\0\0\0",
    }
    hub.repos["c/d"] = {"llama.ggmlv3.q4_0.bin": b"tjgg" + data}
    inglenook("pull", "a/b")
    assert [(m["name"], m["engine"]) for m in listed()] == [
        ("chatglm3", "chatglm.cpp"),
        ("unnamed", "chatglm.cpp"),
    ]
    assert inglenook("run", "a/b:Q4_0", "Hi").stdout == "Hello there.\n"
    assert "old llama.cpp" in inglenook("pull", "c/d", status=1).stderr
    assert len(hub.downloads) == 1


@given(st.floats(0, 0.999))
def test_a_file_cut_anywhere_is_refused(hello, tmp_path_factory, share):
    data, path = hello.read_bytes(), tmp_path_factory.getbasetemp() / "cut.bin"
    path.write_bytes(data[: 4 + int(share**3 * len(data))])
    with pytest.raises(UserError, match="truncated"):
        check_ggml(path)


def test_other_bad_files_and_a_missing_engine_are_named(hello, tmp_path, monkeypatch):
    (path := tmp_path / "m.bin").write_bytes(b"ggml" + struct.pack("<ii", 1004, 2))
    assert "GLM-4V" in inglenook("run", path, "Hi", status=1).stderr
    path.write_bytes(b"ggml" + bytes(100))
    assert "not a chatglm.cpp model" in inglenook("run", path, "Hi", status=1).stderr
    monkeypatch.setattr(detection, "find_spec", lambda _name: None)
    with talking_to(hello) as talker:
        assert "python3 run.py --with chatglm" in str(talker.ask("Hi").finish.error)
