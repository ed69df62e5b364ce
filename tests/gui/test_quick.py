"""The small window for a question from anywhere."""

import subprocess

import pytest
from PySide6.QtWidgets import QApplication

from inglenook.core.files.folders import data_folder
from inglenook.gui.app.launch_request import LaunchRequest
from inglenook.gui.app.single_instance import SingleInstance
from tests.support.helpers import INGLENOOK


@pytest.mark.slow
def test_a_second_launch_asks_about_the_clipboard_and_hands_the_chat_over(app, qapp):
    instance = SingleInstance(data_folder(), qapp)
    assert not instance.hand_over(LaunchRequest())
    instance.launched.connect(app.ui.handle_launch)
    instance.listen()
    QApplication.clipboard().setText("茶 is tea")
    try:
        # On Windows it waits until this window has read its request.
        with subprocess.Popen([*INGLENOOK, "--quick", "--clipboard"]) as second:
            app.wait(lambda: second.poll() == 0)
        app.wait(lambda: app.ui.quick and app.ui.quick.field.hasFocus())
    finally:
        instance.release()
    quick = app.ui.quick
    app.type("True?")
    app.keys("Return")
    app.settle()
    assert quick.exchanges.answer.toPlainText() == "Hello there."
    assert app.state.chat.id is None
    app.type("And then")
    app.click("Go on in the main window", quick)
    app.refocus()
    assert not quick.isVisible()
    assert app.texts == ["True?\n\n茶 is tea", "Hello there."]
    assert app.field.text() == "And then"


@pytest.mark.slow
def test_without_a_model_the_question_is_kept_across_a_restart(launch):
    app = launch()
    app.keys("Ctrl+Shift+Space")
    app.wait(app.ui.quick.field.hasFocus)
    app.type("Anyone?")
    app.keys("Return")
    app.settle()
    assert app.button("Get one", app.ui.quick)
    app = launch()
    app.keys("Ctrl+Shift+Space")
    assert app.ui.quick.field.text() == "Anyone?"
