"""The other engines in the window, and the window's own server."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice

import openai
import pytest
from PySide6.QtWidgets import QApplication

from tests.support.ctranslate_models import scripted_ctranslate
from tests.support.ggml_models import scripted_ggml
from tests.support.serving import ScriptedServer, delta
from tests.support.systems import needs_chatglm

HI = [{"role": "user", "content": "Something else"}]


def greyed(editors):
    return {key for key, editor in editors.items() if not editor.isEnabled()}


def unfolded(panel):
    for key in ("top_k", "threads"):  # With their groups.
        panel.reveal(key)
    return panel.editors


@needs_chatglm
def test_a_ggml_file_opens_and_what_it_does_not_support_is_greyed(app, tmp_path):
    app.keys("Ctrl+O")
    app.give_file(scripted_ggml(tmp_path / "chatglm.bin", ["你好"]))
    app.send("Hi")
    assert app.texts == ["Hi", "你好"]
    assert greyed(unfolded(app.ui.settings)) == {"min_p", "seed", "threads"}
    assert "min_p" not in app.views[1].message.details.settings


def test_a_ctranslate2_folder_has_its_own_load_settings(app, tmp_path):
    app.ui.open_files([scripted_ctranslate(tmp_path / "ct2", ["Yes"])])
    app.settle()
    app.keys("Ctrl+G")
    dialog = app.dialog()
    app.wait(lambda: dialog.estimate.plan)
    assert dialog.tabs.tabText(0) == "CTranslate2"
    assert "gpu_layers" not in dialog.editors
    assert {"mmap", "batch"} <= greyed(dialog.editors)
    dialog.editors["compute_type"].control.setCurrentText("int8")
    app.click("Apply")
    app.refocus()
    app.send("Hi")
    assert app.texts[1] == "Yes"
    assert app.views[1].message.details.settings["compute_type"] == "int8"


def test_a_server_is_added_and_its_chats_are_marked_as_leaving(launch, hello_model):
    app = launch(hello_model)
    mark = app.window.composer.destination
    with closing(ScriptedServer()) as server:
        server.replies = [[delta(content="From afar"), delta("length")]]
        app.keys("Ctrl+Shift+M")
        app.click("Servers…")
        app.dialog().address.setText(server.address)
        app.click("Add"), app.settle(), app.click("Close"), app.refocus()
        app.keys("Ctrl+L")
        assert not mark.isVisible()
        app.choose(f"small  ·  127.0.0.1:{server.server_port}", menu=app.ui.picker.menu)
        app.settle()
        app = launch()
        app.send("Hi")
    mark = app.window.composer.destination
    assert app.texts[1] == "From afar"
    assert app.button("Continue") is None
    app.keys("F5")
    remote = f"small (the chat is sent to 127.0.0.1:{server.server_port})"
    assert remote in [action.text() for action in QApplication.activePopupWidget().actions()]
    QApplication.activePopupWidget().close()
    app.refocus()
    assert mark.isVisible()
    assert f"sent to 127.0.0.1:{server.server_port}" in mark.text()
    assert "top_k" in greyed(unfolded(app.ui.settings))
    app.keys("Ctrl+Shift+M"), app.settle()
    app.ui.models_page.show_details(app.state.models.current)
    app.click("Timeout…")
    assert "timeout" in app.dialog().editors
    app.click("Cancel"), app.refocus(), app.keys("Esc")
    app.click("Servers…"), app.click(f"Remove 127.0.0.1:{server.server_port}"), app.settle()
    assert [model.name for model in app.state.installed_models.all] == ["hello"]
    assert app.state.models.current is None
    app.click("Undo"), app.settle()
    assert "small" in [model.name for model in app.state.installed_models.all]


def test_the_server_shares_the_model_and_the_user_comes_first(ticking, ticking_model):
    app = ticking
    app.state.models.change_settings(app.state.models.current, {"parallel": 1})
    app.settle()
    app.state.chat.change_settings({"max_tokens": 3})
    app.send("A question of some length")
    assert app.state.serving.address == ""
    app.keys("Ctrl+Shift+S")
    dialog = app.dialog()
    dialog.access.port.setValue(0)
    app.click("Run the server")
    app.wait(lambda: app.state.serving.address)
    client = openai.OpenAI(base_url=dialog.address.text(), api_key="none", max_retries=0)
    app.click("Close"), app.refocus()

    def ask():
        return client.chat.completions.create(model=str(ticking_model), messages=HI, stream=True)

    with client, ThreadPoolExecutor() as pool:
        first, second = ask(), pool.submit(ask)
        app.wait(lambda: "1 active, 1 waiting" in app.ui.picker.status.text())
        # Not until all is idle: prefilling ahead is background work, and waits for both requests.
        app.send("Mine", wait=False)
        app.wait(lambda: len(app.views) == 4 and app.views[3].message.details.usage)
        assert app.state.serving.counts == (1, 1)  # Neither has ended, and the user's own is none.
        first.close()
        mine, before = (app.views[n].message.details.usage for n in (3, 1))
        assert mine.cached_tokens >= before.prompt_tokens
        assert len(app.state.models.loaded_models) == 1
        assert len(list(islice(second.result(), 3))) == 3  # Only now is it served.
        app.state.serving.switch(False, 0)
        app.settle()
        app.wait(lambda: app.state.serving.counts == (0, 0))
        second.result().close()
        with pytest.raises(openai.APIConnectionError):
            client.models.list()
