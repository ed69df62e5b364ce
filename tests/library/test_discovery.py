"""Other apps' models, our own folder, and drives that come and go."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path
from threading import Event as Cancel

import platformdirs
import pytest

from inglenook.core.errors import CancelledError, UserError
from inglenook.library.discovery import walking
from inglenook.library.file_facts import DRY_RUN_DONE
from inglenook.library.inspection import inspect_models
from inglenook.library.moving import move_models
from inglenook.processes.child import drain
from inglenook.storage.records import Details
from tests.support.helpers import inglenook, listed
from tests.support.shaped_models import TINY, add_on, random_model
from tests.support.systems import ON_WINDOWS, UNDER_WINE, makes_links

pytestmark = pytest.mark.skipif("sys.platform == 'darwin'", reason="a Mac has other folders")


@pytest.fixture
def library(services):
    return services.library


@pytest.fixture
def put(hello_model):
    def put(path, data=None):
        path.parent.mkdir(parents=True, exist_ok=True)
        data = hello_model.read_bytes() if data is None else data
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    return put


def ollama(put, store, name, data, digest=None):
    blob = put(store / "blobs" / f"sha256-{hashlib.sha256(data).hexdigest()}", data)
    layers = [
        {"mediaType": "application/vnd.ollama.image.template", "digest": "sha256:" + "1" * 64},
        {
            "mediaType": "application/vnd.ollama.image.model",
            "digest": digest or blob.name.replace("-", ":"),
        },
    ]
    put(store / "manifests" / "registry" / name, json.dumps({"layers": layers}))
    return blob


def contents(folder):
    return {path: path.lstat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


def test_a_folder_in_the_settings_may_start_with_a_tilde(user_home, put, services, library):
    path = put(user_home / "models/tea.gguf")
    services.preferences.set("added_folders", ["~/models", "~nobody-at-all/models"])
    assert [model["path"] for model in listed()] == [str(path)]
    library.watch_folder(path.parent, wanted=False)
    assert library.models() == []


def test_every_apps_models_are_listed_and_run_in_place(user_home, put, hello_model):
    home, data = user_home, hello_model.read_bytes()
    put(home / ".lmstudio/models/maker/Tea-GGUF/Tea-Q4_K_M.gguf")
    for tag in ("8b", "latest"):
        ollama(put, home / ".ollama/models", f"library/tea/{tag}", data)
    jan = home / ".local/share/Jan/data"
    put(jan / "llamacpp/models/maker/tea/model.gguf")
    described = "\ufeffmodel_path: llamacpp/models/maker/tea/model.gguf\r\nname: 绿茶 7B\r\n"
    put(jan / "llamacpp/models/maker/tea/model.yml", described)
    put(home / ".local/share/nomic.ai/GPT4All/tea.Q4_0.GGUF")
    put(platformdirs.user_cache_path() / "llama.cpp/no-extension")
    repo = home / ".cache/huggingface/hub/models--maker--Tea-GGUF"
    (link := repo / "snapshots/abc/tea-Q8_0.gguf").parent.mkdir(parents=True)
    if ON_WINDOWS:  # There, the hub's library copies, unless the user may make links.
        put(link)
    else:
        link.symlink_to(put(repo / "blobs" / ("a" * 64)))
        link.with_name("dangling.gguf").symlink_to(repo / "blobs/gone")
    before = contents(home)
    assert [(m["id"], m["name"], m["source"]) for m in listed()] == [
        ("lm-studio:maker/Tea-GGUF/Tea-Q4_K_M.gguf", "Tea", "lm-studio"),
        ("ollama:tea:8b", "tea:8b", "ollama"),
        ("jan:maker/tea", "绿茶 7B", "jan"),
        ("gpt4all:tea.Q4_0.GGUF", "tea", "gpt4all"),
        ("huggingface-cache:maker/Tea-GGUF/tea-Q8_0.gguf", "tea", "huggingface-cache"),
        ("llama.cpp:no-extension", "no extension", "llama.cpp"),
    ]
    assert inglenook("run", "ollama:tea:8b", "Hi").stdout == "Hello there.\n"
    assert inglenook("pull", "maker/Tea-GGUF:Q8_0").stdout == f"{link}\n"
    assert contents(home) == before


def test_folders_that_were_moved_are_followed(user_home, put, library, monkeypatch, tmp_path):
    put(user_home / ".lmstudio-home-pointer", f'"{tmp_path / "studio"}"\r\n')
    put(
        tmp_path / "studio/settings.json",
        "\ufeff" + json.dumps({"downloadsFolder": str(tmp_path / "a")}),
    )
    chosen = (tmp_path / "b").as_posix()
    put(user_home / ".config/nomic.ai/GPT4All.ini", f"[General]\r\nmodelPath={chosen}\r\n")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "c"))
    monkeypatch.setenv("LLAMA_CACHE", str(tmp_path / "d"))
    paths = [put(tmp_path / name / "m.gguf") for name in "abcd"]
    assert [model.path for model in library.models()] == paths


def test_only_whole_chat_models_are_offered(library, put, tmp_path, hello_model):
    library.watch_folder(folder := tmp_path / "mine")
    data = hello_model.read_bytes()
    for name in ("m.gguf.part", "incomplete-m.gguf", "mmproj-F16.gguf", "lone-00001-of-00002.gguf"):
        put(folder / name)
    put(folder / "cut.gguf", data[:-10])
    put(folder / "page.gguf", "<html>")
    add_on(folder / "eyes.gguf", "clip", {})
    add_on(folder / "painter.gguf", "flux", {})
    random_model(folder / "embedder.gguf", metadata={"llama.pooling_type": 3})
    random_model(folder / "bert.gguf", replace(TINY, architecture="nomic-bert"))
    random_model(folder / "split.gguf", split_max_tensors=20)
    ollama(put, folder / "store", "library/trap/1", data, digest="sha256:../../m.gguf.part")
    put(folder / "store/manifests/registry/library/broken/1", "{")
    (folder / "loop").symlink_to(folder)
    (folder / "twin.gguf").symlink_to(put(folder / "a.gguf"))
    models = library.models(patience_s=60)
    assert [model.name for model in models] == ["a", "split"]
    assert models[1].size_bytes == sum(p.stat().st_size for p in folder.glob("split-*"))


def test_details_are_learnt_once_and_again_after_a_change(library, put, tmp_path, home):
    library.watch_folder(tmp_path / "mine")
    path = put(tmp_path / "mine/a.gguf")
    random_model(tmp_path / "mine/b.gguf", replace(TINY, architecture="unheard-of"))
    assert [model.facts.parameters for model in library.models(patience_s=0)] == [0, 0]
    inspect_models(library.index, lambda: None, Cancel())
    known, unknown = (model.facts for model in library.models(patience_s=0))
    assert known.step == DRY_RUN_DONE
    assert known.known_architecture is True
    assert unknown.known_architecture is False
    assert known.memory[0] > 0 < known.parameters
    random_model(path)
    assert library.models(patience_s=0)[0].facts.memory is None
    (home / "model-index.json").write_text('{"files-2": [1, {"model": {}}]}')
    assert len(library.models()) == 2


def test_a_folder_of_too_many_files_says_so(library, put, tmp_path, monkeypatch):
    monkeypatch.setattr(walking, "MAX_ENTRIES", 1)
    library.watch_folder(tmp_path / "all")
    put(tmp_path / "all/a.gguf"), put(tmp_path / "all/deep/b.gguf")
    assert [m.name for m in library.models()] == ["a"]
    assert library.too_large == [tmp_path / "all"]


@makes_links
def test_a_linked_owners_folder_is_listed_and_not_deleted(library, put, user_home, home):
    elsewhere = put(user_home / "drive/b/far.gguf")
    (home / "models").mkdir(parents=True)
    (home / "models/a").symlink_to(user_home / "drive")
    (model,) = library.models()
    assert model.id == "a/b:far"
    with pytest.raises(UserError, match="its own app"):
        library.delete(model)
    assert elsewhere.exists()


@makes_links
def test_only_our_own_files_are_deleted(library, put, user_home, home):
    theirs = put(user_home / ".lmstudio/models/a/b/theirs.gguf")
    put(home / "models/a/b/ours.gguf")
    (home / "models/link.gguf").symlink_to(linked := put(user_home / "linked.gguf"))
    *own, foreign = library.models()
    with pytest.raises(UserError, match="its own app"):
        library.delete(foreign)
    for model in own:
        library.delete(model)
    assert theirs.exists()
    assert linked.exists()
    assert list((home / "models").iterdir()) == []


def move(services, target, cancel=None):
    job = move_models(
        services.library,
        services.preferences,
        services.history,
        target,
        lambda: None,
        cancel or Cancel(),
    )
    return drain(job, lambda _event: None)


@pytest.mark.parametrize("same_drive", [True, False])
def test_the_folder_moves_whole_or_not_at_all(
    services, library, put, home, tmp_path, monkeypatch, hello_model, same_drive
):
    def refuse(*_):
        raise OSError

    if not same_drive:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    put(home / "models/a/b/m.gguf"), put(home / "models/loose.gguf")
    theirs = put(tmp_path / "drive/theirs.gguf")
    library.set_load_settings(library.models()[1], {"context": 300})
    (stop := Cancel()).set()
    with pytest.raises(CancelledError):
        move(services, theirs.parent, stop)
    assert library.folder == home / "models"
    assert list(theirs.parent.rglob("*.gguf*")) == [theirs]
    with pytest.raises(UserError, match="into itself"):
        move(services, home / "models/a")
    assert move(services, theirs.parent) == library.folder == theirs.parent / "Inglenook models"
    downloaded, loose = library.models()
    assert downloaded.id == "a/b:m"
    assert downloaded.path.read_bytes() == hello_model.read_bytes()
    assert library.load_settings(loose) == {"context": 300}
    assert list((home / "models").iterdir()) == []


@makes_links
def test_a_folder_that_is_another_apps_is_never_emptied(services, library, put, home, user_home):
    theirs = put(user_home / ".lmstudio/models/a/b/theirs.gguf")
    (empty := platformdirs.user_cache_path() / "llama.cpp").mkdir(parents=True)
    home.mkdir(), (home / "models").symlink_to(user_home / ".lmstudio/models")
    with pytest.raises(UserError, match="its own app"):
        library.delete(library.models()[0])
    assert move(services, empty) == empty / "Inglenook models"
    assert [model.path.resolve() for model in library.models()] == [theirs]


def test_a_move_replaces_nothing_and_keeps_track_of_an_absent_drive(services, put, home, tmp_path):
    put(home / "models/m.gguf")
    move(services, tmp_path / "drive/ours")
    (tmp_path / "drive").replace(tmp_path / "away")
    other = put(move(services, tmp_path / "new") / "m.gguf", b"another")
    (tmp_path / "away").replace(tmp_path / "drive")
    assert [model.path for model in services.library.models()] == [tmp_path / "drive/ours/m.gguf"]
    services.library.watch_folder(tmp_path / "drive/ours", wanted=False)
    with pytest.raises(UserError, match="nothing was moved"):
        move(services, tmp_path / "drive/ours")
    assert other.read_bytes() == b"another"


def test_a_failed_read_hides_nothing_for_good(library, put, tmp_path):
    library.watch_folder(put(tmp_path / "drive/m.gguf").parent)
    library.models(patience_s=0)
    (tmp_path / "drive").replace(tmp_path / "away")
    inspect_models(library.index, lambda: None, Cancel())
    (tmp_path / "away").replace(tmp_path / "drive")
    assert len(library.models()) == 1


def test_a_second_ollama_tag_is_another_name_for_the_first(library, put, user_home, hello_model):
    for tag in ("latest", "8b"):
        ollama(put, user_home / ".ollama/models", f"library/tea/{tag}", hello_model.read_bytes())
        assert library.find(f"ollama:tea:{tag}").id == "ollama:tea:latest"


def test_an_unplugged_drive_shows_its_models_as_unavailable(
    services, put, home, tmp_path, hub, user_home
):
    put(home / "models/a/b/m.gguf")
    move(services, tmp_path / "drive/ours")
    services.library.watch_folder(put(tmp_path / "drive/theirs/t.gguf").parent)
    put(user_home / ".lmstudio/models/a/b/uninstalled.gguf")
    assert len(listed()) == 3
    shutil.rmtree(user_home / ".lmstudio")
    (tmp_path / "drive").replace(tmp_path / "away")
    assert listed() == []
    assert [m["available"] for m in listed("--all")] == [False, False]
    assert inglenook("models").stdout.count("(unavailable)") == 2
    assert "plug in the drive" in inglenook("run", "a/b:m", "Hi", status=1).stderr
    hub.repos["c/d"] = {"d.gguf": b"GGUF"}
    assert "Plug in its drive" in inglenook("pull", "c/d", status=1).stderr
    (tmp_path / "away").replace(tmp_path / "drive")
    assert len(listed()) == 2


def test_all_that_names_a_moved_file_follows_it(services, library, history, put, home, tmp_path):
    old, preferences = put(home / "models/Converted/茶.gguf"), services.preferences
    (home / "models/link.gguf").symlink_to(old)
    other = str(home / "models of mine/a.gguf")
    add_ons = {"draft_model": [str(old)], "lora": [f"{old}:0.5", other]}
    preferences.set("model_settings", {str(old): add_ons})
    preferences.set("default_model", str(old))
    preferences.set("presets", {"Tea": {"model": str(old)}})
    history.projects.create("Tea", model=str(old), embedder=str(old))
    chat = history.chats.create("Tea", {}, {"model": str(old)})
    answer = history.messages.add(chat.id, None, "assistant", "Hi", details=Details(str(old)))

    new = str(move(services, tmp_path / "new") / "Converted/茶.gguf")
    assert UNDER_WINE or (tmp_path / "new/link.gguf").samefile(new)  # Wine makes no links.
    settings = library.load_settings(library.find(new))
    assert settings == {"draft_model": [new], "lora": [f"{new}:0.5", other]}
    assert preferences.get("default_model", "") == new
    assert preferences.get("presets", {}) == {"Tea": {"model": new}}
    assert history.projects.get("Tea").model == history.projects.get("Tea").embedder == new
    assert history.chats.get(chat.id).details["model"] == new
    assert history.messages.branch(answer.id)[0].details.model == new


def test_what_names_a_file_that_stays_is_left_alone(services, put, home, tmp_path):
    put(home / "models/m.gguf")
    staying = str(move(services, tmp_path / "drive/ours") / "m.gguf")
    services.preferences.set("model_settings", {"a": {"projector": [staying]}})
    (tmp_path / "drive").replace(tmp_path / "away")
    move(services, tmp_path / "new")
    assert services.preferences.get("model_settings", {}) == {"a": {"projector": [staying]}}
