from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inglenook.core.errors import UserError
from inglenook.core.messages import Text
from inglenook.storage.database.migrations import MIGRATIONS
from inglenook.storage.preferences import Preferences
from inglenook.storage.unsent import write_unsent
from tests.support.helpers import add_chat, inglenook, shown_texts


def test_versions_are_siblings_and_stepping_back_restores_the_whole_branch(history):
    chat = add_chat(history, "q", "a", "q2", "a2")
    question, first, *_ = history.messages.branch(chat.leaf_id)
    second = history.messages.add(chat.id, question.id, "assistant", "b")
    assert second.versions == (first.id, second.id)
    assert shown_texts(history, chat.id) == ["q", "b"]
    history.messages.show_version(chat.id, first.id)
    assert shown_texts(history, chat.id) == ["q", "a", "q2", "a2"]


def test_a_fork_copies_the_branch_and_the_settings(history):
    chat = add_chat(history, "q", "a", "q2", "a2", settings={"top_k": 3}, folder="Work")
    fork = history.messages.fork(history.messages.branch(chat.leaf_id)[1], "Fork")
    history.chats.purge([chat.id])
    assert shown_texts(history, fork.id) == ["q", "a"]
    assert fork.settings == {"top_k": 3}
    assert fork.folder == "Work"


def test_recovery_leaves_an_answer_alone_while_its_writer_lives(history):
    chat = add_chat(history, "q")
    answer = history.messages.add(chat.id, chat.leaf_id, "assistant", "")
    history.messages.save(replace(answer, parts=(Text("halfway"),)))
    history.messages.recover()
    assert history.messages.branch(answer.id)[-1].unfinished
    with history.transaction(write=True) as db:
        db.execute("UPDATE message SET writer = '1 0' WHERE writer IS NOT NULL")
    history.messages.recover()
    assert history.messages.branch(answer.id)[-1].ending == "interrupted"
    assert history.chats.search("halfway")


@pytest.fixture
def searchable(history):
    texts = (
        "Crème Brûlée at the CAFÉ Straße",
        "我喜欢喝绿茶。",
        'say "hi" at 100% NEAR(a_b) 😀',
        "C++ in Łódź",
    )
    for text in texts:
        add_chat(history, "…", text, title="Untitled")
    add_chat(history, "nothing", title="Énergie 报告")
    return history.chats


@pytest.mark.parametrize(
    ("query", "matches"),
    [
        ("creme", ["Crème"]),
        ("cafe BRUL", ["CAFÉ"]),
        ("strasse", ["Straße"]),
        ("茶", ["茶"]),
        ("绿茶", ["绿茶"]),
        ("茶绿", []),
        ('"hi"', ['"hi"']),
        ('"', ['"']),
        ("%", ["%"]),
        ("10%", []),
        ("NEAR(", ["NEAR("]),
        ("a_b", ["a_b"]),
        ("c++", ["C++"]),
        ("lodz", ["Łódź"]),
        ("😀", ["😀"]),
        ("cafe OR 茶", []),
        ("energie 告", [""]),
    ],
)
def test_search(searchable, query, matches):
    assert [hit.match for hit in searchable.search(query)] == matches
    assert len(searchable.all(query)) == len(matches)


@given(st.text(min_size=1, max_size=12))
def test_any_text_finds_itself(history, text):
    with history.transaction(write=True):
        chat = add_chat(history, f"before {text} after")
        found = history.chats.all(text)
        history.chats.change(chat.id, trashed=True)  # The next example has the same history.
    assert [each.id for each in found] == [chat.id]


def test_the_trash_is_not_searched_and_purging_leaves_no_trace(history, home):
    chat = add_chat(history, "zqxjsecret", *["a"] * 1500, title="zqxjsecret", trashed=True)
    write_unsent(history, (chat.id, ""), "zqxjsecret")
    kept = add_chat(history, "kept")
    assert history.chats.search("zqxj") == []
    assert history.chats.trash() == [chat]
    history.chats.purge([chat.id])
    assert history.chats.all() == [kept]
    assert not any(b"zqxj" in path.read_bytes() for path in home.glob("chats.sqlite*"))


def test_a_failing_migration_leaves_the_chats_as_they_were(history, home, monkeypatch):
    chat = add_chat(history, "q")
    history.close()
    with monkeypatch.context() as patch:
        patch.setitem(MIGRATIONS, max(MIGRATIONS) + 1, ("DELETE FROM chat", "NOT SQL"))
        with pytest.raises(UserError):
            history.chats.all()
    assert history.chats.all() == [chat]


def test_preferences_survive_a_bom_and_a_damaged_file_is_set_aside(tmp_path):
    path = tmp_path / "settings.json"
    path.write_bytes(b'\xef\xbb\xbf{"zoom": 120,\r\n"theme": 7}\r\n')
    preferences = Preferences(path)
    assert preferences.get("zoom", 100) == 120
    assert preferences.get("theme", "system") == "system"
    path.write_text('{"zoom": 1')
    preferences.set("theme", "dark")
    assert preferences.get("theme", "") == "dark"
    assert "damaged" in str(preferences.warnings[0])
    assert [aside.read_text() for aside in tmp_path.glob("*damaged*")] == ['{"zoom": 1']


def test_every_word_of_a_long_search_counts(history):
    add_chat(history, words := " ".join(f"w{n}" for n in range(60)))
    assert len(history.chats.all(words)) == 1
    assert history.chats.all(f"{words} absent") == []
    assert "at most" in inglenook("chats", "--search", "x" * 1001, status=1).stderr


def test_control_characters_in_a_title_are_spelt_out(history):
    add_chat(history, "q", title="a\x1b[2J\0b\r\nc\x9b 茶")
    assert inglenook("chats").stdout.endswith(" a\\x1b[2J\\x00b\\r\\nc\\x9b 茶\n")


def test_commits_reach_the_drive_itself_on_a_mac(history):
    with history.transaction() as db:
        assert db.execute("PRAGMA fullfsync").fetchone()[0] == 1
