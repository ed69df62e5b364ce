"""The server's page: origins, the log, the network and saved prompts."""

import httpx2 as httpx
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtTest import QTest

from inglenook.core.files import chat_cache
from tests.support.helpers import PATIENCE_S

ORIGIN = "app://notes.test"


def server_page(app):
    app.settle()
    app.keys("Ctrl+Shift+S")
    app.settle()
    (dialog := app.dialog()).access.port.setValue(0)
    return dialog


def ask(app, model):
    body = {"model": model, "messages": [{"role": "user", "content": "A secret"}], "odd": 1}
    url, headers = f"{app.state.serving.address}/chat/completions", {"Origin": ORIGIN}
    reply = httpx.post(url, json=body, headers=headers, timeout=PATIENCE_S, trust_env=False)
    return reply.status_code


def test_a_refused_origin_is_allowed_from_the_log_which_shows_text_only_if_asked(app):
    dialog = server_page(app)
    app.click("Run the server")
    app.wait(lambda: app.state.serving.address)
    dialog.tabs.setCurrentIndex(1)
    app.click("Copy the id")
    model, log = QGuiApplication.clipboard().text(), dialog.requests
    assert app.state.serving.address in dialog.clients.snippet.toPlainText()
    assert ask(app, model) == 403
    dialog.tabs.setCurrentIndex(2)
    app.click("Allow", log)
    app.settle()
    assert ask(app, model) == 200
    app.click("Show the text of new requests")
    assert ask(app, model) == 200
    app.wait(lambda: log.list.count() == 3 and "Under way" not in log.list.item(0).text())
    assert "3 out" in log.list.item(0).text()
    assert "Passed over: odd" in log.list.item(0).text()
    log.list.setCurrentRow(1)
    assert log.text.toPlainText() == ""
    log.list.setCurrentRow(0)
    assert log.text.toPlainText() == "A secret\n\nHello there."
    app.click("Show the text of new requests")
    assert not any(entry.question for entry in app.state.serving.log.entries())
    dialog.tabs.setCurrentIndex(0)
    app.click(f"Stop allowing {ORIGIN}")
    app.settle()
    assert ask(app, model) == 403
    app.click("Close", dialog)


def test_the_defaults_stay_closed_and_saved_prompts_can_be_erased(launch, hello_model):
    (folder := chat_cache.api_folder("model-x")).mkdir(parents=True)
    (folder / "a.block").write_bytes(bytes(2048))
    dialog = server_page(app := launch(hello_model))
    QTest.keyClicks(dialog.access.origin, "*")
    app.click("Allow", dialog.access)
    assert app.state.serving.origins == []
    app.click("Let in the local network")
    app.click("Run the server")
    app.wait(lambda: "set an API key first" in str(app.state.serving.error))
    assert app.state.serving.address == ""
    app.click("Let in the local network")
    app.click("Start with the app")
    app.click("Run the server")
    app.wait(lambda: app.state.serving.address)
    dialog.tabs.setCurrentIndex(1)
    app.wait(lambda: "2.0" in dialog.clients.saved.text())
    app.click("Erase them")
    app.wait(lambda: dialog.clients.saved.text().startswith("Nothing"))
    assert not folder.exists()
    app.click("Close", dialog)
    (app := launch()).settle()
    assert not app.state.serving.wanted


def test_a_key_is_made_and_copied(app):
    dialog = server_page(app)
    app.click("Make a key")
    app.click("Run the server")
    app.wait(lambda: app.state.serving.address)
    app.click("Copy the key")
    url, key = f"{app.state.serving.address}/models", QGuiApplication.clipboard().text()
    options = {"timeout": PATIENCE_S, "trust_env": False}
    assert httpx.get(url, **options).status_code == 401
    assert httpx.get(url, headers={"x-api-key": key}, **options).status_code == 200
    app.click("Close", dialog)


def test_the_tabs_turn_by_keyboard_from_anywhere_on_the_page(app):
    (dialog := server_page(app)).activateWindow()
    app.wait(dialog.isActiveWindow)
    assert not dialog.tabs.hasFocus()
    app.keys(QKeySequence.StandardKey.NextChild)
    assert dialog.tabs.currentIndex() == 1
    app.keys(*[QKeySequence.StandardKey.PreviousChild] * 2)
    assert dialog.tabs.currentIndex() == 2
