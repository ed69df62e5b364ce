"""Jobs that run at the same time: who goes first, and what one's end does to the others."""

from contextlib import closing

import pytest

from tests.support.helpers import add_chat, child_processes, shown_texts, wait_until
from tests.support.serving import Forever, ScriptedServer, delta, serving
from tests.support.sharing import Reply, calling, is_unbroken, lettered_model
from tests.support.systems import KILLED


@pytest.fixture
def engines():
    """The processes that have been started since the test began."""
    earlier = set(child_processes())
    return lambda: set(child_processes()) - earlier


def test_ending_one_job_leaves_the_others_running_and_the_model_loaded(share, endless, engines):
    callers = share(endless)
    staying = {"A": callers.begin("user", "A"), "B": callers.begin("api", "B")}
    loaded = engines()
    for who in ("user", "api"):
        (leaving := callers.begin(who, "C")).cancel.set()
        assert leaving.ended().endings == ["cancelled"]
        with closing(callers.stream(Reply(), who, "D")) as abandoned:
            next(abandoned)
    wait_until(lambda: callers.counts() == {"active": 1, "waiting": 0})
    for letter, reply in staying.items():
        assert reply.grows()
        assert is_unbroken(reply.text, letter)
    assert engines() == loaded


def test_a_killed_engine_ends_each_job_once_and_loses_nothing(share, endless, engines, history):
    callers = share(endless, parallel=4)
    earlier = add_chat(history, "Hi", "Hello")
    users = {
        "B": callers.begin("user", "B", chat_id=earlier.id),
        "C": callers.begin("user", "C"),
    }
    running = users | {letter: callers.begin("api", letter) for letter in "DE"}
    (engine,) = engines()
    engine.kill()
    wait_until(lambda: all(reply.endings for reply in running.values()))
    assert callers.ask("api", "F", max_tokens=2).text == "<F0><F1>"
    callers.close()
    for letter, reply in running.items():
        assert reply.endings == ["error"]
        assert KILLED in reply.error
        assert is_unbroken(reply.text, letter)
    assert shown_texts(history, earlier.id) == ["Hi", "Hello", "B", users["B"].text]
    assert shown_texts(history, users["C"].chat_id) == ["C", users["C"].text]


@pytest.mark.parametrize("letters", ["A", "ABC"])
def test_the_users_message_takes_a_slot_from_the_api(share, endless, letters):
    callers = share(endless, parallel=len(letters))
    clients = {letter: callers.begin("api", letter) for letter in letters}
    queued = callers.start("api", "G")
    wait_until(lambda: callers.counts()["waiting"])
    assert callers.ask("user", "H", max_tokens=2).text == "<H0><H1>"
    for letter, reply in clients.items():
        assert reply.grows()
        assert is_unbroken(reply.text, letter)
    assert queued.text == ""


def test_the_user_has_the_whole_context_however_much_the_api_holds(share, endless):
    callers = share(endless, context=4096)
    client = callers.begin("api", "x" * 500 + "A")
    answer = callers.ask("user", "y" * 4000 + "B", max_tokens=2)
    assert answer.text == "<B0><B1>"
    assert answer.prompt_tokens > 4000
    assert client.grows()
    assert is_unbroken(client.text, "A")


def test_two_local_models_answer_together(share, endless, tmp_path):
    other = lettered_model(tmp_path / "other.gguf", width=8000)
    replies = {"A": share(endless).begin("user", "A"), "B": share(other).begin("user", "B")}
    for letter, reply in replies.items():
        assert reply.grows()
        assert is_unbroken(reply.text, letter)


def test_a_local_and_a_remote_model_answer_together(share, endless):
    with closing(ScriptedServer()) as server:
        server.replies = [[Forever(delta(content="far away "), 0.005)]]
        remote = share(f"{server.address}#small").begin("user", "Hi")
        local = share(endless).begin("user", "A")
        assert remote.grows()
        assert local.grows()
        remote.cancel.set()
        assert remote.ended().endings == ["cancelled"]
        assert local.grows()


def test_serve_runs_as_many_requests_as_parallel_says(endless):
    with serving(endless, "--parallel", 3) as address, calling(address, str(endless)) as callers:
        first, *others = (callers.begin("api", letter) for letter in "ABC")
        fourth = callers.start("api", "D", max_tokens=2)
        wait_until(lambda: callers.counts() == {"active": 3, "waiting": 1})
        assert all(reply.grows() for reply in (first, *others))
        assert fourth.text == ""
        first.cancel.set()
        assert fourth.ended().text == "<D0><D1>"
        assert all(reply.grows() for reply in others)
