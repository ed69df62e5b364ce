"""Finding, selecting, scrolling, and the tools on code, tables and diagrams."""

from dataclasses import replace

import pypdfium2
import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from inglenook.core.messages import Reasoning
from inglenook.gui.widgets.focus_ring import FocusRing
from inglenook.storage.records import Details
from tests.support.helpers import add_chat

LEFT = Qt.MouseButton.LeftButton
DIAGRAM = "flowchart LR\n  A[水] --> B[Tea]"


@pytest.fixture
def show(app, history):
    def show(*texts):
        add_chat(history, *texts)
        app.open_chat("A chat")
        return app.views[-1].body.text

    return show


def point_at(app, text, words, *, end=False):
    found = text.document().find(words)
    cursor = QTextCursor(text.document())
    cursor.setPosition(found.selectionEnd() if end else found.selectionStart())
    return text.viewport().mapTo(app.window, text.cursorRect(cursor).center())


def drag(app, start, end):
    window = app.window.windowHandle()
    QTest.mousePress(window, LEFT, pos=start)
    for step in (1, 2, 3):
        QTest.mouseMove(window, start + (end - start) * step / 3)
    QTest.mouseRelease(window, LEFT, pos=end)


def in_sight(app):
    viewport = app.page.transcript.viewport()
    return [
        view.message.text
        for view in app.views
        if viewport.rect().intersects(view.rect().translated(view.mapTo(viewport, QPoint())))
    ]


def marked(app):
    return [m.cursor.selectedText() for v in app.views for m in v.body.text.extraSelections()]


def test_find_goes_through_the_whole_chat(app, history):
    texts = [f"Message {number}" for number in range(200)]
    texts[3], texts[197] = "😀 **绿**茶 and $绿茶$", "绿茶, CAFÉ and 绿茶"
    chat = add_chat(history, *texts)
    thinker = history.messages.branch(chat.leaf_id)[101]
    history.messages.save(replace(thinker, parts=(Reasoning("a samovar"), *thinker.parts)))
    app.open_chat("A chat")
    app.keys("Ctrl+F")
    finder = app.page.transcript.finder
    app.type("cafe")
    app.wait(lambda: marked(app) == ["CAFÉ"])
    finder.field.setText("绿茶")
    app.wait(lambda: marked(app) == ["绿茶"] * 2)
    assert finder.tally.text() == "3/4"
    app.keys("Return", "F3")
    app.wait(lambda: texts[3] in in_sight(app))
    assert finder.tally.text().startswith("1/")
    assert marked(app)[0] == "绿茶"
    finder.field.setText("samovar")
    app.wait(lambda: texts[101] in in_sight(app) and finder.tally.text() == "1/1")
    finder.field.setText("Message 0")
    app.wait(lambda: "Message 0" in in_sight(app))
    app.keys("Esc")
    assert marked(app) == []
    assert app.field.hasFocus()


def test_find_stays_at_a_match_in_sight_while_the_word_is_typed(app, show):
    show(*["More tea?", "\n\n".join(["Teapot"] * 40)] * 3)
    transcript = app.page.transcript
    app.wait(lambda: min(transcript.built_beyond()) >= 0)
    app.keys("Ctrl+F")
    for letter in "teapot":
        app.type(letter)
        app.settle()
    number, count = map(int, transcript.finder.tally.text().split("/"))
    assert 100 < number < count == 120
    assert transcript.bar.value() == transcript.bar.maximum()


def test_find_begins_with_the_first_match_at_the_top_of_a_chat(app, show):
    show("Tea?", "Tea.")
    app.keys("Ctrl+F")
    app.type("t")
    app.settle()
    assert app.page.transcript.finder.tally.text() == "1/2"


def test_a_dragged_selection_is_quoted_asked_about_or_offered_with_its_source(app, show):
    text = show("Question", source := "Steep **green tea** for $t^2$ minutes.\n\nThen pour.")
    app.wait(lambda: "\ufffc" in text.document().toRawText())
    passages = []
    app.page.transcript.selection.offer("Keep", passages.append)
    ends = point_at(app, text, "tea"), point_at(app, text, "minutes", end=True)
    drag(app, *ends)
    app.click("Keep")
    assert source[passages[0].start : passages[0].end] == "**green tea** for $t^2$ minutes"
    app.keys("Ctrl+'")
    assert app.field.toPlainText() == "> tea for $t^2$ minutes\n\n"
    app.field.clear()
    drag(app, point_at(app, text, "pour", end=True), point_at(app, text, "Then"))
    app.click("Ask about this")
    app.type("Why?")
    assert app.field.toPlainText() == "> Then pour\n\nWhy?"


def test_an_answer_stays_when_a_selection_is_dragged_below_it(app, show):
    text = show("Question", "One line.\n\nAnother line.")
    start, window = point_at(app, text, "One"), app.window.windowHandle()
    below = text.mapTo(app.window, QPoint(200, text.height() + 20))
    QTest.mousePress(window, LEFT, pos=start)
    for step in range(6):
        QTest.mouseMove(window, below + QPoint(step, 0))
        app.qtbot.wait(40)  # Qt scrolls by a timer while the pointer is outside.
    QTest.mouseRelease(window, LEFT, pos=below)
    assert point_at(app, text, "One") == start
    assert text.textCursor().hasSelection()


def test_the_scroll_bar_spans_the_chat_and_the_place_is_remembered(app, show, history):
    other = add_chat(history, "Other", "Chat")
    history.chats.change(other.id, title="Another")
    show(*(f"Message {number}" for number in range(1000)))
    transcript, window = app.page.transcript, app.window.windowHandle()
    bar = transcript.bar
    app.wait(lambda: bar.maximum() > 50_000)
    handle, middle = (
        bar.mapTo(app.window, QPoint(5, y)) for y in (bar.height() - 12, bar.height() // 2)
    )
    QTest.mousePress(window, LEFT, pos=handle)
    QTest.mouseMove(window, middle)
    app.wait(lambda: in_sight(app) and 450 < int(in_sight(app)[0].split()[1]) < 550)
    QTest.mouseRelease(window, LEFT, pos=middle)
    app.wait(lambda: min(transcript.built_beyond()) >= transcript.height())
    assert len(app.views) <= 40
    place = in_sight(app)
    app.open_chat("Another")
    app.open_chat("A chat")
    app.wait(lambda: in_sight(app) == place)

    app.keys("Ctrl+Shift+O")
    app.wait(QApplication.activePopupWidget)
    QTest.keyClicks(field := QApplication.activePopupWidget().field, "message 726")
    QTest.keyClick(field, Qt.Key.Key_Return)
    app.wait(lambda: "Message 726" in in_sight(app)[:2])
    bar.triggerAction(bar.SliderAction.SliderToMinimum)
    app.wait(lambda: in_sight(app)[:1] == ["Message 0"])
    bar.triggerAction(bar.SliderAction.SliderToMaximum)
    app.wait(lambda: in_sight(app)[-1:] == ["Message 999"])


def test_code_is_saved_and_a_table_copied(app, show, tmp_path):
    rows = "".join(f"|{number:04}|=A{number}|\n" for number in range(120))
    text = show("Why *not*?\n```py\nx = 1\n```", f"|Code|Sum|\n|-|-|\n{rows}")
    assert app.texts[0] == "Why *not*?\n\nx = 1"
    app.click("Save code…", app.views[0])
    app.give_file(tmp_path / "mine")
    assert (tmp_path / "mine.py").read_text() == "x = 1\n"
    app.wait(lambda: not text.is_loading)
    app.button("Copy table").click()
    app.wait(lambda: QApplication.clipboard().text().endswith("'0119\t'=A119\n"))
    assert QApplication.clipboard().text().count("\n") == 121
    assert QApplication.clipboard().mimeData().html().count("mso-number-format") == 242
    lefts = {point_at(app, text, f"=A{number}").x() for number in (0, 80, 119)}
    assert len(lefts) == 1
    drag(app, point_at(app, text, "0117"), point_at(app, text, "=A118", end=True))
    app.keys("Ctrl+C")
    assert QApplication.clipboard().text() == "'0117\t'=A117\n'0118\t'=A118\n"


def test_a_diagram_is_drawn_with_its_source_a_click_away(app, show):
    pytest.importorskip("merman")
    text = show("Draw", f"```mermaid\n{DIAGRAM}\n```\nDone.\n```mermaid\nno such thing\n```")
    app.wait(lambda: "\ufffc" in text.document().toRawText())
    assert "flowchart" not in text.toPlainText()
    app.wait(lambda: app.says("A diagram is faulty"))
    assert "Done.\n\nno such thing" in text.toPlainText()
    app.click("Copy code")
    assert QApplication.clipboard().text() == DIAGRAM
    app.click("Show the source")
    assert DIAGRAM in text.toPlainText()
    app.click("Show the diagram")
    assert "flowchart" not in text.toPlainText()


def test_the_plain_view_json_and_saving_one_answer(app, history, tmp_path):
    chat = add_chat(history, "Data", '{"a":"*b*"}', "Story", story := "# One\n\n- *Hi*")
    data = history.messages.branch(chat.leaf_id)[1]
    history.messages.save(replace(data, details=Details(settings={"json_schema": "{}"})))
    app.open_chat("A chat")
    assert app.texts[1] == '\n{\n  "a": "*b*"\n}'
    app.keys("F7")
    app.wait(lambda: app.texts[-1] == story)
    app.keys("F7")
    app.wait(lambda: app.texts[-1] == "One\nHi")
    app.keys("Ctrl+S")
    app.give_file(tmp_path / "story")
    assert (tmp_path / "story.md").read_text() == story + "\n"


def test_a_right_to_left_table_starts_on_the_right(app, show):
    text = show("?", "| الاسم | السعر |\n|-|-|\n| شاي | 3 |")
    name, price = (point_at(app, text, word).x() for word in ("شاي", "3"))
    assert name > price > text.mapTo(app.window, text.rect().center()).x()


@pytest.mark.slow
def test_a_manuscript_as_pdf_has_real_characters_and_page_numbers(app, show, tmp_path):
    show("My question", ("一长门人，违约金。" * 4 + "\n\n") * 60)
    app.keys("Ctrl+Shift+H")
    app.click("PDF", app.dialog())
    app.give_file(path := tmp_path / "book.pdf")
    app.wait(lambda: path.exists() and not app.ui.transfers.running)
    with pypdfium2.PdfDocument(path.read_bytes()) as pdf:
        pages = [page.get_textpage().get_text_range() for page in pdf]
    assert "".join(pages).count("一长门人，违约金。") == 240
    assert "My question" not in pages[0]
    assert pages[1].endswith(f"2 / {len(pages)}")


def test_the_focus_ring_keeps_clear_of_the_text_and_leaves_with_the_focus(app, show):
    show("A question", "An answer")
    app.keys("Alt+Up")
    text = QApplication.focusWidget()
    (ring,) = app.window.findChildren(FocusRing)

    def area(widget):
        return QRect(widget.mapTo(app.window, QPoint()), widget.size())

    assert area(ring) == area(text).adjusted(-5, -3, 5, 3)
    before = area(text)
    app.window.resize(620, 480)
    app.wait(lambda: area(text) != before and area(ring) == area(text).adjusted(-5, -3, 5, 3))
    app.field.setFocus()
    app.wait(lambda: not app.window.findChildren(FocusRing))
