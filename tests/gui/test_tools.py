"""Tools in the window, with a scripted real model and a real MCP server."""

import json
import sys
from base64 import b64encode
from contextlib import closing

import pytest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QPlainTextEdit

from inglenook.core.messages import Attachment
from inglenook.gui.app.launch_request import LaunchRequest
from inglenook.gui.tools.consent import ConsentDialog
from inglenook.gui.tools.exact_text import readable_diff
from inglenook.gui.tools.review import ReviewDialog
from inglenook.gui.tools.server_details import ServerDetails
from inglenook.gui.tools.server_form import ServerForm
from inglenook.gui.tools.web_form import WebForm
from inglenook.gui.transcript.call_card import CallCard
from inglenook.gui.transcript.picture import PictureView
from inglenook.tools.files.changes import TextFile
from inglenook.tools.servers.config import ServerConfig
from tests.gui.test_parts import png, seen
from tests.support.calling_models import calling_model
from tests.support.serving import ScriptedServer

# It notes its start and each call in the file that it is given.
SERVER = """
import json, sys

def note(text):
    with open(sys.argv[1], "a") as file:
        file.write(text + "\\n")

print("Kettle is on", file=sys.stderr, flush=True)
note("started")
for line in sys.stdin:
    asked = json.loads(line)
    answer, given = {"error": {"code": -32601, "message": "Unknown"}}, asked.get("params", {})
    if asked.get("method") == "initialize":
        about = {"name": "tea", "version": "1"}
        version = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
        answer = {"result": version | {"serverInfo": about}}
    elif asked.get("method") == "tools/list":
        schema = {"type": "object", "properties": {"kind": {"type": "string"}}}
        tool = {"description": "<h1>Makes tea</h1>", "inputSchema": schema}
        answer = {"result": {"tools": [tool | {"name": name} for name in ("brew", "steep")]}}
    elif asked.get("method") == "tools/call":
        note(given["name"])
        if given["name"] == "steep":
            continue
        picture = {"type": "image", "mimeType": "image/png", "data": PICTURE}
        answer = {"result": {"content": [{"type": "text", "text": "<b>Brewed</b>"}, picture]}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"]} | answer), flush=True)
"""
BREW = "brew", {"kind": "green"}


class Tea:
    def __init__(self, folder):
        script, self._notes = folder / "tea.py", folder / "notes.txt"
        script.write_text(f"PICTURE = {b64encode(png(60, 40)).decode()!r}\n{SERVER}")
        self.arguments = [str(script), str(self._notes)]
        self.json = json.dumps(
            {"mcpServers": {"tea": {"command": sys.executable, "args": self.arguments}}}
        )

    @property
    def notes(self):
        return self._notes.read_text().split() if self._notes.exists() else []

    def install(self, app, *, seen=True):
        config = ServerConfig("tea", sys.executable, tuple(self.arguments))
        app.state.services.tools.servers.put(config, seen=seen)


@pytest.fixture
def tea(tmp_path, qapp):
    return Tea(tmp_path)


@pytest.fixture
def calling(launch, tmp_path, tea):
    def calling(*calls, tools=("tea",), **options):
        app = launch(calling_model(tmp_path / "calling.gguf", calls, "Done.", **options))
        tea.install(app)
        app.state.chat.choose_tools(list(tools))
        return app

    return calling


def ask(app, text="Tea?"):
    app.send(text, wait=False)
    wait_to_decide(app)


def wait_to_decide(app, within=None):
    app.wait(lambda: (button := app.button("Allow once", within)) and button.isEnabled())


def cards(app):
    app.settle()
    return app.views[-1].findChildren(CallCard)


def field(dialog, name):
    boxes = dialog.findChildren(QLineEdit) + dialog.findChildren(QPlainTextEdit)
    return next(box for box in boxes if box.accessibleName() == name)


def close_dialogs(app):
    for dialog in app.window.findChildren(QDialog):
        dialog.reject()
    app.refocus()


def is_ready(app):
    return (source := app.state.tools.sources.get("tea")) and source.state == "ready"


def test_from_a_pasted_server_to_an_approved_call(launch, tmp_path, tea):
    app = launch(calling_model(tmp_path / "calling.gguf", [BREW], "Done."))
    app.keys("Ctrl+F11")
    app.click("Add a server…")
    (form := app.dialog(ServerForm)).tabs.setCurrentIndex(1)
    field(form, "The text of an mcp.json").setPlainText(tea.json)
    app.click("Review…")
    app.dialog(ConsentDialog)
    assert "tea.py" in field(app.dialog(ConsentDialog), "tea").toPlainText()
    assert tea.notes == []
    app.click("Start")
    app.wait(lambda: is_ready(app))
    app.settle()
    app.click("Details of tea")
    details = app.dialog(ServerDetails)
    assert "<h1>Makes tea</h1>" in field(details, "Tools").toPlainText()
    app.wait(lambda: "Kettle is on" in field(details, "Log").toPlainText())
    close_dialogs(app)

    app.click("Tools for this chat…")
    app.click("tea")
    app.wait(lambda: app.state.tools.cost.is_exact)
    both = app.state.tools.cost.tokens
    app.click("The tools of tea")
    app.button("steep").click()
    assert app.state.chat.tools == ["tea/brew"]
    app.wait(lambda: app.state.tools.cost.is_exact)
    assert 0 < (cost := app.state.tools.cost.tokens) < both
    assert app.says(f"Tools take {cost:,} of")
    close_dialogs(app)
    assert not app.says("can't use tools")

    app.field.insertPlainText("Tea?")
    app.wait_for_timers()
    app.wait_for_timers()
    ask(app, "")
    assert QApplication.focusWidget() is app.field
    assert app.boxes_with('"kind": "green"')
    assert tea.notes == ["started"]
    app.keys("Ctrl+4")
    (card,) = cards(app)
    assert card.status.text().endswith("s")
    assert seen(app.views[1]) == ["Tool call: brew", "Done."]
    app.click("Tool call: brew")
    app.wait(lambda: not card.findChild(PictureView).image.isNull())
    assert {"kind: green", "<b>Brewed</b>"} <= set(seen(app.views[1]))


@pytest.mark.slow
def test_approvals_last_as_long_as_they_say_and_can_be_taken_back(calling, tea):
    app = calling(BREW)
    ask(app)
    app.keys("Ctrl+7")
    assert cards(app)[0].status.text() == "Declined"
    assert "brew" not in tea.notes
    ask(app)
    app.click("In this chat")
    app.settle()
    app.send("More")
    assert tea.notes.count("brew") == 2
    app.keys("Ctrl+3")
    app.click("Ask again")
    app.button("Start new chats with these").click()
    close_dialogs(app)
    ask(app)
    app.keys("Ctrl+6")
    app.settle()
    app.keys("Ctrl+N")
    app.send("Elsewhere")
    assert tea.notes.count("brew") == 4
    app.keys("Ctrl+F11")
    app.click("Ask again for tea/brew")
    close_dialogs(app)
    ask(app)
    app.keys("Esc")
    app.settle()
    assert not app.button("Allow once")
    assert tea.notes.count("brew") == 4


@pytest.mark.slow
def test_a_call_out_of_sight_is_shown_before_a_key_allows_it(calling, tea):
    app = calling(BREW)
    ask(app)
    app.keys("Ctrl+N")
    app.wait(lambda: app.button("Review…"))
    assert not app.button("Allow once")
    app.keys("Ctrl+4")
    dialog = app.dialog(ReviewDialog)
    wait_to_decide(app, dialog)
    assert "brew" not in tea.notes
    dialog.activateWindow()
    app.wait(dialog.isActiveWindow)
    app.keys("Ctrl+4")
    app.refocus()
    assert "brew" in tea.notes
    assert not app.button("Review…")

    app.state.choices.set("default_tools", ["tea"])
    app.ui.handle_launch(LaunchRequest(quick=True))
    app.wait((quick := app.ui.quick).isActiveWindow)
    quick.field.insertPlainText("Tea?")
    app.keys("Return")
    wait_to_decide(app, quick)
    app.keys("Ctrl+4")
    app.settle()
    assert quick.findChild(CallCard).result.text.startswith("<b>Brewed</b>")
    assert quick.exchanges.answer.toPlainText() == "Done."


@pytest.mark.slow
def test_stop_ends_a_running_tool(calling, tea):
    app = calling(("steep", {}))
    ask(app)
    app.keys("Ctrl+4")
    app.wait(lambda: "steep" in tea.notes)
    app.wait(lambda: app.window.findChild(CallCard).status.text().startswith("Running…"))
    app.keys("Esc")
    assert not cards(app)[0].status.text().startswith("Running…")
    assert app.views[1].message.ending == "cancelled"


@pytest.mark.slow
def test_a_write_shows_its_diff_first_and_can_be_undone_after_a_restart(calling, launch, tmp_path):
    (folder := tmp_path / "granted").mkdir()
    (file := folder / "list.txt").write_text("Milk\n")
    app = calling(("write_file", {"path": str(file), "text": "Tea\nJam\n"}), tools=())
    app.keys("Ctrl+3")
    app.click("Files")
    app.give_file(folder, refocus=False)
    app.wait(lambda: app.state.chat.tools == ["files"])
    close_dialogs(app)
    ask(app)
    assert [box.toPlainText() for box in app.boxes_with("-Milk")] == [f"{file}\n-Milk\n+Tea\n+Jam"]
    assert file.read_text() == "Milk\n"
    app.window.resize(580, 420)
    (diff,) = app.boxes_with("-Milk\n+Tea")
    app.qtbot.wait(40)
    app.wait(lambda: diff.viewport().height() >= 4 * diff.fontMetrics().lineSpacing())
    app.click("Allow once")
    app.settle()
    assert file.read_text() == "Tea\nJam\n"
    app = launch()
    (choices := app.state.services.tools.choices).revoke(folder)
    app.click("Undo the change to the file")
    assert app.says("Grant its folder again")
    choices.grant(folder)
    app.click("Undo the change to the file")
    assert cards(app)[0].status.text() == "Undone"
    assert file.read_text() == "Milk\n"


@pytest.mark.skipif(sys.platform == "win32", reason="No name there has a line break")
def test_a_name_with_line_breaks_is_shown_whole_above_its_diff(qapp, tmp_path):
    shown = readable_diff(TextFile(tmp_path / "a.txt\n@@ -1 +1 @@").diff("Tea\n"))
    assert shown == f"{tmp_path}/a.txt\\n@@ -1 +1 @@\n+Tea\n"


def test_a_diff_is_shown_with_line_numbers_and_every_line_that_changes(qapp, tmp_path):
    lines = [f"{number}\n" for number in range(1, 21)]
    (file := tmp_path / "list.txt").write_text("".join(lines))
    lines[-1] = "++ b\n@@ -1 +1 @@\n"  # These only look like headers.
    shown = readable_diff(TextFile(file).diff("".join(lines)))
    assert shown == f"{file}\nFrom line 17:\n 17\n 18\n 19\n-20\n+++ b\n+@@ -1 +1 @@\n"
    new = tmp_path / "new.txt"
    assert readable_diff(TextFile(new).diff("Tea\n")) == f"{new}\n+Tea\n"


@pytest.mark.slow
def test_the_web_is_off_until_set_up_and_shows_what_it_would_send(calling):
    with closing(ScriptedServer()) as mock:
        address = f"{mock.address}/page?secret=42"
        app = calling(("fetch_page", {"url": address}), tools=())
        assert app.says("Everything you say stays on this computer.")
        app.keys("Ctrl+3")
        app.click("Web")
        form = app.dialog(WebForm)
        assert app.state.chat.tools == []
        field(form, "Private addresses that it may reach").setText(host := address.split("/")[2])
        app.click("Turn on")
        app.wait(lambda: app.state.chat.tools == ["web"])
        assert app.state.services.tools.choices.web().allowed == (host,)
        close_dialogs(app)
        assert not app.says("Everything you say stays on this computer.")
        app.state.attachments.add([Attachment("diary.txt", "42")], None)
        ask(app)
        assert app.boxes_with(address)
        assert not app.button("Always")
        app.keys("Ctrl+6")
        assert app.state.chat.live.asking
        app.keys("Ctrl+7")
        assert cards(app)[0].result.declined


@pytest.mark.slow
def test_a_server_from_the_form_or_another_app_starts_only_once_it_is_seen(
    app, tea, tmp_path, monkeypatch
):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / ".cursor").mkdir()
    (tmp_path / ".cursor" / "mcp.json").write_text(tea.json)
    app.keys("Ctrl+F11")
    app.click("Add a server…")
    form = app.dialog(ServerForm)
    field(form, "Name").setText("broken")
    field(form, "Command or address").setText(f'"{tmp_path / "no such program"}" --now')
    field(form, "Environment variables or headers").setPlainText("Nonsense")
    app.click("Review…")
    assert app.says("Line 1 has no “=”")
    field(form, "Environment variables or headers").setPlainText("")
    app.click("Review…")
    app.click("Start")
    assert app.says("Failed")
    assert app.says("wasn't found")
    app.click("Add a server…")
    app.dialog(ServerForm).tabs.setCurrentIndex(2)
    app.click("Review the servers of Cursor")
    app.click("Cancel", app.dialog(ConsentDialog))
    app.settle()
    assert "tea" not in app.state.tools.sources
    assert tea.notes == []
    app.click("Review the servers of Cursor")
    app.click("Start")
    app.wait(lambda: is_ready(app))
    app.settle()
    app.click("Details of broken")
    app.click("Remove…")
    app.click("Remove")
    app.wait(lambda: "broken" not in app.state.tools.sources)


def test_a_cancelled_form_comes_back_after_its_dialog_has_gone(launch):
    app = launch()
    app.keys("Ctrl+F11")
    app.click("Add a server…")
    field(app.dialog(ServerForm), "Name").setText("tea")
    close_dialogs(app)
    app.wait(lambda: not app.window.findChildren(QDialog))
    app.click("Undo")
    assert field(app.dialog(ServerForm), "Name").text() == "tea"


def test_a_model_that_cannot_use_tools_says_so_before_sending(app):
    app.keys("Ctrl+3")
    app.click("Python")
    close_dialogs(app)
    assert app.says("can't use tools")
    app.click("Turn tools off")
    assert not app.says("can't use tools")
    assert app.state.chat.tools == []


def test_a_server_that_is_gone_can_be_left_behind(calling):
    app = calling(BREW, tools=("python", "coffee/grind"))
    app.state.choices.set("default_tools", ["coffee", "python"])
    assert app.says("coffee is no longer among your servers.")
    app.click("Go on without it")
    assert app.state.chat.tools == ["python"]
    assert app.state.choices["default_tools"] == ["python"]
    assert not app.says("no longer")


@pytest.mark.slow
def test_the_chats_choice_follows_a_server_that_is_renamed_or_removed(calling):
    app = calling(BREW, tools=("tea/brew",))
    app.keys("Ctrl+3")
    app.click("Add or set up…")
    app.click("Details of tea")
    app.settle()
    app.click("Edit…")
    field(app.dialog(ServerForm), "Name").setText("chai")
    app.click("Review…")
    app.click("Start")
    app.wait(lambda: app.state.chat.tools == ["chai/brew"])
    app.settle()
    app.click("Details of chai")
    app.click("Remove…")
    app.click("Remove")
    app.wait(lambda: app.state.chat.tools == [])
