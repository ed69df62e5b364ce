"""Editing, deleting, queueing, summaries, titles, loops, several models and temporary chats."""

from threading import Event as Cancel

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QCheckBox

from inglenook.chat.inspecting import prompt_of
from inglenook.gui.chat.rewrite_dialog import RewriteDialog
from inglenook.gui.inspector.comparing import Comparison
from inglenook.processes.child import drain
from tests.support.helpers import add_chat, files_holding, shown_texts
from tests.support.tiny_models import scripted_model

HELLO = "Hello there."


def last_prompt(app):
    answer, model = app.state.chat.messages[-1], app.state.models.current
    prompt = drain(prompt_of(app.state.services, answer, model, Cancel()))
    assert prompt.checksum == answer.details.prompt_checksum
    return prompt.text


def more(app, place, entry):
    app.click("More", app.views[place])
    app.choose(entry)
    app.refocus()


def test_editing_in_place_continuing_and_deleting(app, home):
    app.send("One")
    app.send("Wombat")
    app.click("Edit", app.views[0])
    app.keys("x", "Return")
    app.settle()
    assert app.texts == ["Onex", HELLO, "Wombat", HELLO]
    app.keys("Ctrl+[")
    app.settle()
    assert app.texts == ["One", HELLO, "Wombat", HELLO]
    app.field.setFocus()
    app.keys("Ctrl+Down")
    app.views[3].editor.field.set_text("Well, Hello")
    app.keys("Return")
    app.settle()
    assert app.page.composer.meter.isVisible()
    assert app.button("Continue", app.views[3])
    app.keys("Ctrl+J")
    app.settle()
    assert app.texts[3] == "Well, Hello there."
    app.views[1].body.text.setFocus()
    app.keys("Ctrl+J")
    app.settle()
    assert app.texts[1:3] == [f"{HELLO}\n{HELLO}", "Wombat"]
    more(app, 2, "Delete")
    assert "Wombat" not in app.texts
    app.click("Undo")
    app.settle()
    assert app.texts[2] == "Wombat"
    more(app, 2, "Delete")
    app.click("Dismiss", app.ui.undo_bar)
    app.settle()
    assert len(app.texts) == 3
    assert files_holding(home, "ombat") == []


@pytest.mark.slow
def test_a_long_edit_has_its_full_height_and_its_files_can_change(launch, hello_model, tmp_path):
    app = launch(hello_model)
    for name in ("old", "new"):
        (tmp_path / f"{name}.txt").write_text(f"{name} words")
    app.page.chips.attach([tmp_path / "old.txt"])
    app.settle()
    app.send("line\n" * 80 + "end")
    app.keys("Ctrl+Up")
    app.wait_for_timers()
    field, view = app.views[0].editor.field, app.page.transcript.viewport()
    assert field.verticalScrollBar().maximum() == 0
    caret = field.viewport().mapTo(view, QPoint(0, field.cursorRect().bottom()))
    assert 0 < caret.y() < view.height()
    app.click("Remove old.txt")
    app.click("Attach files", app.views[0])
    app.give_file(tmp_path / "new.txt")
    app = launch()
    app.wait(lambda: app.button("Remove new.txt"))
    app.click("Save")
    app.settle()
    question, answer = app.state.chat.messages
    assert [file.text for file in question.attachments] == ["new words"]
    assert answer.versions == (answer.id,)


@pytest.fixture
def held(app):
    """Answers wait until the returned event is set."""
    release, generate = Cancel(), app.state.services.scheduler.generate

    def waiting(spec, job, cancel):
        while not (release.wait(0.01) or cancel.is_set()):
            pass
        yield from generate(spec, job, cancel)

    app.state.services.scheduler.generate = waiting
    return release


@pytest.mark.slow
def test_queued_messages_go_in_order_even_after_their_chat_is_left(app, held, history):
    for text in ("One", "Two", "Oops", "Three"):
        app.send(text, wait=False)
    app.wait(lambda: app.state.chat.live)
    app.state.queue.remove(app.state.queue.waiting[1])
    chat_id = app.state.chat.id
    app.keys("Ctrl+N")
    held.set()
    app.settle()
    assert shown_texts(history, chat_id) == ["One", HELLO, "Two", HELLO, "Three", HELLO]


def test_a_queued_message_leaves_the_keyboard_where_the_user_is_typing(app, held):
    for text in ("One", "Two"):
        app.send(text, wait=False)
    app.wait(lambda: app.state.chat.live)
    app.keys("Ctrl+K")
    held.set()
    app.settle()
    assert app.texts == ["One", HELLO, "Two", HELLO]
    assert app.ui.palette.field.hasFocus()


@pytest.mark.slow
def test_a_queued_message_outlasts_a_stop_and_a_restart(app, held, launch):
    for text in ("One", "Two", "Three"):
        app.send(text, wait=False)
    app.wait(lambda: app.state.chat.live)
    app.keys("Esc")
    app.settle()
    assert app.texts == ["One", ""]
    app = launch()
    app.click("Edit the queued message")
    app.settle()
    assert app.field.text() == "Two"
    app.click("Send now")
    app.settle()
    assert app.texts[2:] == ["Three", HELLO]


@pytest.mark.slow
def test_pins_exclusions_and_a_summary_shape_the_prompt(launch, tmp_path, history):
    filler = [f"{letter * 150}" for letter in "abcdefghij"]
    add_chat(history, "My name is Ada", "Noted", *filler, "Rude remark", "Oh")
    app = launch(scripted_model(tmp_path / "small.gguf", context=1024))
    app.open_chat("A chat")
    messages = app.state.chat.messages
    app.state.chat_actions.mark(messages[0], "pinned")
    app.page.transcript.views[messages[-2].id].body.text.setFocus()
    app.keys("Shift+F4")
    app.wait(lambda: app.button("Left out of context"))
    app.send("Who am I?")
    prompt = last_prompt(app)
    assert "My name is Ada" in prompt
    assert "Noted" not in prompt
    assert "Rude remark" not in prompt
    app.click("Summarise and go on")
    app.wait(lambda: app.boxes_with(HELLO))
    assert not app.says("The context is full")
    (box,) = app.boxes_with(HELLO)
    assert box.textCursor().atStart()
    box.moveCursor(box.textCursor().MoveOperation.End)
    box.insertPlainText(" We spoke of letters.")
    app.send("And now?")
    prompt = last_prompt(app)
    assert f"{HELLO} We spoke of letters." in prompt
    assert "My name is Ada" in prompt
    assert "jjj" not in prompt
    assert len(shown_texts(history, app.state.chat.id)) == 18


@pytest.mark.slow
def test_a_loop_is_stopped_with_a_note_and_can_be_continued(launch, tmp_path):
    words = ("Round", " and round it goes, and where it stops nobody knows. ")
    app = launch(
        scripted_model(tmp_path / "loop.gguf", words, then={words[1]: words[0]}, width=12_000)
    )
    app.state.choices.set("stop_loops", True)
    app.send("Go")
    assert app.says("kept repeating itself")
    before = len(app.texts[1])
    app.click("Continue")
    app.settle()
    assert len(app.texts[1]) > before + 3000
    assert len(app.state.chat.messages[1].details.notes) == 1


@pytest.mark.slow
def test_the_model_writes_a_title_and_the_chat_keeps_its_cache(launch, tmp_path):
    model = scripted_model(tmp_path / "titles.gguf", ["Boiling", " Eggs"])
    app = launch(model)
    app.state.choices.set("model_titles", True)
    history = app.state.history
    app.state.chat.change_settings({"max_tokens": 1})  # So the title isn't the answer over again.
    app.send("How long do eggs boil? " + "They are large. " * 30)
    app.wait(lambda: "Boiling Eggs" in app.rows)
    app.send("Thanks")
    first, second = (m.details.usage for m in app.state.chat.messages[1::2])
    assert second.cached_tokens >= first.prompt_tokens
    app.keys("Ctrl+N")
    app.send("Who wrote Emma?")
    app.wait_for_timers()
    assert history.chats.get(app.state.chat.id).title == "Who wrote Emma?"


@pytest.mark.slow
def test_two_models_answer_side_by_side_and_the_chat_remembers_the_one_kept(app, tmp_path, launch):
    app.state.services.library.open_file(scripted_model(tmp_path / "other.gguf", ["Other", "!"]))
    app.state.installed_models.refresh()
    app.click("Ask several models…")
    app.dialog().findChildren(QCheckBox)[1].click()
    app.click("Use these")
    app.refocus()
    assert app.says("Your next message goes to hello, other.")
    app.send("Both")
    cards = app.dialog(Comparison).cards
    assert [card.name.text() for card in cards] == ["hello", "other"]
    assert [card.view.toPlainText() for card in cards] == [HELLO, "Other!"]
    assert all("tokens/s" in card.facts.text() for card in cards)
    app.click("Keep answer 2")
    app.refocus()
    app.send("Go on")
    assert app.texts == ["Both", "Other!", "Go on", "Other!"]
    app.choose("hello", menu=app.ui.picker.menu)
    app.keys("Ctrl+N")
    app.choose("other", menu=app.ui.picker.menu)
    app.open_chat("Both")
    app = launch()
    app.wait(lambda: app.texts and app.button("Model: hello"))


def test_a_temporary_chat_leaves_nothing_on_disk(app, home, tmp_path):
    (notes := tmp_path / "Quokka.txt").write_text("Quokka notes")
    app.click("Temporary chat")
    app.settle()
    app.state.chat.change_settings({"system": "Quokka rules"})
    app.send("Quokka " * 900)
    assert app.field.text().startswith("Quokka")  # Too long, and given back.
    app.field.clear()
    app.page.chips.attach([notes])
    app.settle()
    app.send("Quokka " * 100)
    assert app.texts[1] == HELLO
    picture = app.state.chat.history.blobs.put(b"Quokka pixels")
    assert app.state.history.blobs.get(picture)
    app.keys("Ctrl+Up", "x")
    app.field.insertPlainText("Quokka draft")
    app.wait_for_timers()
    assert files_holding(home, "uokka") == []
    assert "Quokka rules" in last_prompt(app)
    app.keys("Ctrl+N")
    assert app.field.text() == ""
    app.click("Undo")
    app.settle()
    assert app.texts[1] == HELLO
    app.quit()
    app.quit = lambda: None
    assert files_holding(home, "uokka") == []
    assert files_holding(home, "temporary-") == []
    assert list(home.glob("cache/chats/*")) == []


@pytest.mark.slow
def test_a_temporary_chat_can_be_kept(app, history):
    app.keys("Ctrl+Shift+N")
    app.send("Worth keeping")
    app.type("next")
    app.click("Keep this chat")
    app.settle()
    assert shown_texts(history, app.state.chat.id) == ["Worth keeping", HELLO]
    assert "Worth keeping" in app.rows
    assert app.field.text() == "next"


@pytest.mark.slow
def test_a_greeting_a_speaker_a_rewrite_and_a_chat_from_outside(app, history):
    app.state.chat.change_details(speaker="Mira", greeting="😀 Come in. It is cold.")
    assert app.says("Mira")
    assert app.page.greeting.text.toPlainText() == "😀 Come in. It is cold."
    app.send("Thanks")
    assert app.texts == ["😀 Come in. It is cold.", "Thanks", HELLO]
    assert app.views[2].speaker.text() == "Mira"
    app.page.commands.rewrite(app.state.chat.messages[0], 2, 10)
    app.click("Shorter", dialog := app.dialog(RewriteDialog))
    app.settle()
    assert dialog.diff.toPlainText() == "Come inHello there."
    app.click("Accept", dialog)
    app.refocus()
    assert app.texts == [f"😀 {HELLO} It is cold.", "Thanks", HELLO]
    app.state.outside_changes.start(10)
    add_chat(history, "From", "Outside", title="From the command line")
    app.wait(lambda: "From the command line" in app.rows)
