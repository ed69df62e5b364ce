"""Other servers' ways and failures. The contract suite covers one that behaves."""

import time
from contextlib import closing
from threading import Event as Cancel

import pytest

from inglenook.core.errors import UserError
from inglenook.core.events import Delta
from inglenook.engines.remote.endpoint import read_model_address
from tests.support.helpers import PATIENCE_S, Answer, inglenook, listed, request, talking_to
from tests.support.serving import ScriptedServer, delta

KEY = "sk-secret-1234"
DONE = [delta(content="Hi"), delta("stop")]


@pytest.fixture
def server():
    with closing(ScriptedServer()) as server:
        yield server


@pytest.fixture
def talker(server):
    with talking_to(f"{server.address}#org/big") as talker:
        yield talker


@pytest.mark.parametrize(
    "chunks",
    [
        [delta(reasoning_content="Hmm"), delta(content="\n\nYes")],
        [delta(role="assistant", content="", reasoning="Hmm"), delta(content="Yes")],
        [delta(content="<thi"), delta(content="nk>Hmm</think>\n"), delta(content="Yes")],
    ],
)
def test_reasoning_in_each_servers_form(server, talker, chunks):
    usage = {"choices": [], "usage": {"prompt_tokens": 11, "completion_tokens": 5}}
    server.replies = [[*chunks, delta("length"), usage]]
    answer = talker.ask("One", "Two", "Three", system="Be kind", seed=3, sampling=False)
    assert answer.reasoning == "Hmm"
    assert answer.text == "Yes"
    assert answer.reason == "length"
    assert answer.usage.prompt_tokens == 11
    assert answer.usage.output_tokens == 5
    (body,) = server.bodies
    assert body["model"] == "org/big"
    assert body["seed"] == 3
    assert body["temperature"] == 0
    assert [message["role"] for message in body["messages"]] == [
        "system",
        "user",
        "assistant",
        "user",
    ]


@pytest.mark.parametrize(
    ("flags", "sent"),
    [
        ((), {}),
        (("--temperature", 0.7), {"temperature": 0.7}),  # Inglenook's default, but chosen.
        (("--top-p", 0.5, "--no-sampling"), {"top_p": 0.5, "temperature": 0}),
    ],
)
def test_a_server_gets_only_the_settings_that_were_chosen(server, flags, sent):
    server.replies = [DONE]
    inglenook("run", f"{server.address}#small", "Hi", *flags)
    (body,) = server.bodies
    always = {"model", "messages", "stream", "stream_options"}
    assert {key: body[key] for key in body.keys() - always} == sent


def test_a_chat_keeps_what_was_chosen_and_notes_only_what_was_sent(server, history):
    server.replies = [DONE, DONE]
    inglenook("run", f"{server.address}#small", "Hi", "--chat", "new", "--top-p", 0.95)
    (chat,) = history.chats.all()
    inglenook("run", f"{server.address}#small", "Again", "--chat", chat.id)
    assert server.bodies[1]["top_p"] == 0.95
    assert "temperature" not in server.bodies[1]
    noted = history.messages.branch(chat.leaf_id)[-1].details.settings
    assert noted["top_p"] == 0.95
    assert "temperature" not in noted


@pytest.mark.parametrize(
    ("reply", "text", "cause"),
    [
        ((404, {}, {"error": {"message": "no such model"}}), "", "(HTTP 404): no such model"),
        ((400, {}, {"object": "error", "message": "too hot"}), "", "too hot"),
        ((500, {}, b"upstream  died\n"), "", "upstream died"),
        ((429, {"Retry-After": "9999"}, {"error": "slow down"}), "", "slow down"),
        ((200, {}, b"<html>Log in</html>"), "", "doesn't answer as an OpenAI"),
        ([delta(content="Half"), {"error": {"message": "out of memory"}}], "Half", "out of memory"),
        ([delta(content="Half")], "Half", "broke off"),
        ([delta(content="Half"), delta("abort"), "done"], "Half", "the reason “abort”"),
        ([delta(content="Half"), {"choices": [7]}], "Half", "doesn't answer as an OpenAI"),
    ],
)
def test_failures_are_passed_on_and_keep_the_text(server, talker, reply, text, cause):
    server.replies = [reply]
    answer = talker.ask("Hi")
    assert answer.text == text
    assert cause in str(answer.finish.error)


def test_retry_after_is_respected_and_a_whole_reply_is_taken(server, talker):
    whole = {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}
    server.replies = [DONE, (429, {"Retry-After": "2"}, b""), (200, {}, whole)]
    talker.ask("Hi")
    start = time.monotonic()
    assert talker.ask("Hi").text == "Hi"
    assert time.monotonic() - start >= 2


def test_a_models_refusal_is_shown(server, talker):
    server.replies = [[delta(refusal="I can't."), delta("stop")]]
    assert talker.ask("Hi").text == "I can't."


def test_stop_hangs_up_and_silence_times_out(server, talker):
    server.replies, cancel = [[delta(content="Half"), "stall"]] * 2, Cancel()
    events = talker.events(request("Hi"), cancel)
    answer = Answer((isinstance(event, Delta) and cancel.set()) or event for event in events)
    assert answer.text == "Half"
    assert answer.reason == "cancelled"
    assert server.hung_up.wait(PATIENCE_S) is True
    silent = inglenook("run", f"{server.address}#small", "Hi", "--timeout", 2, status=1)
    assert silent.stdout == "Half\n"
    assert "said nothing for 2 s" in silent.stderr


def test_models_are_listed_and_settings_refused_by_name(server):
    assert "org/big, small" in inglenook("run", server.address, "Hi", status=1).stderr
    assert [(m["id"], m["engine"], m["source"]) for m in listed("--server", server.address)] == [
        (f"{server.address}#{name}", "remote", "server") for name in ("org/big", "small")
    ]
    server.close()
    assert len(listed()) == 2
    assert "--top-k" in inglenook("run", "small", "Hi", "--top-k", 3, status=1).stderr
    assert "Check that the server is running" in inglenook("run", "small", "Hi", status=1).stderr


@pytest.mark.parametrize("kept_in", ["keyring", "variable"])
def test_a_key_reaches_its_server_and_none_of_our_files(
    server, services, home, monkeypatch, kept_in
):
    servers = services.library.servers
    with pytest.raises(UserError, match="keyring is locked or missing"):
        servers.add(server.address, KEY, Cancel())
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "tests.support.serving.FileKeyring")
    monkeypatch.setenv("MY_KEY", KEY if kept_in == "variable" else "")
    servers.add(server.address, KEY if kept_in == "keyring" else "$MY_KEY", Cancel())
    server.replies = [DONE, (401, {}, {"error": {"message": f"Incorrect key {KEY}."}})]
    inglenook("run", "small", "Hi", "--chat", "new")
    refusal = inglenook("run", "small", "Hi", "--chat", "new", status=1).stderr
    assert "refused the API key" in refusal
    assert set(server.keys) == {f"Bearer {KEY}"}
    inglenook("export", "--format", "json", "-o", home / "all.json")
    assert KEY not in refusal
    assert [f for f in home.rglob("*") if f.is_file() and KEY.encode() in f.read_bytes()] == []


@pytest.mark.slow
def test_a_corrected_key_counts_at_once_and_asking_again_keeps_it(server, services, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "tests.support.serving.FileKeyring")
    services.library.servers.add(server.address, "old", Cancel())
    server.replies = [DONE, DONE]
    with talking_to(f"{server.address}#small") as talker:
        talker.ask("Hi")
        services.library.servers.add(server.address, "new", Cancel())
        talker.ask("Hi")
    listed("--server", server.address)
    assert server.keys == [*["Bearer old"] * 2, *["Bearer new"] * 3]


def test_half_a_character_keeps_its_logprob_and_done_is_an_ending(server, talker):
    def chunk(text, token):
        logprobs = {"content": [{"token": token, "logprob": -1}]}
        return {"choices": [{"delta": {"content": text}, "logprobs": logprobs}]}

    server.replies = [[chunk("", "a"), chunk("好", "b"), chunk("C", "C"), "done"]]
    answer = talker.ask("Hi", logprobs=0)
    told = [(piece.text, [entry.text for entry in piece.logprobs]) for piece in answer.pieces]
    assert told == [("好", ["a", "b"]), ("C", ["C"])]
    assert answer.reason == "stop"


def test_addresses():
    for text in ("http://Box:8000", "box:8000/v1/", " http://box:8000/v1/chat/completions"):
        assert read_model_address(f"{text}#a/b:7b") == ("http://box:8000/v1", "a/b:7b")
    for text, cause in (
        ("http://me:pw@box", "password"),
        ("http://box?key=1", "key"),
        ("http://:x", "not a"),
    ):
        with pytest.raises(UserError, match=cause):
            read_model_address(text)
