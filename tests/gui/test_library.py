"""The Models page, against a loopback hub."""

import shutil

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from inglenook.gui.state import downloads
from inglenook.gui.state.typed import undo
from inglenook.library.catalog import catalog
from inglenook.library.hub.references import Reference
from tests.support.hub import TOKEN, write_catalog_of
from tests.support.safetensors_folders import write_folder
from tests.support.seeing_models import seeing_model
from tests.support.tiny_models import scripted_model

TEA = Reference("maker/Tea-GGUF")


@pytest.fixture
def data(hub, hello_model):
    hub.repos[TEA.repo] = {
        "README.md": b"Brewed *slowly*",
        "tea-Q4_K_M.gguf": hello_model.read_bytes(),
    }
    return hello_model.read_bytes()


@pytest.fixture
def stock(hub, tmp_path, monkeypatch):
    """Puts stand-ins for the catalog's files on the hub, and their hashes in the catalog."""

    def stock(contents):
        hub.repos |= {
            entry.repo: {entry.file or "m-Q8_0.gguf": data} for entry, data in contents.items()
        }
        monkeypatch.setenv("INGLENOOK_CATALOG", write_catalog_of(hub, tmp_path / "models.toml"))

    return stock


def shown(app):
    return [label.text() for label in app.window.findChildren(QLabel) if label.isVisible()]


def look_up(app, text):
    app.ui.models_page.tabs.setCurrentIndex(0)
    QTest.keyClicks(app.ui.models_page.discover.search.field, f"{text}\r")
    app.settle()


def open_details(app, name):
    app.keys("Ctrl+Shift+M")
    app.settle()
    app.click(f"Details of {name}")
    app.settle()
    return app.ui.models_page.subpage


def partial_bytes(home):
    return sum(part.stat().st_size for part in home.glob("models/.partial/*/*.part"))


def test_first_run_a_refusal_leads_to_the_next_choice(launch, hub, data, stock):
    stock(dict.fromkeys(catalog(), data))
    app = launch()
    app.settle()
    discover = app.ui.models_page.discover
    best = discover.suggested[0]
    refused = best.entry
    assert QApplication.focusWidget() is best.button
    hub.refusals[refused.repo] = (403, "")
    app.keys("Return")
    assert QApplication.focusWidget() is best
    app.settle()
    assert any("refused access" in text for text in shown(app))
    app.click("Choose another")
    assert app.says(f"{refused.name} could not be downloaded, so here is another. The hub refused")
    second = discover.suggested[0].entry
    assert second is not refused
    assert QApplication.focusWidget() == discover.suggested[0].button
    assert {card.entry for card in discover.cards} == set(catalog())
    assert discover.embedder.button.accessibleName() == "Download Multilingual MiniLM"
    app.keys("Return")
    app.settle()
    assert QApplication.focusWidget() is app.field
    app.send("Hi")
    assert app.texts == ["Hi", "Hello there."]


def test_the_small_model_chats_while_the_large_one_downloads(launch, hub, data, stock, tmp_path):
    small, large = (
        next(e for e in catalog() if e.id == name) for name in ("qwen3-0.6b", "qwen3.5-9b")
    )
    stock({small: data, large: scripted_model(tmp_path / "l.gguf", ["Large"]).read_bytes()})
    hub.faults = ["stall"]
    app = launch()
    app.click(f"Download {large.name}")
    app.wait(hub.stalled.is_set)
    assert app.button(f"Downloading {large.name}")
    app.click(f"Download {small.name}")
    app.wait(app.page.isVisible)
    app.send("Hi", wait=False)
    app.wait(lambda: app.state.chat.messages and not app.state.chat_actions.busy)
    assert app.views[1].message.details.settings["temperature"] == 0.6
    assert app.ui.settings.editors["temperature"].control.value() == 0.6
    (task,) = app.state.downloads.tasks
    app.state.downloads.pause(task), app.state.downloads.resume(task)
    app.click("Chat with it")
    app.send("Again")
    assert app.texts == ["Hi", "Hello there.", "Again", "Large"]
    (other,) = (
        model for model in app.state.installed_models.usable if model != app.state.models.current
    )
    app.state.downloads.installed.emit(other)
    assert app.button("Chat with it")
    app.choose(other.label, menu=app.ui.picker.menu)
    assert not app.button("Chat with it")


def test_search_view_pause_quit_and_carry_on(launch, hub, data, home):
    hub.faults, hub.facts[TEA.repo] = ["stall", "stall"], {"tags": ["license:mit"]}
    app = launch()
    look_up(app, "tea")
    app.click(f"View {TEA.repo}")
    app.settle()
    assert app.ui.models_page.subpage.card.toPlainText().strip() == "Brewed slowly"
    assert {"Fits", "maker  ·  Licence: mit"} <= set(shown(app))
    assert app.says("a third of the size, the usual choice")
    app.click("Download")
    app.wait(lambda: partial_bytes(home) and app.state.downloads.tasks[0].fraction > 0.01)
    app.click("Pause Tea-GGUF  ·  Q4_K_M")
    app = launch()
    app.settle()
    (paused,) = app.ui.models_page.queue.rows.values()
    assert paused.status.text().startswith("Paused")
    assert paused.progress.value() > 0
    assert len(hub.downloads) == 1
    app.click("Resume Tea-GGUF  ·  Q4_K_M")
    app.wait(lambda: len(hub.downloads) == 2)
    app = launch()  # It was running at the quit, so it goes on by itself.
    app.settle()
    assert app.state.models.current.path.read_bytes() == data
    assert 0 < hub.downloads[1][1] <= hub.downloads[2][1]
    assert app.state.services.preferences.get("downloads", [None]) == []


def test_the_queue_takes_turns_and_cancel_frees_the_space(launch, hub, data, home, monkeypatch):
    monkeypatch.setattr(undo, "OFFERED_MS", 0)
    hub.repos |= {"a/b": {"b.gguf": data + bytes(32)}, "c/d": {"d.gguf": data + bytes(64)}}
    hub.faults = ["stall", "stall"]
    app = launch()
    for repo in (TEA.repo, "a/b", "c/d"):
        app.state.downloads.download(repo, Reference(repo))
    app.wait(
        lambda: len(hub.downloads) == 2 and len(list(home.glob("models/.partial/*/*.part"))) == 2
    )
    assert [task.state for task in app.state.downloads.tasks] == ["running", "running", "waiting"]
    app.click("Cancel a/b"), app.click(f"Cancel {TEA.repo}")
    app.settle()
    assert [m.name for m in app.state.installed_models.all] == ["d"]
    assert partial_bytes(home) == 0


def test_a_cancelled_download_can_be_got_back_until_its_offer_ends(launch, hub, data, home):
    hub.faults = ["stall"]
    app = launch()
    app.state.downloads.download("Tea", TEA)
    app.wait(lambda: partial_bytes(home) and app.state.downloads.tasks[0].begun)
    app.click("Pause Tea")
    app.settle()
    kept = partial_bytes(home)
    app.click("Cancel Tea")
    app.settle()
    assert "Paused" not in shown(app)
    app.keys("Ctrl+Z")
    assert app.says("Paused")
    assert partial_bytes(home) == kept
    app.click("Cancel Tea")
    app.click("Dismiss", app.ui.undo_bar)
    app.settle()
    assert partial_bytes(home) == 0
    assert app.state.services.preferences.get("downloads", [None]) == []


@pytest.mark.slow
def test_a_download_cancelled_just_before_a_kill_is_cleared_away(
    launch, hub, data, home, monkeypatch, tmp_path
):
    hub.faults = ["stall"]
    app = launch()
    app.state.downloads.download("Tea", TEA)
    app.wait(lambda: partial_bytes(home) and app.state.downloads.tasks[0].begun)
    app.click("Cancel Tea")
    app.settle()
    monkeypatch.setenv("INGLENOOK_HOME", str(left := shutil.copytree(home, tmp_path / "left")))
    assert partial_bytes(left)
    launch().settle()
    assert partial_bytes(left) == 0
    assert len(hub.downloads) == 1


def test_an_outage_is_waited_out(launch, hub, data, monkeypatch, home):
    monkeypatch.setattr(downloads, "RETRY_AFTER_MS", 100)
    hub.faults = ["stall"]
    app = launch()
    app.state.downloads.download("Tea", TEA)
    app.wait(lambda: partial_bytes(home) and app.state.downloads.tasks[0].begun)
    hub.refusals[TEA.repo] = (503, "")
    app = launch()
    app.wait(lambda: app.state.downloads.tasks[0].will_retry)
    hub.refusals.clear()
    app.wait(lambda: app.state.models.current)


def test_a_refused_search_does_not_blame_a_model(launch, hub):
    hub.endless["/api/models"] = (403, {"Content-Length": "2"}, b"{}", 0.1)
    app = launch()
    look_up(app, "tea")
    assert app.says("refused the search (HTTP 403)")


def test_the_mirror_is_one_click_away(launch, hub, mirror, data):
    mirror.repos = hub.repos
    hub.close()
    app = launch()
    app.state.downloads.download("Tea", TEA)
    app.click(f"Use {mirror.url.removeprefix('http://')}")
    app.wait(lambda: app.state.models.current)
    assert app.state.models.current.name == "tea"
    assert app.state.services.preferences.get("mirror", False)


def test_a_gated_repository_asks_for_a_token(launch, hub, data):
    hub.gated.add(TEA.repo)
    app = launch()
    look_up(app, f"https://huggingface.co/{TEA.repo}")
    assert not app.button("Download").isEnabled()
    app.click("Enter a token…")
    app.give_name(f" {TOKEN} ")
    app.click("Download")
    app.settle()
    assert app.state.models.current.name == "tea"
    app.keys("Ctrl+Shift+M")
    app.ui.models_page.show_repository(Reference(TEA.repo))
    app.settle()
    assert not app.button("Installed", app.ui.models_page.subpage).isEnabled()
    app.keys("Esc")
    assert app.ui.on_models_page()
    app.keys("Esc")
    assert app.field.hasFocus()


def test_another_apps_models_greet_a_newcomer_and_are_remembered(launch, hello_model, user_home):
    (folder := user_home / ".lmstudio/models/a/b").mkdir(parents=True)
    for name in "abcdefghi":
        shutil.copy(hello_model, folder / f"{name}-tea.gguf")
    app = launch()
    app.settle()
    installed = app.ui.models_page.installed
    assert app.state.models.current is None
    assert QApplication.focusWidget() == installed.list
    assert all(model.facts.memory for model in installed.list.models)
    installed.filter.setText("studio TEA")
    app.keys("Down", "Return")
    app = launch()
    assert app.state.models.current.name == "b tea"
    open_details(app, "a tea")
    assert not app.button("Delete…")


def test_details_a_template_of_ones_own_and_delete(launch, hello_model, home):
    (home / "models/a/b").mkdir(parents=True)
    shutil.copy(hello_model, home / "models/a/b/tea.gguf")
    app = launch()
    view = open_details(app, "tea")
    assert {"llama", "4096 tokens"} <= {text.replace(",", "") for text in shown(app)}
    assert "<|im_start|>" in view.template.text()
    for text, cause in (("{% if", "doesn't work"), ("Hello", "leaves the messages out")):
        view.template.set_text(text)
        app.click("Save the template")
        app.settle()
        assert cause in view.problem.message.text()
    view.template.set_text("{{ messages[-1].content }}")
    app.click("Save the template")
    app.settle()
    app.click("Chat")
    app.send("Hi")
    assert app.views[1].message.details.usage.prompt_tokens == 2
    open_details(app, "tea")
    app.click("Use the model's own")
    app.settle()
    assert app.state.models.settings == {}
    app.click("Delete…")
    app.click("Delete", app.dialog())
    app.settle()
    assert app.state.installed_models.all == []
    assert app.state.models.loaded_models == []
    assert list(home.rglob("*.gguf")) == []


def test_convert_quantise_add_a_folder_and_move(launch, tmp_path, hello_model):
    app = launch()
    app.settle()
    app.ui.models_page.tabs.setCurrentIndex(1)
    app.click("Convert…")
    app.give_file(write_folder(tmp_path / "Tiny", "Qwen3ForCausalLM"))
    app.click("Start")
    app.refocus()
    open_details(app, "Tiny · Q8_0")
    app.click("Quantise…")
    app.click("Advanced", app.dialog()), app.click("Requantise"), app.click("Start")
    app.refocus()
    app.keys("Esc")
    app.click("Folders…"), app.click("Add a folder…")
    app.give_file(hello_model.parent)
    (tmp_path / "drive").mkdir()
    app.state.choices.set("default_model", str(app.state.models.current.path))
    app.click("Move…")
    app.give_file(tmp_path / "drive")
    assert [
        (m.label, m.path.is_relative_to(tmp_path / "drive")) for m in app.state.installed_models.all
    ] == [
        ("Tiny · Q4_K_M", True),
        ("Tiny · Q8_0", True),
        ("hello", False),
    ]
    assert app.state.models.current == app.state.installed_models.all[1]
    assert app.state.choices["default_model"] == str(app.state.models.current.path)


def test_a_catalog_model_without_its_projector_can_be_given_it(launch, hub, home):
    (entry,) = (entry for entry in catalog() if entry.id == "qwen3.5-2b")
    model, projector = seeing_model(home / "models" / entry.repo)
    hub.repos[entry.repo] = {
        entry.file: model.read_bytes(),
        "mmproj-F16.gguf": projector.read_bytes(),
    }
    projector.unlink()
    app = launch(model.rename(model.with_name(entry.file)))
    app.ui.show_models()
    page = app.ui.models_page
    (card,) = (card for card in page.discover.cards if card.entry is entry)
    app.wait(lambda: card.button.text() == "Add vision")
    card.button.click()
    app.wait(lambda: card.button.text() == "Installed")
    assert "Sees pictures" in page.installed.list.item(0).text()
    assert app.state.models.current.sees
