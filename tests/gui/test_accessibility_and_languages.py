"""Languages, contrast, zoom, keyboard and screen readers."""

import json
import runpy
import shutil
import subprocess
from pathlib import Path
from string import Formatter
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QLocale, Qt, QTranslator
from PySide6.QtGui import QAccessible, QColor
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QTextBrowser, QWidget

from inglenook.core.files.folders import bundled
from inglenook.gui.theme import theme
from inglenook.gui.translation import install_language
from inglenook.library.catalog import all_entries
from tests.support.helpers import add_chat
from tests.support.markdown_samples import RICH_ANSWER

CATALOGUE = bundled("resources") / "translations" / "inglenook_zh_CN.ts"


@pytest.fixture(autouse=True)
def _english_afterwards():
    yield
    QLocale.setDefault(QLocale.c())


def test_no_string_lacks_its_chinese(qapp, tmp_path):
    tools = runpy.run_path(Path(__file__).parents[2] / "packaging" / "update_translations.py")
    tools["extract"](fresh := Path(shutil.copy(CATALOGUE, tmp_path)))
    compiled = QTranslator()
    assert compiled.load(str(CATALOGUE.with_suffix(".qm")))

    def fields(text):
        return {part[1:3] for part in Formatter().parse(text) if part[1]}

    messages = [
        (context.findtext("name"), message.findtext("source"), message.findtext("translation"))
        for context in ElementTree.parse(fresh).getroot()
        for message in context.iter("message")
    ]
    assert len(messages) > 300
    for context, source, translation in messages:
        assert translation, source
        assert compiled.translate(context, source) == translation
        assert fields(translation) == fields(source)


def test_a_stored_note_keeps_its_chinese_when_the_source_rewords_it(qapp, tmp_path):
    tools = runpy.run_path(Path(__file__).parents[2] / "packaging" / "update_translations.py")
    old = "<message><source>Old words</source><translation>旧话</translation></message>"
    contexts = (f"<context><name>{name}</name>{old}</context>" for name in ("notices", "Composer"))
    catalogue = tmp_path / "old.ts"
    catalogue.write_text(f'<TS version="2.1" language="zh_CN">{"".join(contexts)}</TS>', "utf-8")
    tools["extract"](catalogue)
    # On Windows, lrelease can't take a path outside the code page.
    command = [tools["TOOLS"] / "pyside6-lrelease", "-silent", catalogue.name]
    subprocess.run(command, check=True, cwd=tmp_path)
    compiled = QTranslator()
    assert compiled.load(str(catalogue.with_suffix(".qm")))
    assert compiled.translate("notices", "Old words") == "旧话"
    assert catalogue.read_text("utf-8").count("Old words") == 1


@pytest.mark.parametrize(
    ("spoken", "chinese"), [(["zh-Hans-CN"], True), (["de", "en", "zh"], False)]
)
def test_the_language_follows_the_system(qapp, monkeypatch, spoken, chinese):
    monkeypatch.setattr(QLocale, "uiLanguages", lambda _self: spoken)
    translators = install_language(qapp, "system")
    assert (qapp.translate("Composer", "Send") == "发送") == chinese
    for translator in translators:
        qapp.removeTranslator(translator)


def test_a_chosen_language_shows_everywhere_after_a_restart(launch, hello_model, tmp_path):
    app = launch(hello_model)
    app.keys("Ctrl+,")
    app.prefer("Language", "简体中文")
    app.click("立即重启")
    assert app.ui.closing.restarts
    app = launch(tmp_path / "gone.gguf")
    app.send("你好")
    app.click("高级")
    app.ui.show_models()
    app.settle()
    assert app.ui.banner.message.text().startswith("找不到")
    shown = [w.text() for w in app.window.findChildren(QLabel)]
    shown += [w.accessibleName() for w in app.window.findChildren(QAbstractButton)]
    names = ("Top-", "Min-p", "Typical-p", "Mirostat", "hello", *(e.name for e in all_entries()))
    assert [t for t in shown if t.isascii() and t[:1].isalpha() and not t.startswith(names)] == []


def luminance(name):
    channels = QColor(name).getRgbF()[:3]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("name", ["light", "dark"])
def test_contrast_meets_wcag_aa(name):
    colours = json.loads((bundled("resources") / "themes" / f"{name}.json").read_bytes())
    surfaces = ("page", "panel", "card", "sunken", "hover", "wash")
    pairs = [
        *((ink, paper) for ink in ("text", "muted", "accent", "danger") for paper in surfaces),
        *((ink, "sunken") for ink in ("keyword", "string", "comment", "number", "name")),
        *(("text", paper) for paper in ("selected", "selection", "danger_wash")),
        *(("on_accent", paper) for paper in ("accent", "accent_hover")),
        ("muted", "selected"),
        *((ink, f"{ink}_wash") for ink in ("good", "caution", "danger")),
    ]
    for ink, paper in pairs:
        low, high = sorted(luminance(colours[part]) + 0.05 for part in (ink, paper))
        assert high / low >= 4.5, (ink, paper)


def test_theme_zoom_and_layout_apply_at_once_and_are_remembered(launch, hello_model, history):
    add_chat(history, "Question", RICH_ANSWER)
    app = launch(hello_model)
    app.open_chat("A chat")
    height = app.views[1].height()
    app.keys("Ctrl+=", "Ctrl+=", "Ctrl+=", "Ctrl+B", "Ctrl+,")
    app.prefer("Theme", "Dark")
    app.close_dialog()
    app.wait(lambda: app.views[1].height() > height * 1.15)
    assert app.window.grab().toImage().pixelColor(5, 300).name() == "#211f1d"
    theme().choose("light")
    theme().set_zoom(100)
    app = launch()
    assert theme().choice == "dark"
    assert theme().zoom == 130
    assert not app.sidebar.isVisible()


def test_a_window_that_is_resized_while_the_theme_changes_is_painted_again(launch):
    app = launch()
    app.state.choices.set_theme("dark")
    app.window.resize(1000, 700)
    app.settle()
    screen, window = app.window.screen(), app.window.winId()
    app.wait(lambda: screen.grabWindow(window).toImage().pixelColor(995, 300).name() == "#211f1d")
    theme().choose("light")


def test_a_narrow_window_gives_its_room_to_the_chat(app, history):
    add_chat(history, "A long question " * 9, RICH_ANSWER)
    app.open_chat("A chat")
    app.window.resize(580, 420)
    app.settle()
    assert not app.sidebar.isVisible()
    assert not app.ui.settings.isVisible()
    assert app.page.transcript.content.width() <= app.page.transcript.viewport().width()
    app.keys("Ctrl+Shift+F")
    assert app.sidebar.search.hasFocus()


def walk(interface):
    yield interface
    for index in range(interface.childCount()):
        if (child := interface.child(index)) and not child.state().invisible:
            yield from walk(child)


@pytest.mark.parametrize("page", ["chat", "installed", "discover", "details"])
def test_every_control_has_a_name_and_is_reached_by_tab(app, history, page):
    add_chat(history, "Question", RICH_ANSWER)
    app.open_chat("A chat")
    for fold in ("Advanced", "Word choice", "This model"):
        app.click(fold)
    app.type_setting("avoid", "delve")
    app.field.insertPlainText("Draft")
    if page != "chat":
        app.keys("Ctrl+Shift+M")
        app.settle()
        app.ui.models_page.tabs.setCurrentIndex(page != "discover")
    if page == "details":
        app.click("Details of hello")
    app.settle()
    controls = {
        widget
        for widget in app.window.findChildren(QWidget)
        if widget.isVisible() and widget.isEnabled() and not widget.focusProxy()
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus
    }
    assert len(controls) > 12
    for control in controls:
        assert QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name), control
    reached = set()
    for _ in range(len(controls) + 10):
        app.keys("Tab")
        reached.add(QApplication.focusWidget())
    assert [control.accessibleName() for control in controls - reached] == []


def test_a_screen_reader_can_read_each_message_and_hears_the_end(app, monkeypatch):
    heard = []
    monkeypatch.setattr(
        QAccessible, "updateAccessibility", lambda event: heard.append(event.message())
    )
    app.send("Hi")
    read = [
        (node.text(QAccessible.Text.Name), node.text(QAccessible.Text.Value))
        for node in walk(QAccessible.queryAccessibleInterface(app.page.transcript))
        if node.textInterface() and isinstance(node.object(), QTextBrowser)
    ]
    assert read == [("You said", "Hi"), ("Answer", "Hello there.")]
    assert heard == ["The answer in “Hi” has ended."]


def test_the_shortcuts_are_distinct_and_listed(app):
    actions = [command.action for command in app.state.commands.all]
    keys = [key.toString() for action in actions for key in action.shortcuts()]
    assert len(set(keys)) == len(keys)
    assert all(action.shortcuts() for action in actions)
    app.keys("F1")
    listed = {label.text() for label in app.dialog().findChildren(QLabel)}
    assert {action.shortcut().toString() for action in actions} <= listed
