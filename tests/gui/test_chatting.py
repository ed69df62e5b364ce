import pytest
from PySide6.QtCore import QEvent, QMimeData, Qt
from PySide6.QtGui import QInputMethodEvent, QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QSystemTrayIcon

from inglenook.gui.app.launch_request import LaunchRequest
from inglenook.storage.unsent import read_unsent
from tests.support.helpers import add_chat, child_processes, shown_texts
from tests.support.systems import KILLED
from tests.support.tiny_models import CHATML, scripted_model


def start_ticking(app):
    app.send("Count", wait=False)
    app.wait(lambda: len(app.views) == 2 and "tock" in app.texts[1])


def test_a_message_sent_while_the_model_loads_waits_and_survives_a_restart(launch, hello_model):
    app = launch(hello_model)
    assert QApplication.focusWidget() is app.field
    assert app.state.models.loading
    QTest.keyClicks(app.field, "List<int>")
    app.keys("Shift+Return", "b", "Return")
    app.settle()
    assert app.texts == ["List<int>\nb", "Hello there."]
    facts = app.views[1].footer.facts.text()
    assert "tokens/s" in facts
    assert "to first token" in facts
    assert app.page.composer.meter_text.text() == "33 / 4,096"
    app = launch()
    app.settle()
    assert app.texts == ["List<int>\nb", "Hello there."]
    assert app.rows == ["Today", "List<int>"]
    assert app.state.models.loaded


def test_a_message_sent_before_the_panels_are_there_is_answered(launch, hello_model):
    app = launch(hello_model, lambda shell: QTest.keyClicks(shell.composer.field, "Early\r"))
    app.settle()
    assert app.texts == ["Early", "Hello there."]
    assert app.page.isVisible()


def compose_and_confirm(field, enter_comes_first):
    QApplication.sendEvent(field, QInputMethodEvent("nihao", []))
    commit = QInputMethodEvent()
    commit.setCommitString("你好")
    if enter_comes_first:
        QTest.keyClick(field, Qt.Key.Key_Return)
    QApplication.sendEvent(field, commit)
    if not enter_comes_first:
        QApplication.sendEvent(
            field,
            QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Return, Qt.KeyboardModifier.NoModifier),
        )


@pytest.mark.parametrize("enter_comes_first", [True, False])
def test_enter_that_confirms_a_candidate_never_sends_saves_or_renames(app, enter_comes_first):
    compose_and_confirm(app.field, enter_comes_first)
    app.settle()
    assert app.field.text() == "你好"
    assert app.state.chat.id is None
    app.send("")
    app.keys("Ctrl+Up")
    compose_and_confirm(QApplication.focusWidget(), enter_comes_first)
    app.settle()
    assert app.views[0].editing
    app.keys("Esc")
    assert app.views[0].editing is False
    assert app.texts[0] == "你好"
    app.sidebar.list.focus_first()
    app.keys("F2")
    compose_and_confirm(editor := QApplication.focusWidget(), enter_comes_first)
    app.settle()
    assert QApplication.focusWidget() is editor is not app.sidebar.list


def test_stop_keeps_the_text_and_continue_goes_on(ticking, history):
    start_ticking(ticking)
    ticking.click("Stop")
    ticking.settle()
    kept = shown_texts(history, ticking.state.chat.id)[1]
    assert ticking.texts[1] == kept.strip()
    assert "Stopped" in ticking.views[1].footer.facts.text()
    ticking.click("Continue")
    ticking.wait(lambda: len(ticking.texts[1]) > len(kept) + 30)
    ticking.keys("Esc")
    ticking.settle()
    whole = shown_texts(history, ticking.state.chat.id)[1]
    assert ("tick tock.\n" * 3000).startswith(whole)
    assert ticking.texts[1] == whole.strip()


def test_stop_while_the_model_loads(ticking):
    ticking.send("Count", wait=False)
    ticking.keys("Esc")
    ticking.settle()
    assert ticking.texts == ["Count", ""]
    assert "Stopped" in ticking.views[1].footer.facts.text()


def test_a_dead_engine_is_explained_and_retry_keeps_the_first_try(launch, ticking_model):
    others = set(child_processes())
    app = launch(ticking_model)
    start_ticking(app)
    for engine in set(child_processes()) - others:
        engine.kill()
    app.settle()
    assert KILLED in app.views[1].problem.message.text()
    first_try = app.texts[1]
    app.state.chat.change_settings({"max_tokens": 2})
    app.click("Try again")
    app.settle()
    assert app.texts[1] == "tick tock"
    assert app.views[1].footer.version.text() == "2/2"
    app.click("Previous version")
    app.settle()
    assert app.texts[1] == first_try


def test_a_message_that_cannot_fit_stays_in_the_composer(app, history):
    app.state.chat.change_settings({"top_k": 3})
    app.send("x" * 5000)
    assert app.field.text() == "x" * 5000
    assert "5,019 tokens, this is more than the model" in app.page.refusal.message.text()
    assert history.chats.all() == []
    assert read_unsent(history)[None, ""] == "x" * 5000
    assert app.page.welcome.isVisible()
    assert app.state.chat.settings == {"top_k": 3}


def test_a_refusal_does_not_follow_to_another_page(app):
    app.send("x" * 5000)
    assert app.page.refusal.isVisible()
    app.keys("Ctrl+Shift+M")
    assert not app.page.refusal.isVisible()


def test_a_huge_paste_is_refused_and_a_long_one_folded(app):
    data = QMimeData()
    data.setText("x" * 2_000_001)
    app.field.insertFromMimeData(data)
    assert app.field.text() == ""
    assert app.page.refusal.isVisible()
    app.send(pasted := "log line\n" * 100 + "Why?")
    assert app.texts[0] == "log line\n" * 8 + "…\n" + "log line\n" * 3 + "Why?"
    app.click("Show all")
    assert app.texts[0] == pasted


def test_the_composer_grows_to_show_taller_lines_whole(app):
    for text in ("茶", "\n茶" * 5):
        app.field.insertPlainText(text)
        app.settle()
        assert app.field.verticalScrollBar().maximum() == 0


def test_the_transcript_marks_where_old_turns_were_left_out(app, history):
    add_chat(history, *["x" * 700] * 8)
    app.open_chat("A chat")
    app.send("And now?")
    app.keys("Alt+Up", "Home")
    app.settle()
    first_seen = app.state.chat.messages[-1].details.first_seen_id
    app.page.transcript.go_to(first_seen)
    assert [view.message.id for view in app.views if view.cut_mark] == [first_seen]


def test_an_answer_keeps_running_while_another_chat_is_read(ticking, history):
    add_chat(history, "Old", "Chat")
    start_ticking(ticking)
    live = ticking.state.chat.live
    ticking.click_row("A chat")
    ticking.wait(lambda: ticking.texts == ["Old", "Chat"] and ticking.button("Send"))
    count = live.tokens
    ticking.wait(lambda: live.tokens > count + 20)
    ticking.click_row("Count")
    ticking.click("Stop")
    ticking.settle()
    assert ticking.texts[1] == shown_texts(history, live.turn.chat.id)[1].strip()


def test_editing_versions_and_forking(app, history, tmp_path):
    other = app.state.services.library.open_file(scripted_model(tmp_path / "other.gguf", ["Other"]))
    app.state.installed_models.refresh()
    app.send("One")
    app.send("Two")
    app.click("Edit", app.views[0])
    app.keys("x")
    app.click("Send", app.views[0])
    app.settle()
    assert app.texts == ["Onex", "Hello there."]
    app.click("More", app.views[1])
    app.choose("Answer again with", other.label)
    app.settle()
    assert app.texts == ["Onex", "Other"]
    assert app.views[1].footer.version.text() == "2/2"
    app.click("Edit", app.views[1])
    app.keys("s", "Return")
    app.settle()
    assert app.texts[1] == "Others"
    assert app.views[1].footer.version.text() == "3/3"
    app.click("Previous version", app.views[0])
    app.settle()
    assert app.texts == ["One", "Hello there.", "Two", "Hello there."]
    app.click("More", app.views[1])
    app.choose("Fork into a new chat")
    app.settle()
    assert app.texts == ["One", "Hello there."]
    assert app.rows == ["Today", "One (fork)", "One"]
    assert sorted(history.messages.counts().values()) == [2, 8]


def test_drafts_survive_switching_and_a_restart(launch, hello_model, history):
    add_chat(history, "Old", "Chat")
    app = launch(hello_model)
    QTest.keyClicks(app.field, "new draft")
    app.open_chat("A chat")
    assert app.field.text() == ""
    QTest.keyClicks(app.field, "old draft")
    app = launch()
    app.settle()
    assert app.texts == ["Old", "Chat"]
    assert app.field.text() == "old draft"
    app.keys("Ctrl+N")
    app.settle()
    assert app.field.text() == "new draft"
    app.send("")
    app.keys("Ctrl+N")
    app.settle()
    assert app.field.text() == ""


def test_thinking_is_folded_hurried_and_switched_off(launch, tmp_path, hello_model):
    template = CHATML + "{% if enable_thinking is false %}<think></think>{% endif %}"
    script, loop = ("<think>", "Hm", " so\n", "</think>", "\n\n", "Done"), {" so\n": "Hm"}
    path = scripted_model(tmp_path / "m.gguf", script, then=loop, template=template, width=12_000)
    app = launch(path)
    app.send("Why?", wait=False)
    app.wait(lambda: app.button("Answer now"))
    assert app.button("Think").isChecked()
    app.click("Answer now")
    app.settle()
    body = app.views[1].body
    assert app.texts[1] == "Done"
    assert body.views[0].fold.accessibleName()[:11] == "Thought for"
    assert app.views[1].message.ending == "stop"
    body.views[0].fold.click()
    assert body.views[0].findChild(type(body.text)).toPlainText().startswith("Hm")
    app.click("Think")
    app.send("Quick")
    assert app.texts[3] == "Done"
    assert not app.views[3].body.findChildren(QAbstractButton)
    app.ui.open_files([hello_model])
    app.settle()
    assert not app.button("Think")


def test_a_full_disk_keeps_the_words_in_view_and_saves_them_later(ticking, history):
    ticking.state.chat.change_settings({"max_tokens": 1})
    ticking.send("First")
    ticking.state.chat.change_settings({"max_tokens": 1500})
    ticking.send("Count", wait=False)
    ticking.wait(lambda: ticking.state.chat.live)
    with ticking.state.history.transaction() as db:
        db.execute("PRAGMA max_page_count = 1")
    ticking.settle()
    assert ticking.texts[3].count("tick") == 500
    assert "is full" in ticking.views[3].problem.message.text()
    ticking.send("long " * 3000)
    assert ticking.field.text() == "long " * 3000
    assert ticking.page.refusal.isVisible()
    with ticking.state.history.transaction() as db:
        db.execute("PRAGMA max_page_count = 100000")
    chat_id = ticking.state.chat.id
    ticking.window.close()
    assert shown_texts(history, chat_id)[3].count("tick") == 500


def test_closing_during_an_answer_names_it_and_can_carry_on(ticking, history):
    start_ticking(ticking)
    assert not ticking.window.close()
    assert any("Count" in label.text() for label in ticking.dialog().findChildren(QLabel))
    ticking.click("Carry on minimised")
    assert ticking.window.isMinimized()
    assert ticking.state.chat_actions.busy is True
    ticking.ui.handle_launch(LaunchRequest())
    ticking.window.close()
    ticking.click("Stop and quit")
    assert history.messages.branch(history.chats.all()[0].leaf_id)[-1].ending == "cancelled"


@pytest.mark.qt_log_ignore("systemTrayWindowChanged", extend=True)
def test_the_tray_holds_the_window_while_it_works(ticking, monkeypatch):
    # No test display has a tray.
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: True)
    start_ticking(ticking)
    ticking.window.close()
    ticking.click("Carry on in the tray")
    assert not ticking.window.isVisible()
    assert ticking.state.chat_actions.busy is True
    ticking.choose("Open Inglenook", menu=ticking.ui.closing.tray.contextMenu())
    assert ticking.window.isVisible()
    assert not ticking.ui.closing.tray.isVisible()


def test_an_edited_question_is_followed_and_typing_always_reaches_the_composer(app, history):
    add_chat(history, "One", "Line\n\n" * 60, "Two", "Line\n\n" * 60)
    app.open_chat("A chat")
    app.keys("Ctrl+Up", "x", "Return")
    app.settle()
    assert app.page.transcript.following is True
    assert QApplication.focusWidget() == app.field
    app.keys("Alt+Up", "h", "i")
    assert app.field.text() == "hi"
