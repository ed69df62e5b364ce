import json
import time

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.support import exports
from tests.support.helpers import add_chat
from tests.support.markdown_samples import RICH_ANSWER
from tests.support.systems import text_of_pdf

DAY = 86400


def test_dates_pins_and_folders(app, history):
    for title, age in (("new", 0), ("older", 3), ("oldest", 20)):
        add_chat(history, "q", title=title, updated=time.time() - age * DAY)
    app.open_chat("new")
    assert app.rows == ["Today", "new", "Previous 7 days", "older", "Previous 30 days", "oldest"]
    app.click_row("oldest", menu=True)
    app.choose("Pin")
    app.settle()
    app.click_row("older", menu=True)
    app.choose("Move to folder", "New folder…")
    app.give_name("R&D")
    assert app.rows == ["Pinned", "oldest", "R&D", "older", "Today", "new"]
    app.click_row("R&D")
    assert "older" not in app.rows
    app.click_row("R&D", menu=True)
    app.choose("Remove the folder, keep its chats")
    app.settle()
    assert app.rows[-2:] == ["Previous 7 days", "older"]


def test_rename_delete_undo_and_empty_the_trash_by_keyboard(app, history):
    add_chat(history, "q", "a")
    app.open_chat("A chat")
    app.sidebar.list.focus_first()
    app.keys("F2")
    QTest.keyClicks(QApplication.focusWidget(), "<b>Mine")
    app.keys("Return")
    app.settle()
    assert (history.chats.all()[0].title, app.window.windowTitle()[:7]) == ("<b>Mine",) * 2
    app.keys("Del")
    app.settle()
    assert app.rows == ["No chats yet"]
    assert app.page.welcome.isVisible()
    app.click("Undo")
    app.settle()
    assert app.rows == ["Today", "<b>Mine"]
    assert app.texts == ["q", "a"]
    app.sidebar.list.focus_first()
    app.keys("Del")
    app.click("Trash")
    app.settle()
    assert app.rows == ["Trash", "<b>Mine"]
    app.click("Empty the trash…")
    app.click("Delete", app.dialog())
    app.settle()
    assert app.rows == ["The trash is empty"]
    assert history.messages.counts() == {}


def test_a_hit_on_another_branch_deep_in_a_chat_is_brought_into_view(app, history):
    texts = [f"Message {number}" for number in range(300)]
    texts[41] = "Filler\n\n" * 80 + "😀 The **Café** serves 绿茶."
    chat = add_chat(history, *texts)
    history.messages.add(chat.id, None, "user", "Another start")
    app.keys("Ctrl+Shift+F")
    QTest.keyClicks(app.sidebar.search, "cafe")
    app.settle()
    (row,) = app.sidebar.list.rows
    assert row.hit.match == "Café"
    assert row.hit.after == "** serves 绿茶."
    app.click_row("A chat")
    app.settle()
    (text,) = (view.body.text for view in app.views if view.body.text.textCursor().hasSelection())
    assert text.textCursor().selectedText() == "Café"
    viewport = app.page.transcript.viewport()
    assert viewport.rect().contains(text.mapTo(viewport, QPoint(5, text.cursorRect().top())))


def test_a_long_list_is_read_as_it_is_scrolled(app, history):
    with history.transaction(write=True):
        for number in range(200):
            add_chat(history, "q", title=f"Chat {number}")
    app.open_chat("Chat 199")
    assert "Chat 0" not in app.rows
    app.wait(lambda: app.sidebar.list.scrollToBottom() or "Chat 0" in app.rows)


def test_import_reports_what_came_and_what_did_not(app, tmp_path):
    (path := tmp_path / "c.json").write_text(json.dumps([exports.claude_chat(), {"mapping": 1}]))
    app.keys("Ctrl+I")
    app.give_file(path)
    assert "Tea 茶" in app.rows
    assert "Chat 2" in app.ui.transfers.message.text()


@pytest.mark.slow
def test_export_in_every_format(app, history, tmp_path):
    add_chat(history, "A question", RICH_ANSWER + "\n\nFiller" * 80 + "\n\nThe last line")
    app.open_chat("A chat")
    for name, suffix in (("Markdown", "md"), ("HTML", "html"), ("JSON", "json"), ("PDF", "pdf")):
        app.keys("Ctrl+E")
        app.click(name, app.dialog())
        app.give_file(tmp_path / "out")
        path = tmp_path / f"out.{suffix}"
        if suffix == "pdf":
            text = text_of_pdf(path)
            assert text.count("\f") > 1
            assert b"/Image" in path.read_bytes()
        else:
            text = path.read_text(encoding="utf-8")
        assert all(words in text for words in ("A question", "Discriminant", "The last line"))


def test_a_new_chat_ends_a_search(app, history):
    add_chat(history, "Tea?", "Yes.")
    app.sidebar.search.setText("tea")
    app.keys("Ctrl+N")
    app.send("Coffee?")
    app.wait(lambda: app.rows[-2:] == ["Coffee?", "A chat"])
