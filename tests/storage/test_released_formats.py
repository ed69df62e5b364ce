"""Each folder in `released` was written by the version that introduced its format."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import astuple
from pathlib import Path

import pytest

from inglenook.chat.presets import Preset, own_presets
from inglenook.core.errors import disk_full
from inglenook.core.messages import Attachment
from inglenook.storage.database.file import DatabaseFile
from inglenook.storage.database.migrations import MIGRATIONS
from inglenook.storage.exporters.own_json import json_document
from inglenook.storage.importers.importing import import_files
from inglenook.storage.unsent import read_unsent
from tests.support.parts import ANSWER, PICTURE, PNG, QUESTION, shown_parts

RELEASED = Path(__file__).parent / "released"
REMOTE = "http://cluster.invalid:8000/v1#big"


def only_fields_of(old, new):
    """A later version may add fields to an export, but keeps every one."""
    if isinstance(old, dict):
        return {name: only_fields_of(old[name], new[name]) for name in old}
    if isinstance(old, list):
        return [only_fields_of(*pair) for pair in zip(old, new, strict=True)]
    return new


def assert_holds(history, export):
    chats = json.loads("".join(json_document(history, history.chats.all())))
    released = json.loads(export.read_bytes())
    assert only_fields_of(released, chats) == released
    assert [hit.match for hit in history.chats.search("茶 cafe")] == ["茶"]


@pytest.mark.parametrize("version", MIGRATIONS)
def test_a_stored_folder_opens_whole(version, home, services):
    shutil.copytree(RELEASED / str(version), home)
    chats = services.history.chats
    assert_holds(services.history, home / "export.json")
    assert read_unsent(services.history)[chats.all()[0].id, ""] == "And milk?"
    assert chats.trash()[0].title == "Old"
    assert own_presets(services.preferences) == [Preset("Terse", {"max_tokens": 64})]


@pytest.mark.parametrize("version", MIGRATIONS)
def test_an_export_imports_whole(version, history):
    export = RELEASED / str(version) / "export.json"
    import_files(history, [export], lambda _progress: None)
    assert_holds(history, export)


def test_models_servers_and_their_settings_open_too(home, services, hello_model):
    shutil.copytree(RELEASED / "2", home)
    (folder := home / "models/a/b").mkdir(parents=True)
    shutil.copy(hello_model, folder / "b-Q8_0.gguf")
    local, remote = services.library.find("a/b:Q8_0"), services.library.find(REMOTE)
    assert services.library.models() == [local, remote]
    assert services.spec_for(local).settings["context"] == 512
    assert remote.server[0].key_variable == "KEY"


def test_probabilities_and_waiting_attachments_open_too(home, history):
    shutil.copytree(RELEASED / "2", home)
    chat = history.chats.all()[0]
    assert history.traces.get(chat.leaf_id).logprobs[0].top[0].data == b"\xe8"
    assert [file.text for file in history.chats.draft_attachments(chat.id)] == ["Milk"]


def test_every_type_of_part_opens_too(home, history):
    shutil.copytree(RELEASED / "3", home)
    chat = history.chats.all()[1]
    assert shown_parts(history, chat.id) == [QUESTION, ANSWER]
    assert history.blobs.get(PICTURE.sha256) == PNG
    assert history.chats.draft_attachments(chat.id) == (PICTURE, Attachment("list.txt", "Socks"))
    assert history.traces.get(chat.leaf_id).assistant_prefill.parts == ANSWER[:6]


def test_no_stored_figure_is_read_as_zero(home, history):
    shutil.copytree(RELEASED / "3", home)
    details = history.messages.branch(history.chats.all()[1].leaf_id)[-1].details
    assert astuple(details.usage) == (9, 8, 7, 0.5, 30.0, 6, 5)
    assert astuple(details.parts_done) == (11, 4, 3, 2, ())


def keep_as_backup(home):
    (home / "backups").mkdir()
    with closing(sqlite3.connect(home / "chats.sqlite")) as db:
        db.execute("VACUUM INTO ?", [str(home / "backups/chats-2026-01-01.sqlite")])


@pytest.mark.parametrize("version", MIGRATIONS)
def test_a_backup_repairs_a_history_that_was_upgraded_since(version, home, history):
    shutil.copytree(RELEASED / str(version), home)
    keep_as_backup(home)
    history.chats.all()
    history.close()
    (home / "chats.sqlite").write_bytes(bytes(9000))
    assert_holds(history, home / "export.json")
    assert len(history.warnings) == 1


@pytest.mark.parametrize("ruined_bytes", [100, 4096])
@pytest.mark.parametrize("version", MIGRATIONS)
def test_a_file_that_was_damaged_before_its_upgrade_is_salvaged(
    version, ruined_bytes, home, history
):
    shutil.copytree(RELEASED / str(version), home)
    with (home / "chats.sqlite").open("r+b") as file:
        file.write(b"\xff" * ruined_bytes)
    assert_holds(history, home / "export.json")
    assert read_unsent(history)[history.chats.all()[0].id, ""] == "And milk?"


def test_a_repair_keeps_projects(home, history):
    shutil.copytree(RELEASED / "3", home)
    keep_as_backup(home)
    (home / "chats.sqlite").write_bytes(bytes(9000))
    with history.transaction() as db:
        assert [name for (name,) in db.execute("SELECT name FROM project")] == ["Travel"]


@pytest.mark.parametrize(("version", "waiting"), [(1, []), (2, ["Milk"])])
def test_a_file_that_cannot_be_upgraded_is_read(version, waiting, home, history, monkeypatch):
    def refuse(_file):
        raise disk_full(home) from OSError()

    shutil.copytree(RELEASED / str(version), home)
    monkeypatch.setattr(DatabaseFile, "open", refuse)
    assert_holds(history, home / "export.json")
    files = history.chats.draft_attachments(history.chats.all()[0].id)
    assert [file.text for file in files] == waiting
