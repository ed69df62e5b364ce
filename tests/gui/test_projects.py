"""Projects, from dropping a folder to reading a cited page."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCharFormat
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolTip

from inglenook.core.files.folders import index_folder
from inglenook.core.messages import Citation, Text
from inglenook.gui.projects.viewer import SourceViewer
from tests.support.documents import pdf
from tests.support.helpers import add_chat
from tests.support.projects import TEA, indexed, notes
from tests.support.tiny_models import scripted_model


def caret_in(view, words):
    cursor = view.document().find(words)
    cursor.setPosition(cursor.selectionStart() + 1)
    return cursor


def click_on(view, words):
    place = view.cursorRect(caret_in(view, words)).center()
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)


def show_answer(app, history, *parts):
    chat = history.chats.create("Cited", {})
    asked = history.messages.add(chat.id, None, "user", "Why?")
    history.messages.add(chat.id, asked.id, "assistant", parts)
    app.open_chat("Cited")
    return app.views[1].body.text


def test_a_dropped_folder_is_asked_and_its_source_opened(launch, history, tmp_path):
    script = b"It is ", b'"steamed soon" [1]', ", not “boiled”.".encode()
    app = launch(scripted_model(tmp_path / "citing.gguf", script))
    (folder := notes(tmp_path / "Notes")).joinpath("torn.pdf").write_bytes(b"%PDF-1.4 torn")
    app.window.files_dropped.emit([folder], False)
    app.wait(lambda: app.says("Files read: 2"))
    assert app.rows == ["Notes"]
    app.click("Not read: 1")
    app.dialog()
    assert app.boxes_with("torn.pdf")
    app.close_dialog()

    app.ui.projects.page.instructions.insertPlainText("Be brief.")
    app.click("New chat in this project")
    app.click("Project: Notes")
    app.click("New chat in this project")
    app.send("How is green tea made?")
    app.wait(lambda: app.button("[1] tea.txt, line 1"))
    assert history.projects.get("Notes").instructions == "Be brief."
    assert history.chats.all()[0].folder == "Notes"
    text = app.views[1].body.text
    assert "oxidise" in caret_in(text, "[1]").charFormat().toolTip()
    assert "Found in tea.txt" in caret_in(text, "steamed").charFormat().toolTip()
    wavy = QTextCharFormat.UnderlineStyle.WaveUnderline
    assert caret_in(text, "boiled").charFormat().underlineStyle() == wavy

    click_on(text, "[1]")
    viewer = app.dialog(SourceViewer)
    app.wait(lambda: app.button("Show in folder"))
    (mark,) = viewer.text.extraSelections()
    assert mark.cursor.selectedText().replace("\u2029", "\n") == TEA
    app.close_dialog()
    click_on(text, "steamed")
    (mark,) = app.dialog(SourceViewer).text.extraSelections()
    assert mark.cursor.selectedText() == "steamed soon"
    assert not text.textCursor().hasSelection()
    app.close_dialog()

    app.click("New chat")
    assert not app.button("Project: Notes")


@pytest.mark.slow
def test_the_keyboard_reaches_a_pdfs_real_page(app, history, tmp_path):
    path = pdf(tmp_path / "book.pdf", "The first page", "Winters are long")
    text = show_answer(
        app, history, Citation(1, str(path), "are long", 2), Text("Cold [1] `a[1]`.")
    )
    assert not caret_in(text, "a[1]").charFormat().isAnchor()
    text.setFocus(Qt.FocusReason.TabFocusReason)
    app.keys("Tab")
    assert "are long" in QToolTip.text()
    app.keys("Return")
    viewer = app.dialog(SourceViewer)
    app.wait(lambda: app.says("Page 2 of 2"))
    (area,) = viewer.picture.areas
    inked = viewer.picture.image.copy(area.adjusted(-1, -1, 1, 1))
    pixels = (inked.pixelColor(x, y) for x in range(inked.width()) for y in range(inked.height()))
    assert min(pixel.lightness() for pixel in pixels) < 250
    app.click("Previous page")
    app.wait(lambda: app.says("Page 1 of 2"))
    assert viewer.picture.areas == []
    app.close_dialog()

    path.unlink()
    app.click("[1] book.pdf, page 2")
    app.wait(lambda: app.says("moved or deleted"))
    assert app.boxes_with("are long")


@pytest.mark.slow
def test_a_folder_too_large_to_attach_becomes_a_project(app, tmp_path, monkeypatch):
    monkeypatch.setattr("inglenook.documents.folders.MAX_ENTRIES", 1)
    app.window.files_dropped.emit([notes(tmp_path / "Notes")], True)
    app.click("Make it a project")
    app.wait(lambda: app.says("Files read: 2"))
    assert not app.ui.chat_page.refusal.isVisible()


def test_a_folder_grows_into_a_project_and_back(app, history, tmp_path):
    chat = add_chat(history, "Tea?", "Yes.", title="Tea", folder="Thesis")
    app.sidebar.refresh()
    app.click_row("Thesis", menu=True)
    app.choose("Make it a project")
    app.wait(lambda: app.ui.projects.shown)
    app.window.files_dropped.emit([notes(tmp_path / "notes") / "tea.txt"], False)
    app.wait(lambda: app.says("Files read: 1"))
    project = history.projects.get("Thesis")
    app.click("More for this project")
    app.choose("Rename…")
    assert app.dialog().focusWidget().placeholderText() == "Name the project"
    app.give_name("Book")
    assert app.rows == ["Book", "Tea"]
    app.click("More for this project")
    app.choose("Remove the project…")
    app.click("Remove", app.dialog())
    app.wait(lambda: not app.state.projects.all)
    assert not index_folder(project.id).exists()
    assert history.chats.get(chat.id).folder == "Book"
    assert (tmp_path / "notes" / "tea.txt").exists()


@pytest.mark.slow
def test_a_paused_index_waits_and_a_new_chat_has_the_projects_model(
    launch, services, hello_model, home, tmp_path
):
    (home / "models" / "someone").mkdir(parents=True)
    own = services.library.find(str(scripted_model(home / "models" / "someone" / "own.gguf")))
    folder = notes(tmp_path / "notes")
    indexed(services, folder, paused=True, model=own.id, tools=("python",))
    (folder / "more.txt").write_text("Oolong is half oxidised.")
    app = launch(hello_model)
    app.click_row("Notes")
    app.wait(lambda: app.says("Paused  ·  Files read: 2"))
    app.click("Resume")
    app.wait(lambda: app.says("Up to date  ·  Files read: 3"))
    app.click("New chat in this project")
    assert app.state.models.current.id == own.id
    assert app.state.chat.details["tools"] == ["python"]
