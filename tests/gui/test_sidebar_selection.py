"""Chats that are selected together, and dragged; the sidebar's width."""

import json

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.support.helpers import add_chat

HELD = Qt.KeyboardModifier


@pytest.fixture
def app(launch, history):
    add_chat(history, "q", title="Filed", folder="Work")
    for title in "DCBA":
        add_chat(history, "q", title=title)
    app = launch()
    app.open_chat("A")
    return app


def click(app, title, held):
    viewport = app.sidebar.list.viewport()
    QTest.mouseClick(viewport, Qt.MouseButton.LeftButton, held, app.row_centre(title))


def drag(app, title, onto):
    app.drag(app.sidebar.list.viewport(), app.row_centre(title), app.row_centre(onto))


def test_chats_are_dragged_into_a_folder_out_of_it_and_to_the_trash(app):
    click(app, "C", HELD.ControlModifier)
    assert app.state.chat.chat.title == "A"
    assert app.says("2 selected")
    drag(app, "C", "Work")
    assert app.rows == ["Work", "A", "C", "Filed", "Today", "B", "D"]
    app.click("Undo")
    app.settle()
    assert app.rows == ["Work", "Filed", "Today", "A", "B", "C", "D"]
    drag(app, "Filed", "Today")
    assert "Work" not in app.rows
    viewport, trash = app.sidebar.list.viewport(), app.sidebar.trash
    end = viewport.mapFromGlobal(trash.mapToGlobal(trash.rect().center()))
    app.drag(viewport, app.row_centre("D"), end)
    assert app.rows == ["Today", "A", "B", "C", "Filed"]


def test_a_selection_is_filed_deleted_and_restored_by_keyboard(app):
    app.sidebar.list.setFocus()
    app.keys("Shift+Down", "Shift+Down", "Esc")
    assert not app.sidebar.selection_bar.isVisible()
    app.keys("Shift+Down", "Shift+Up", "Ctrl+A", "Ctrl+Shift+D")
    app.choose("Work")
    app.refocus()
    assert app.rows == ["Work", "A", "B", "C", "D", "Filed"]
    app.keys("Del")
    app.settle()
    assert app.rows == ["No chats yet"]
    app.keys("Ctrl+Shift+T")
    app.click_row("B")
    assert app.says("This chat is in the trash")
    app.click("Restore")
    assert not app.says("This chat is in the trash")
    app.sidebar.list.setFocus()
    app.keys("Ctrl+A")
    app.click("Restore the selected chats")
    app.settle()
    assert app.rows == ["The trash is empty"]


@pytest.mark.slow
def test_a_selection_is_exported_and_the_folder_is_remembered(app, launch, tmp_path):
    click(app, "C", HELD.ShiftModifier)
    app.click("Export the selected chats")
    app.click("JSON", app.dialog())
    app.give_file(path := tmp_path / "three.json")
    assert [chat["title"] for chat in json.loads(path.read_bytes())] == ["A", "B", "C"]
    assert app.ui.transfers.property("look") == "success"
    app = launch()
    app.keys("Ctrl+I")
    assert app.dialog().directory().absolutePath() == tmp_path.as_posix()


def test_the_first_window_leaves_room_for_its_title_bar(launch, qapp):
    heights = []
    launch(early=lambda window: heights.append(window.height()))
    assert heights[0] < qapp.primaryScreen().availableSize().height() - 40


def test_the_sidebar_keeps_the_width_that_it_was_dragged_to(app, launch):
    grip, before = app.ui.panels.grips["chats"], app.sidebar.width()
    QTest.mousePress(grip, Qt.MouseButton.LeftButton, pos=QPoint(3, 200))
    QTest.mouseMove(grip, QPoint(103, 200))
    QTest.mouseRelease(grip, Qt.MouseButton.LeftButton)
    grip.setFocus()
    app.keys("Right")
    app = launch()
    app.settle()
    assert app.sidebar.width() == before + 116


def test_emptying_the_trash_while_a_title_is_typed_erases_only_the_trash(app, history):
    add_chat(history, "q", title="Old", trashed=True)
    app.keys("F2")
    app.click("Trash")
    app.wait(lambda: app.rows == ["Trash", "Old"])
    app.click("Empty the trash…")
    app.click("Delete", app.dialog())
    app.refocus()
    assert len(history.chats.all()) == 5
    assert history.chats.trash() == []
