"""Preferences, the simple settings panel, presets and the command palette."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QSystemTrayIcon

from inglenook.chat.presets import Preset
from inglenook.gui.settings.fold import Fold
from inglenook.gui.settings.preset_form import PresetForm
from tests.support.cards import card, write_png
from tests.support.helpers import add_chat
from tests.support.tiny_models import scripted_model


def find(app, keys, text):
    app.keys(keys)
    app.type(text)
    app.keys("Return")
    app.settle()


def open_page(app, number):
    app.keys("Ctrl+,")
    app.dialog().list.setCurrentRow(number)
    return app.dialog().page


def counts(app):
    folds = app.ui.settings.findChildren(Fold)
    return {fold.name: int(fold.count.text()) for fold in folds if fold.count.isVisible()}


def test_the_panel_opens_simple_and_counts_and_resets_each_group(launch):
    app = launch()
    app.keys("Ctrl+L")
    shown = [key for key, editor in app.ui.settings.editors.items() if editor.isVisible()]
    assert shown == ["system", "temperature", "max_tokens"]
    for key, text in (("top_k", "5"), ("seed", "7"), ("max_tokens", "9")):
        app.type_setting(key, text)
    app.keys("Ctrl+Shift+G")
    app.choose("Avoid")
    app.refocus()
    app.type("delve")
    app.settle()
    assert counts(app) == {"Word choice": 2, "Steering": 1}
    assert not app.ui.settings.editors["regex"].isVisible()
    assert app.button("Avoid: delve", app.window.composer)
    app.click("Reset Word choice")
    app.click("Remove Avoid", app.window.composer)
    assert app.state.chat.settings == {"max_tokens": 9}
    assert counts(app) == {}
    app.click("Edit the system prompt in a larger box")
    QTest.keyClicks(app.dialog().focusWidget(), "Be kind")
    app.close_dialog()
    assert app.state.chat.settings["system"] == "Be kind"


@pytest.mark.slow
def test_a_new_chat_starts_as_preferences_say(launch, hello_model, tmp_path, history):
    app = launch(scripted_model(tmp_path / "other.gguf", ["Other"]))
    app.ui.open_files([hello_model])
    app.settle()
    page = open_page(app, 1)
    page.instructions.insertPlainText("I use metres.")
    app.prefer("Default preset", "Help with code")
    app.prefer(
        "Default model",
        next(m for m in app.state.installed_models.usable if m.name == "other").label,
    )
    app.dialog().list.setCurrentRow(0)
    app.prefer("Send with", "Ctrl+Enter")
    app.close_dialog()
    app.send("Hi")
    assert app.field.text() == "Hi\n"
    app.keys("Ctrl+Return")
    app.settle()
    assert app.texts[-1] == "Other"
    sent = app.views[-1].message.details.settings["system"]
    assert sent.startswith("I use metres.\n\nYou are an experienced programmer.")
    app.choose("hello", menu=app.ui.picker.menu)
    app = launch()
    app.settle()
    app.keys("Ctrl+N")
    app.settle()
    assert app.state.models.current.name == "other"
    assert app.state.chat.settings["system"] == sent
    app.click("Reset")
    assert app.state.chat.settings == {"system": "I use metres."}
    app.keys("Ctrl+Shift+N")
    app.settle()
    assert app.state.chat.temporary
    assert app.state.chat.settings["system"].startswith("I use metres.")


@pytest.mark.slow
def test_a_card_becomes_a_preset_that_keeps_its_name_and_is_renamed(app, tmp_path):
    app.keys("Ctrl+Shift+F2")
    app.click("Import…")
    app.give_file(write_png(tmp_path / "mara.png", chara=card(2)), refocus=False)
    assert app.says("Imported presets: 1")
    app.close_dialog()
    find(app, "Ctrl+P", "lightho")
    app.send("Hi")
    assert app.texts == ["Mind the step, User. 请进。", "Hi", "Hello there."]
    assert app.state.chat.details["speaker"] == "Mara"
    app.type_setting("max_tokens", "5")
    button = app.ui.settings.presets
    assert button.accessibleName() == "Preset: Mara (changed)"
    app.choose("Update “Mara” with these settings", menu=button.menu())
    app.settle()
    app.choose("Rename or edit “Mara”…", menu=button.menu())
    form = app.dialog(PresetForm)
    form.model.setCurrentIndex(1)
    app.give_name("Keeper")
    assert button.accessibleName() == "Preset: Keeper"
    (preset,) = app.state.presets.own
    assert preset.settings["max_tokens"] == 5
    assert "{{char}} keeps" in preset.system
    assert preset.model == app.state.models.current.id


def test_the_palette_finds_commands_chats_and_one_of_many_presets(launch, history):
    add_chat(history, "About oolong", "Yes", title="Tea")
    app = launch()
    for number in range(48):
        app.state.presets.save(Preset(f"Voice {number}", {"top_k": number + 1}))
    find(app, "Ctrl+K", "oolong")
    assert app.state.chat.chat.title == "Tea"
    find(app, "Ctrl+K", "47 voice")
    assert app.state.chat.settings == {"top_k": 48}
    (menu := app.ui.settings.presets.menu()).aboutToShow.emit()
    assert len(menu.actions()) < 20
    find(app, "Ctrl+K", "hide the chat list")
    assert not app.sidebar.isVisible()
    app.keys("Ctrl+K", "Down", "Esc")
    assert not app.ui.palette.isVisible()
    assert app.field.hasFocus()
    app.keys("Ctrl+K")
    app.type("attach")
    assert app.ui.palette.entries[0].title == "Attach files"
    app.keys("Esc", "Ctrl+K")
    app.type("ex")
    titles = [entry.title for entry in app.ui.palette.entries]
    assert titles.index("Manage, import and export presets…") < titles.index("Next chat")
    app.keys("Ctrl+,")
    app.wait(lambda: not app.ui.palette.isVisible())


@pytest.mark.slow
def test_text_size_reaches_everything_and_comes_back(launch):
    def sizes():
        app.settle()
        labels = app.window.findChildren(QLabel)
        (greeting,) = (each for each in labels if each.text() == "What's on your mind?")
        return [w.font().pointSizeF() for w in (greeting, app.sidebar.list, app.sidebar.search)]

    app = launch()
    app.keys("Ctrl+L")
    normal = sizes()
    app.keys("Ctrl+,")
    app.prefer("Text size", "180%")
    app.close_dialog()
    assert sizes() == pytest.approx([1.8 * size for size in normal], abs=0.2)
    app = launch()
    app.keys("Ctrl+L", "Ctrl+0")
    app.settle()
    assert sizes() == normal


@pytest.mark.slow
def test_a_model_without_chinese_is_not_asked_to_translate_it(launch, tmp_path):
    app = launch(scripted_model(tmp_path / "smollm2-tiny.gguf", ["Hi"]))
    app.settle()
    assert app.button("Help with code")
    assert not app.button("Translate Chinese ⇄ English")


@pytest.mark.slow
def test_enter_presses_an_icon_and_the_manual_opens_offline(launch):
    app = launch()
    app.sidebar.menu.setFocus()
    QTest.keyClick(app.sidebar.menu, Qt.Key.Key_Return)
    app.choose("Help", "Manual")
    app.settle()
    app.dialog().search.setText("character card")
    assert app.dialog().text.textCursor().selectedText().lower() == "character card"


@pytest.mark.slow
@pytest.mark.qt_log_ignore("systemTrayWindowChanged", extend=True)
def test_with_the_tray_closing_only_hides_the_window(launch, monkeypatch, qtbot):
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: True)
    app = launch()
    open_page(app, 0)
    app.click("Stay in the tray")
    app.close_dialog()
    with qtbot.assertNotEmitted(app.ui.closed):
        QApplication.sendEvent(app.window.windowHandle(), QCloseEvent())
        assert not app.window.isVisible()
        app.choose("Quick question", menu=app.ui.closing.tray.contextMenu())
        assert app.ui.quick.isVisible()
        app.ui.quick.close()
    with qtbot.waitSignal(app.ui.closed):
        app.choose("Quit", menu=app.ui.closing.tray.contextMenu())
