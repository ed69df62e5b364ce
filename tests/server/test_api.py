"""The server from outside, through the official client and through plain HTTP."""

import http.client
import json
import math
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import openai
import psutil
import pytest

from inglenook.runtime.job_queue import MAX_API_WAITING
from tests.support.helpers import inglenook, isolated_home, wait_until
from tests.support.serving import serving
from tests.support.systems import UNDER_WINE
from tests.support.tiny_models import endless_model, scripted_model

HI = [{"role": "user", "content": "Hi"}]
SLOTS = 8
LETTERS = [chr(code) for code in range(ord("A"), ord("A") + 32)]


@pytest.fixture(scope="module")
def address(tmp_path_factory, real_model):
    home = tmp_path_factory.mktemp("served")
    (folder := home / "models/a/b").mkdir(parents=True)
    scripted_model(folder / "hello.gguf")
    scripted_model(folder / "thinker.gguf", ("<think>", "Hmm", "</think>", "Yes"))
    endless_model(folder / "ticking.gguf")
    levels = {"<low>": "Briefly", "<high>": "At length"}
    ends = dict.fromkeys(levels.values(), "<|im_end|>")
    template = "{{ messages[-1].content }}<{{ reasoning_effort }}>"
    scripted_model(folder / "levels.gguf", then=levels | ends, template=template)
    then = {letter: f"<{letter}>" for letter in LETTERS} | {f"<{c}>": f"({c})" for c in LETTERS}
    scripted_model(folder / "echo.gguf", then=then)
    environment = os.environ | isolated_home(home) | {"INGLENOOK_HOME": str(home)}
    with serving(real_model, "--context", 512, env=environment) as address:
        yield address
    assert "Traceback" not in "".join(log.read_text() for log in home.glob("logs/*"))


@pytest.fixture
def client(address):
    with openai.OpenAI(base_url=address, api_key="none", max_retries=0) as client:
        yield client


def send(address, route, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=120)
    data = body if body is None or isinstance(body, bytes) else json.dumps(body)
    connection.request("GET" if body is None else "POST", route, data, headers)
    return closing(connection)


def call(address, route, body=None, **headers):
    with send(address, route, body, **headers) as connection:
        response = connection.getresponse()
        return response.status, json.loads(response.read())


@pytest.mark.parametrize(("effort", "text"), [("minimal", "Briefly"), ("high", "At length")])
def test_the_reasoning_effort_reaches_the_template(client, effort, text):
    reply = client.chat.completions.create(
        model="a/b:levels",
        messages=[{"role": "user", "content": "?"}],
        reasoning_effort=effort,
    )
    assert reply.choices[0].message.content == text


def test_models_are_listed_with_the_given_one_first(client, real_model):
    first, *others = (model.id for model in client.models.list())
    assert first == str(real_model)
    assert others[:2] == ["a/b:echo", "a/b:hello"]
    assert client.models.retrieve("a/b:hello").object == "model"


def test_a_chat_whole_and_streamed(client, real_model):
    parts = [{"type": "text", "text": "What is the capital of France?"}]
    messages = [{"role": "developer", "content": "Be brief."}, {"role": "user", "content": parts}]
    asked = {
        "model": str(real_model),
        "messages": messages,
        "seed": -5,
        "max_completion_tokens": 12,
    }
    whole = client.chat.completions.create(**asked, logprobs=True, top_logprobs=2)
    options = {"stream": True, "stream_options": {"include_usage": True}}
    *chunks, last = client.chat.completions.create(**asked, **options)
    (choice,) = whole.choices
    assert "Paris" in choice.message.content
    assert (
        "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == choice.message.content
    )
    assert chunks[0].choices[0].delta.role == "assistant"
    assert chunks[-1].choices[0].finish_reason == choice.finish_reason
    assert last.choices == []
    assert last.usage.total_tokens == whole.usage.total_tokens
    tokens = choice.logprobs.content
    assert b"".join(bytes(token.bytes) for token in tokens).decode() == choice.message.content
    assert len(tokens) == whole.usage.completion_tokens
    assert all(0.1 < sum(math.exp(top.logprob) for top in t.top_logprobs) <= 1.001 for t in tokens)
    for reply in (whole, *chunks, last):
        type(reply).model_validate(reply.model_dump())


def test_stop_reasoning_and_plain_completions(client):
    stopped = client.chat.completions.create(model="a/b:hello", messages=HI, stop="ere").choices[0]
    assert stopped.message.content == "Hello th"
    assert stopped.finish_reason == "stop"
    thought = client.chat.completions.create(model="a/b:thinker", messages=HI).choices[0].message
    assert thought.reasoning_content == "Hmm"
    assert thought.content == "Yes"
    (plain,) = client.completions.create(model="a/b:ticking", prompt="x", logprobs=1).choices
    assert plain.text == "tick tock.\n" * 5 + "tick"
    assert plain.finish_reason == "length"
    assert plain.logprobs.tokens[:2] == ["tick", " tock"]
    assert plain.logprobs.text_offset[:3] == [0, 4, 9]
    streamed = client.completions.create(model="a/b:hello", prompt=["x"], stream=True)
    assert "".join(chunk.choices[0].text for chunk in streamed) == "Hello there."


@pytest.mark.parametrize(
    ("fields", "status", "code", "named"),
    [
        ({"tools": [{"type": "function"}]}, 400, "invalid_value", "tools"),
        ({"best_of": 2}, 400, "unsupported_parameter", "best_of"),
        ({"response_format": {"type": "xml"}}, 400, "invalid_value", "json_schema"),
        ({"lora": ["/x.gguf"]}, 400, "unsupported_parameter", "lora"),
        ({"messages": [{"role": "narrator"}]}, 400, "invalid_value", "role"),
        ({"tools": [{"type": "web_search"}]}, 400, "unsupported_parameter", "web_search"),
        (
            {"messages": [{"role": "user", "content": [{"type": "input_audio"}]}]},
            400,
            "unsupported_parameter",
            "input_audio",
        ),
        ({"messages": []}, 400, "invalid_value", "at least one"),
        ({"temperature": 99}, 400, "invalid_value", "Temperature"),
        ({"max_tokens": "many"}, 400, "invalid_type", "max_tokens"),
        ({"logprobs": True, "top_logprobs": 99}, 400, "invalid_value", "top_logprobs"),
        ({"model": "hullo"}, 404, "model_not_found", "hullo"),
        ({"model": "http://127.0.0.1:1/v1#m"}, 404, "model_not_found", "http"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(address, fields, status, code, named):
    got, body = call(
        address, "/v1/chat/completions", {"model": "a/b:hello", "messages": HI} | fields
    )
    assert got == status
    assert body["error"]["code"] == code
    assert named in body["error"]["message"]
    assert body["error"].keys() == {"message", "type", "param", "code"}


@pytest.mark.parametrize("stream", [False, True])
def test_a_long_chat_is_refused_and_never_trimmed(client, real_model, stream):
    past = [{"role": "user", "content": "word " * 600}, {"role": "assistant", "content": "Yes"}]
    with pytest.raises(openai.BadRequestError) as refusal:
        client.chat.completions.create(model=str(real_model), messages=past + HI, stream=stream)
    assert refusal.value.code == "context_length_exceeded"


def test_pages_paths_and_bad_bodies_are_turned_away(address, hello_model):
    route, good = (
        "/v1/chat/completions",
        {"model": "a/b:hello", "messages": HI, "tools": [], "user": None},
    )
    assert call(address, route, good, Host="localhost:80")[0] == 200
    for headers in (
        {"Host": "evil.example"},
        {"Origin": "http://evil.example"},
        {"Origin": "null"},
    ):
        assert call(address, route, good, **headers)[0] == 403
    assert call(address, route, good | {"model": str(hello_model)})[0] == 404
    assert [call(address, route, body)[0] for body in (b"{", b"[]", b"[" * 99_999)] == [400] * 3
    assert call(address, route, b"", **{"Content-Length": str(10**9)})[0] == 413
    assert call(address, "/v1/images/generations", {})[1]["error"]["code"] == "unknown_url"


def test_a_key_is_needed_off_loopback_and_then_checked():
    assert "needs an API key" in inglenook("serve", "--host", "0.0.0.0", status=1).stderr
    with serving("--api-key", "open-sesame") as address:
        listed = [process.as_dict(["cmdline"]) for process in psutil.Process().children()]
        assert sys.platform == "win32" or "open-sesame" not in str(listed)
        keys = ("", "Bearer wrong", "Bearer ópen", "Bearer open-sesame")
        assert [call(address, "/v1/models", Authorization=key)[0] for key in keys] == [
            401,
            401,
            401,
            200,
        ]


def test_32_clients_each_get_their_own_answer(client):
    def ask(letter):
        chunks = client.completions.create(
            model="a/b:echo", prompt=letter, max_tokens=2, stream=True
        )
        return "".join(chunk.choices[0].text for chunk in chunks)

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(ask, LETTERS)) == [f"<{letter}>({letter})" for letter in LETTERS]


@pytest.mark.skipif(UNDER_WINE, reason="Wine takes seconds to list the owners of 150 sockets")
def test_the_queue_is_bounded_and_hanging_up_cancels(address):
    route, endless = "/v1/chat/completions", {"model": "a/b:ticking", "messages": HI}

    def counts():
        return tuple(map(call(address, "/health")[1].get, ("active", "waiting")))

    with ExitStack() as clients:
        for number in range(SLOTS + MAX_API_WAITING):
            clients.enter_context(send(address, route, endless | {"stream": number % 2 == 0}))
            if number == SLOTS - 1:
                wait_until(lambda: counts() == (SLOTS, 0))
        wait_until(lambda: counts() == (SLOTS, MAX_API_WAITING))
        status, body = call(address, route, endless)
        assert status == 429
        assert body["error"]["type"] == "rate_limit_error"
    wait_until(lambda: counts() == (0, 0))
