"""Whole data folders, as the window and the commands of bb8dd92 and 3bc9131 left them.

Each archive has the folder, the user's own models beside it, and what that release printed of them.
"""

import json
import re
import zipfile
from pathlib import Path
from threading import Event as Cancel

import pytest

from inglenook.chat.presets import own_presets
from inglenook.core.files import chat_cache
from inglenook.core.settings.table import resolve_model
from inglenook.gui.theme import theme
from inglenook.storage.unsent import RAW_TEXT, read_unsent
from tests.gui.conftest import launch  # noqa: F401
from tests.storage.test_released_formats import RELEASED, only_fields_of
from tests.support.helpers import files_holding, inglenook, listed, shown_texts

pytestmark = pytest.mark.slow
both = pytest.mark.parametrize("version", [1, 2])
_WRITTEN_IN = "/tmp/sample"


@pytest.fixture
def version():
    return 2


@pytest.fixture(autouse=True)
def home(version, tmp_path, monkeypatch):
    def moved(match):
        return json.dumps(str(Path(f"{tmp_path}{match[1]}")), ensure_ascii=False)[1:-1]

    with zipfile.ZipFile(RELEASED / f"used-{version}.zip") as archive:
        archive.extractall(tmp_path)
    for path in tmp_path.glob("data/*.json"):
        path.write_text(re.sub(rf'{_WRITTEN_IN}([^"]*)', moved, path.read_text("utf-8")), "utf-8")
    monkeypatch.setenv("INGLENOOK_HOME", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def printed(tmp_path):
    return json.loads((tmp_path / "printed.json").read_bytes())


@pytest.fixture
def ids(printed):
    return {chat["title"]: chat["id"] for chat in printed["chats"]}


@pytest.fixture
def settings(home):
    return json.loads((home / "settings.json").read_bytes())


@both
def test_chats_and_models_are_printed_as_before(printed, tmp_path):
    exported = inglenook("export", "--format", "json")
    assert exported.stderr == ""
    assert only_fields_of(printed["export"], json.loads(exported.stdout)) == printed["export"]
    assert json.loads(inglenook("chats", "--json").stdout) == printed["chats"]
    models = json.dumps(listed(), ensure_ascii=False).replace("\\\\", "/")
    models = models.replace(tmp_path.as_posix(), _WRITTEN_IN)
    assert only_fields_of(printed["models"], json.loads(models)) == printed["models"]


@both
def test_every_value_of_presets_and_models_holds(settings, services):
    presets = {preset.name: preset.settings for preset in own_presets(services.preferences)}
    assert presets == settings["presets"]
    loaded, (saved,) = (
        services.spec_for(services.library.find("a/b")),
        settings["model_settings"].values(),
    )
    assert loaded.settings == resolve_model(saved)
    assert loaded.settings["context"] == 512
    assert services.take_warnings() == []


@both
def test_chats_go_on(ids, history):
    flags = ("--chat", ids["Tea 茶?"])
    prompt = json.loads(inglenook("run", "a/b", "More", *flags, "--show-prompt").stdout)["text"]
    assert prompt.startswith("<|im_start|>system\nBe brief.")
    inglenook("run", "a/b", "More", *flags)
    assert shown_texts(history, ids["Tea 茶?"]) == [
        "Tea 茶?",
        "Hello there.",
        "More",
        "Hello there.",
    ]
    cut = shown_texts(history, ids["Count"])[1]
    inglenook("run", "a/b", "--chat", ids["Count"], "--resume", "--context", 8192)
    assert cut.startswith("tick")
    assert shown_texts(history, ids["Count"])[1] == f"{cut}Hello there."


@both
def test_the_window_is_as_it_was_left(version, launch, settings, home):  # noqa: F811
    app = launch()
    app.wait(lambda: app.field.text() == "Unsent 草稿" and app.state.models.loaded)
    app.settle()
    assert app.texts[:3] == ["Edited question", "Hello there.", "Cut short"]
    assert app.state.models.current.name == "opened"
    assert theme().zoom == 120
    assert "Work" in app.rows
    assert "Forked" not in app.rows  # Its folder is folded.
    assert [file.name for file in app.state.attachments.files] == ["list.txt"] * (version - 1)
    app.ui.new_chat()
    app.wait(lambda: app.field.text() == "Not begun")
    kept = json.loads((home / "settings.json").read_bytes())
    for key in settings.keys() - {"last_chat", "downloads"}:
        assert only_fields_of(settings[key], kept[key]) == settings[key]


def test_the_model_is_given_the_same_prompt(printed, ids, history):
    shown = inglenook("run", "a/b", "More", "--chat", ids["First question"], "--show-prompt")
    assert json.loads(shown.stdout) == printed["prompt"]
    assert read_unsent(history)[RAW_TEXT] == "Once upon"


def test_a_paused_download_goes_on_where_it_was(launch, hub, tmp_path):  # noqa: F811
    hub.repos["c/d"] = {
        "d-Q8_0.gguf": (data := (tmp_path / "shelf/kept.gguf").read_bytes() + bytes(32))
    }
    app = launch()
    app.wait(lambda: app.state.downloads.tasks and app.state.serving.port == 8700)
    (task,) = app.state.downloads.tasks
    assert task.state == "paused"
    app.state.downloads.resume(task)
    app.wait(lambda: not app.state.downloads.tasks)
    assert hub.downloads == [("d-Q8_0.gguf", len(data) // 2)]
    assert (tmp_path / "data/models/c/d/d-Q8_0.gguf").read_bytes() == data


def test_emptying_the_trash_erases_the_old_cache_too(history, home):
    (chat,) = history.chats.trash()
    assert list(chat_cache.folder_of(chat.id).iterdir())
    assert files_holding(home, "zqxj")
    history.chats.purge([chat.id])
    history.finish_erasing(Cancel())
    assert not chat_cache.folder_of(chat.id).exists()
    assert files_holding(home, "zqxj") == []
