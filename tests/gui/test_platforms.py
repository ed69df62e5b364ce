"""Updates, the advice for NVIDIA cards, the Mac's menu bar, and each system's keys."""

import sys

from PySide6.QtGui import QAction, QDesktopServices, QGuiApplication

from inglenook.engines.hardware.devices import Device
from inglenook.gui.app.menu_bar import MenuBar
from inglenook.gui.state.commands import Section
from tests.support.seeing_models import picture, seeing_model
from tests.support.tiny_models import scripted_model


def test_a_model_that_is_too_new_leads_to_the_download_page(
    launch, releases, tmp_path, monkeypatch
):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    app = launch(scripted_model(tmp_path / "m.gguf", architecture="unheard-of"))
    app.wait(lambda: app.button("Check for updates"))
    assert releases.requests == []
    app.click("Check for updates")
    app.click("Open the download page")
    assert opened == [f"{releases.page}/latest"]


def test_so_does_a_projector_that_is_too_new(launch, tmp_path):
    model, projector = seeing_model(tmp_path / "seer")
    projector.write_bytes(projector.read_bytes().replace(b"qwen3vl_merger", b"qwen9vl_merger"))
    (photo := tmp_path / "photo.png").write_bytes(picture(1).data)
    app = launch(model)
    app.settle()
    app.page.chips.attach([photo])
    app.send("What is it?")
    app.wait(lambda: app.button("Check for updates"))
    assert "Update Inglenook" in app.ui.banner.message.text()


def test_the_daily_check_waits_for_consent_and_tells_of_a_version_once(launch, releases, services):
    app = launch()
    app.settle()
    assert releases.requests == []
    app.keys("Ctrl+,")
    app.click("Check for updates daily", app.dialog())
    app.wait(lambda: "99.1.0 is out" in app.ui.banner.message.text())
    app.close_dialog()
    launch().settle()
    assert len(releases.requests) == 1
    services.preferences.update("updates", {}, lambda last: last | {"checked_at": 0})
    (app := launch()).settle()
    assert len(releases.requests) == 2
    assert "99.1.0" not in app.ui.banner.message.text()


def test_an_nvidia_owner_hears_once_of_the_add_on(launch, releases, monkeypatch):
    app, card = launch(), Device("Vulkan0", "gpu", 8 * 10**9, 7 * 10**9, "NVIDIA GeForce RTX 3060")
    app.settle()
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    app.ui.update_news.advise_on([card])
    app.wait(lambda: app.button("Open the download page"))
    assert "CUDA add-on" in app.ui.banner.message.text()
    app.ui.banner.hide()
    app.ui.update_news.advise_on([card])
    app.settle()
    assert app.ui.banner.isHidden()


def test_the_macs_menu_bar_has_every_command_and_edits_the_focused_text(app):
    bar = MenuBar(app.window, app.state.commands)
    actions = {action.text(): action for top in bar.actions() for action in top.menu().actions()}
    assert {command.text for command in app.state.commands.all if command.act} <= actions.keys()
    keys = [key.toString() for action in actions.values() for key in action.shortcuts()]
    assert len(set(keys)) == len(keys)
    assert actions["Quit"].menuRole() == QAction.MenuRole.QuitRole
    assert actions["Preferences…"].menuRole() == QAction.MenuRole.PreferencesRole
    app.type("Tea")
    actions["Select All"].trigger()
    actions["Cut"].trigger()
    assert QGuiApplication.clipboard().text() == "Tea"
    assert app.field.toPlainText() == ""
    actions["Paste"].trigger()
    assert app.field.toPlainText() == "Tea"
    actions["Close"].trigger()
    app.wait(lambda: not app.window.isVisible())


def test_a_mac_gets_other_keys_for_those_that_it_keeps(app, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        command = app.state.commands.add(Section.GO, "Trial", "Ctrl+Up; F11", None)
    assert [key.toString() for key in command.action.shortcuts()] == ["Ctrl+Alt+Up", "F11"]


def test_keys_that_a_chinese_input_method_keeps_have_a_second(app):
    was_shown = app.ui.panels.is_shown("settings")
    app.keys("Shift+F7")
    assert app.ui.panels.is_shown("settings") != was_shown
    app.keys("Ctrl+H")
    assert app.sidebar.search.hasFocus()
