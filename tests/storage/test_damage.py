"""Backups, and what becomes of a damaged database."""

import json
import os
import sqlite3
import time
from contextlib import closing
from threading import Event as Cancel
from threading import Thread

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inglenook.core.errors import CancelledError, UserError
from inglenook.core.messages import Attachment
from inglenook.storage.database.uri import address_of, connect
from inglenook.storage.exporters.own_json import json_document
from inglenook.storage.history import History
from inglenook.storage.recovery import salvage
from inglenook.storage.unsent import read_unsent, write_unsent
from tests.support.helpers import add_chat, inglenook, shown_texts
from tests.support.systems import makes_links, replaces_an_open_file

PAGE = 4096


def contents(history):
    return {chat.title: shown_texts(history, chat.id) for chat in history.chats.all()}


def fill(history, numbers):
    with history.transaction(write=True):
        for n in numbers:
            add_chat(history, f"question{n}", f"answer{n} " * 10 * n, "and?", title=f"chat{n}")


def overwrite(path, at, junk):
    with path.open("r+b") as file:
        file.seek(at)
        file.write(junk)


def root_page(history, name):
    with history.transaction() as db:
        query = "SELECT rootpage FROM sqlite_master WHERE name = ?"
        return PAGE * (db.execute(query, (name,)).fetchone()[0] - 1)


@pytest.mark.parametrize("junk", [b"", b"not a database" * 100])
def test_a_ruined_file_is_set_aside_and_the_backup_takes_its_place(history, home, junk):
    fill(history, range(3))
    history.back_up(Cancel())
    before = contents(history)
    for times in (1, 2):
        history.close()
        (home / "chats.sqlite").write_bytes(junk)
        done = inglenook("chats", "--search", "question2", "--json")
        assert "was damaged" in done.stderr
        assert len(json.loads(done.stdout)) == 1
        assert [path.read_bytes() for path in home.glob("damaged/*.sqlite")] == [junk] * times
        assert contents(history) == before


@pytest.mark.parametrize("name", ["message_by_parent", "chat"])
def test_what_is_newer_than_any_backup_is_salvaged(history, home, name):
    fill(history, range(3))
    texts, at = sorted(contents(history).values()), root_page(history, name)
    history.close()
    overwrite(home / "chats.sqlite", at, b"\xff" * PAGE)
    with pytest.raises(UserError, match="had to be repaired"):
        contents(history)
    assert sorted(contents(history).values()) == texts
    assert len(history.warnings) == 1


def go_back_to_the_backup_by_hand(history, home):
    history.back_up(Cancel())
    history.close()
    next(home.glob("backups/*.sqlite")).replace(home / "chats.sqlite")


@pytest.mark.parametrize("restored", [False, True])
@pytest.mark.parametrize("size", [16, 100, PAGE])
def test_a_ruined_first_page_costs_no_message_even_without_a_backup(history, home, size, restored):
    fill(history, range(60))
    if restored:
        go_back_to_the_backup_by_hand(history, home)
    fill(history, [60])
    history.chats.set_draft_attachments(None, [Attachment("a.txt", "Tea")])
    before = contents(history)
    history.close()
    overwrite(home / "chats.sqlite", 0, b"\xff" * size)
    assert contents(history) == before
    assert len(history.warnings) == 1
    assert size == PAGE or history.chats.draft_attachments(None)
    assert not (home / "chats.salvaging").exists()


def test_a_newer_file_is_refused_untouched_even_with_a_ruined_header(history, home):
    fill(history, [1])
    history.close()
    overwrite(path := home / "chats.sqlite", 60, (9).to_bytes(4))
    overwrite(path, 0, b"\xff" * 16)
    before = path.read_bytes()
    with pytest.raises(UserError, match=r"newer Inglenook saved the chats in .*chats\.sqlite"):
        contents(history)
    assert path.read_bytes() == before


def test_a_backup_that_is_put_back_by_hand_lets_readers_and_writers_meet(history, home):
    fill(history, [1])
    go_back_to_the_backup_by_hand(history, home)
    history.chats.all()
    with closing(sqlite3.connect(home / "chats.sqlite")) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM chat").fetchone()
        fill(history, [2])
    assert len(contents(history)) == 2


def test_emptying_the_trash_sweeps_up_after_a_killed_repair(history, home):
    chat = add_chat(history, "Secret")
    (home / "chats.salvaging").mkdir()
    for name in ("chats.salvaging/copy", "chats.rebuilding"):
        (home / name).write_text("Secret")
    history.chats.purge([chat.id])
    assert not [*home.glob("chats.salv*"), *home.glob("chats.rebuil*")]


@settings(max_examples=40)
@given(st.floats(0, 1), st.sampled_from([b"\0", b"\xff", b"\x05", b"cut"]))
@pytest.mark.slow
def test_damage_to_any_page_loses_nothing_that_was_backed_up(tmp_path_factory, share, junk):
    path = tmp_path_factory.mktemp("pages") / "chats.sqlite"
    with closing(History(path)) as history:
        fill(history, range(60))
        history.back_up(Cancel())
        before = contents(history)
        history.close()
        at = PAGE * int(share * (path.stat().st_size // PAGE - 1))
        os.truncate(path, at) if junk == b"cut" else overwrite(path, at, junk * PAGE)
        try:
            contents(history), history.chats.search("answer7")
        except UserError:
            assert history.warnings
        assert contents(history) == before
        assert [hit.chat.title for hit in history.chats.search("answer7")] == ["chat7"]


def test_closing_lets_go_of_the_file_though_a_query_is_half_read(tmp_path):
    with closing(connect(address_of(copy := tmp_path / "copy.sqlite"))) as db:
        db.execute("CREATE TABLE numbers AS VALUES (1), (2), (3)")
        next(rows := db.execute("SELECT * FROM numbers"))
    copy.rename(tmp_path / "moved.sqlite")
    assert not any("moved.sqlite" in file.path for file in psutil.Process().open_files()), rows


def test_lost_messages_leave_the_rest_of_their_chat_in_order(history, home):
    texts = [f"{n:03} " * 200 for n in range(60)]
    chat = add_chat(history, *texts)
    history.close()
    data = (home / "chats.sqlite").read_bytes()
    overwrite(home / "chats.sqlite", data.index(b'"030 030') // PAGE * PAGE, b"\xff" * PAGE)
    with pytest.raises(UserError):
        shown_texts(history, chat.id)
    left = shown_texts(history, chat.id)
    assert left == sorted(left)
    assert 1 <= len(set(texts) - set(left)) <= 5
    assert json.loads("".join(json_document(history, history.chats.all())))


@replaces_an_open_file
def test_another_process_moves_over_to_the_repaired_file(history, home):
    fill(history, [1])
    at = root_page(history, "message_by_parent")
    history.close()
    history.chats.all()
    overwrite(home / "chats.sqlite", at, b"\xff" * PAGE)
    assert "was damaged" in inglenook("export", "--format", "md", status=1).stderr
    fill(history, [2])
    assert inglenook("export", "--format", "md").stdout.count("question") == 2


def test_backups_rotate_and_damage_replaces_none(history, home):
    fill(history, [1])
    (backups := home / "backups").mkdir()
    for day in (1, 2, 3):
        (old := backups / f"chats-2020-01-0{day}.sqlite").write_text("old")
        os.utime(old, (1, 1))
    history.back_up(Cancel())
    *kept, today = sorted(backups.glob("*.sqlite"))
    assert [path.stem[-1] for path in kept] == ["2", "3"]
    fill(history, [2])
    saved = today.read_bytes()
    history.back_up(Cancel())  # Not due for an hour.
    os.utime(today, (time.time() - 4000,) * 2)
    at = root_page(history, "message")
    history.close()
    history.chats.all()
    overwrite(home / "chats.sqlite", at, b"\xff" * PAGE)
    history.back_up(Cancel())
    assert today.read_bytes() == saved
    assert len(history.warnings) == 1
    assert contents(history)["chat1"][0] == "question1"


def test_a_missing_file_or_a_garbled_row_displaces_no_backup(history, home):
    fill(history, [1])
    history.back_up(Cancel())
    before, (backup,) = contents(history), home.glob("backups/*.sqlite")
    history.close()
    (path := home / "chats.sqlite").unlink()
    assert contents(history) == before
    history.close()
    overwrite(path, path.read_bytes().index(b'"question1"'), b"\0")
    os.utime(backup, (1, 1))
    history.chats.all()
    history.back_up(Cancel())
    assert contents(history) == before
    assert len(history.warnings) == 2


def test_an_answer_that_lost_its_row_overwrites_no_other(history, home):
    chat = add_chat(history, "Tea?", "")
    live, at = history.messages.tree(chat.id)[1], root_page(history, "message")
    history.close()
    overwrite(home / "chats.sqlite", at, b"\xff" * PAGE)
    with pytest.raises(UserError, match="repaired"):
        history.messages.save(live)
    other = add_chat(history, "Milk?", "No.")
    with pytest.raises(UserError, match="Copy it"):
        history.messages.save(live)
    assert shown_texts(history, other.id) == ["Milk?", "No."]


@replaces_an_open_file
def test_a_write_waits_for_a_repair(history, home, monkeypatch):
    fill(history, [1])
    at, real = root_page(history, "message_by_parent"), salvage.salvage
    history.close()
    with closing(History(home / "chats.sqlite")) as other:
        other.chats.all()
        writer = Thread(target=write_unsent, args=(other, (None, ""), "Typed meanwhile"))
        monkeypatch.setattr(
            salvage, "salvage", lambda *paths: (real(*paths), writer.start(), writer.join(0.5))
        )
        overwrite(home / "chats.sqlite", at, b"\xff" * PAGE)
        with pytest.raises(UserError, match="repaired"):
            contents(history)
        writer.join()
    assert read_unsent(history)[None, ""] == "Typed meanwhile"


def test_deleted_text_leaves_the_backups_at_the_next_start_at_the_latest(history, home):
    chat = add_chat(history, "zqxjsecret")
    history.back_up(Cancel())
    history.chats.purge([chat.id])
    history.close()
    inglenook("chats")
    assert [b"zqxj" in path.read_bytes() for path in home.glob("backups/*.sqlite")] == [False]


def test_a_backup_can_be_stopped(history, home):
    with history.transaction(write=True) as db:
        db.executemany("INSERT INTO draft VALUES (?, 'x')", [(str(n),) for n in range(60_000)])
    (cancel := Cancel()).set()
    with pytest.raises(CancelledError):
        history.back_up(cancel)
    assert [path.name for path in home.glob("backups/*") if path.stat().st_size] == []


def test_a_newer_database_is_refused_untouched(history, home):
    fill(history, [1])
    history.close()
    with closing(sqlite3.connect(path := home / "chats.sqlite")) as db:
        db.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    assert "newer Inglenook" in inglenook("chats", status=1).stderr
    assert path.read_bytes() == before
    assert list(home.glob("*/*.sqlite")) == []


@pytest.mark.parametrize("from_a_release", [False, True])
def test_a_backup_from_the_future_is_not_taken_for_the_newest(history, home, from_a_release):
    def back_up_as(name, year):
        history.back_up(Cancel())
        made = home / time.strftime("backups/chats-%Y-%m-%d.sqlite")
        if from_a_release:
            overwrite(made, 68, bytes(4))  # Those have no serial number.
        os.utime(made, ((year - 1970) * 365 * 86400,) * 2)
        made.rename(made.with_name(name))

    fill(history, [1])
    back_up_as("chats-2099-01-01.sqlite", 2099)
    fill(history, [2])
    back_up_as("chats-2020-01-01.sqlite", 2020)
    history.close()
    (home / "chats.sqlite").write_bytes(bytes(PAGE))
    assert sorted(contents(history)) == ["chat1", "chat2"]


def test_backups_from_the_future_are_rotated_out_in_their_turn(history, home):
    chat = add_chat(history, "Tea?")
    for name in ("2099-01-01", "2098-01-01", "2001-01-01", "2000-01-01"):
        history.chats.change(chat.id, title=name)
        history.back_up(Cancel())
        os.utime(made := home / time.strftime("backups/chats-%Y-%m-%d.sqlite"), (1, 1))
        made.rename(made.with_name(f"chats-{name}.sqlite"))
    assert not (home / "backups/chats-2099-01-01.sqlite").exists()
    history.close()
    (home / "chats.sqlite").unlink()
    assert list(contents(history)) == ["2000-01-01"]


@makes_links
def test_a_linked_database_is_repaired_where_it_lies(history, home, tmp_path):
    fill(history, [1])
    history.back_up(Cancel())
    history.close()
    (link := home / "chats.sqlite").unlink()
    (real := tmp_path / "mine.db").write_bytes(bytes(PAGE))
    link.symlink_to(real)
    assert list(contents(history)) == ["chat1"]
    assert link.resolve() == real
