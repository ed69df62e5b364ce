"""Inspecting answers, constraining them, and the tools."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from tests.support.tiny_models import scripted_model


@pytest.fixture
def forking(launch, tmp_path):
    """Says "I like 茶." or, less likely, "I like rain." """
    tea = "茶".encode()
    script, then = ("I", " like", b" " + tea[:1], tea[1:], "."), {" rain": "."}
    app = launch(scripted_model(tmp_path / "m.gguf", script, then=then, also={" like": " rain"}))
    app.state.chat.change_settings({"temperature": 0})
    app.send("Hi")
    return app


def more(app, *path):
    app.click("More", app.views[-1])
    app.choose(*path)


def test_an_alternative_is_chosen_by_keyboard_after_a_restart(forking, launch):
    app = launch()
    app.settle()
    app.keys("Ctrl+Shift+I")
    page = app.dialog().pages[0]
    app.wait(page.text.hasFocus)
    app.keys("Right", "Right")
    assert page.text.extraSelections()[0].cursor.selectedText() == " 茶"
    assert len(page.alternatives) == 5
    assert page.alternatives[1].accessibleName() == "rain, 0.1%"
    app.keys("Return")
    assert QApplication.focusWidget() is page.alternatives[1]
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Space)
    app.refocus()
    answer = app.views[1].message
    assert app.texts[1] == "I like rain."
    assert len(answer.versions) == 2
    logprobs = app.state.history.traces.get(answer.id).logprobs
    assert [(c.text, c.logprob < -6) for c in logprobs[1:]] == [
        (" like", False),
        (" rain", True),
        (".", False),
    ]


def test_the_prompt_and_scores(forking):
    more(forking, "Look inside…")
    dialog = forking.dialog()
    dialog.tabs.setCurrentIndex(1)
    forking.wait(lambda: "exactly" in dialog.pages[1].verdict.text())
    assert (
        dialog.pages[1].text.toPlainText()
        == "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n"
    )
    dialog.tabs.setCurrentIndex(2)
    dialog.pages[2].candidates.set_text("You\nI like")
    forking.click("Rate them", dialog)
    forking.wait(lambda: dialog.pages[2].results.toPlainText().startswith("I like\n100%"))


def test_several_answers_side_by_side(forking):
    more(forking, "Several answers at once", "3")
    dialog = forking.dialog()
    forking.wait(lambda: [view.toPlainText() for view in dialog.views] == ["I like 茶."] * 3)
    forking.click("Keep answer 2", dialog)
    forking.refocus()
    assert forking.views[1].footer.version.text() == "3/4"


def test_a_written_start_and_steering_in_the_panel(forking):
    more(forking, "Write the start myself…")
    forking.dialog().findChild(QPlainTextEdit).setPlainText("Cats like ")
    forking.click("Let the model go on")
    forking.refocus()
    assert forking.texts[1] == "Cats like 茶."
    forking.ui.settings.reveal("avoid").control.set_text("茶")
    forking.send("Again")
    assert forking.texts[3] == "I like rain."
    forking.ui.settings.reveal("include").control.set_text("绿茶")
    forking.send("Once more")
    assert forking.field.text() == "Once more"
    assert "forbids" in forking.page.refusal.message.text()


def test_raw_text_is_completed_and_kept(forking):
    for wanted in ("Dogs like 茶.", "Dogs like 茶."):
        forking.click("Menu")
        forking.choose("Tools", "Complete raw text…")
        text = forking.dialog().text
        forking.wait(text.isEnabled)
        if not text.toPlainText():
            text.setPlainText("Dogs like")
            forking.click("Complete")
            forking.settle()
        assert text.toPlainText() == wanted
        forking.click("Close")
        forking.refocus()


@pytest.mark.slow
def test_a_batch_makes_way_for_a_message(ticking, tmp_path):
    (source := tmp_path / "lines.txt").write_text("One\nTwo\n")
    ticking.state.chat.change_settings({"max_tokens": 900, "speculate": "off"})
    ticking.click("Menu")
    ticking.choose("Tools", "Answer a batch…")
    ticking.dialog().source.setText(str(source))
    ticking.click("Start")
    target = tmp_path / "lines.answers.jsonl"
    ticking.wait(lambda: any(tmp_path.glob(".lines.answers*")))
    ticking.state.chat.change_settings({"max_tokens": 2})
    ticking.send("Hi", wait=False)
    ticking.wait(lambda: ticking.texts == ["Hi", "tick tock"])
    assert ticking.ui.transfers.running
    ticking.settle()
    assert [json.loads(line)["output"] for line in target.read_text().splitlines()] == [
        "tick tock.\n" * 300
    ] * 2
