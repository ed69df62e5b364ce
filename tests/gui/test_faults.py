"""The window lives through damaged data, and forgets what is deleted."""

import json
from threading import Event as Cancel

from inglenook.core.phrases import Phrase
from tests.support.helpers import add_chat
from tests.support.systems import makes_links


def test_deep_markdown_and_a_huge_formula_show_as_text(app, history):
    answers = (">" * 20_000 + " end", "[" * 20_000 + "end", "$" + "x^{" * 20_000 + "end$")
    add_chat(history, *(text for answer in answers for text in ("?", answer)))
    app.open_chat("A chat")
    transcript = app.page.transcript
    for message in app.state.chat.messages[1::2]:
        transcript.go_to(message.id)
        text = transcript.views[message.id].body.text
        app.wait(lambda text=text: "end" in text.toPlainText())
    assert text.toPlainText() == answers[2]


def test_damaged_files_are_told_of_and_the_chats_are_back(launch, history, home, hello_model):
    add_chat(history, "Tea?", "Yes.")
    history.back_up(Cancel())
    history.close()
    for name in ("chats.sqlite", "settings.json"):
        (home / name).write_text("{ ruined" * 99)
    app = launch(hello_model)
    assert app.says("history was damaged")
    assert app.says("settings file was damaged")
    app.state.maintenance.warned.emit([Phrase.verbatim("One more thing.")])
    assert app.says("history was damaged")
    assert app.says("One more thing.")
    app.open_chat("A chat")
    app.send("More?")
    assert app.texts == ["Tea?", "Yes.", "More?", "Hello there."]


def test_emptying_the_trash_leaves_the_text_in_no_file(app, home):
    def holders():
        files = (
            path for path in home.rglob("*") if path.is_file() and path.name != "chats.sqlite-shm"
        )
        return {path.relative_to(home).parts[0] for path in files if b"zqxj" in path.read_bytes()}

    app.send("zqxjsecret")
    app.wait(lambda: list(home.glob("cache/chats/*/*.kv")))
    app.state.maintenance.back_up()
    app.settle()
    (today,) = home.glob("backups/*.sqlite")
    today.with_name("chats-2020-01-01.sqlite").write_bytes(today.read_bytes())
    assert "backups" in holders()
    app.sidebar.filing.purge([app.state.chat.chat])
    app.click("Delete", app.dialog())
    app.refocus()
    assert holders() == set()
    assert list(home.glob("cache/chats/*")) == []
    assert list(home.glob("backups/*.sqlite")) == [today]


def test_quitting_at_once_still_empties_the_trash_in_the_backups(launch, history, home):
    chat = add_chat(history, "zqxjsecret", trashed=True)
    history.back_up(Cancel())
    app = launch()
    app.sidebar.filing.purge([chat])
    app.click("Delete", app.dialog())
    app.ui.closing.quit()
    assert [b"zqxj" in path.read_bytes() for path in home.glob("backups/*.sqlite")] == [False]


def test_the_window_opens_on_settings_that_were_edited_by_hand(launch, home):
    home.mkdir()
    written = {"window": {"panels": [{}]}, "presets": {"Mine": None}, "downloads": [5]}
    (home / "settings.json").write_text(json.dumps(written))
    app = launch()
    assert app.says("window.panels[0]")
    assert app.says("presets.Mine")
    app.ui.closing.quit()
    assert json.loads((home / "settings.json").read_text())["presets"] == {"Mine": None}


@makes_links
def test_the_window_says_that_the_drive_is_missing(launch, home, tmp_path):
    home.symlink_to(tmp_path / "usb/inglenook")
    app = launch()
    assert app.says("is missing. Plug it in")
    app.ui.closing.quit()
    assert not (tmp_path / "usb").exists()
