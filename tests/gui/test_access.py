"""Who gets in at what the window listens on."""

import http.client
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from PySide6.QtNetwork import QLocalSocket
from PySide6.QtTest import QTest

from inglenook.core.files.folders import settings_file
from inglenook.gui.app.launch_request import LaunchRequest, address
from inglenook.gui.app.single_instance import SingleInstance
from tests.support.helpers import PATIENCE_S


def status(app, key):
    app.wait(lambda: app.state.serving.address)
    netloc = urlsplit(app.state.serving.address).netloc
    with closing(http.client.HTTPConnection(netloc, timeout=PATIENCE_S)) as connection:
        connection.request("GET", "/health", headers={"Authorization": f"Bearer {key}"})
        return connection.getresponse().status


def server_dialog(app):
    app.settle()
    app.keys("Ctrl+Shift+S")
    app.settle()
    return app.dialog()


def test_a_key_is_asked_for_after_a_restart_too_and_can_be_taken_away(launch):
    dialog = server_dialog(app := launch())
    dialog.access.port.setValue(0)
    QTest.keyClicks(dialog.access.key, "sesame")
    app.click("Run the server")
    assert status(app, "other") == 401
    app.click("Close")
    app = launch()
    assert status(app, "other") == 401
    assert status(app, "sesame") == 200
    assert "sesame" not in settings_file().read_text(encoding="utf-8")
    dialog = server_dialog(app)
    app.click("Run the server")
    app.settle()
    assert dialog.access.key.text() == "sesame"
    dialog.access.key.clear()
    app.click("Run the server")
    assert status(app, "other") == 200
    app.click("Close")


def test_the_key_may_come_from_the_environment(launch, monkeypatch):
    monkeypatch.setenv("INGLENOOK_SERVE_KEY", "sesame")
    dialog = server_dialog(app := launch())
    assert "INGLENOOK_SERVE_KEY" in dialog.access.key.placeholderText()
    dialog.access.port.setValue(0)
    app.click("Run the server")
    assert status(app, "other") == 401
    assert status(app, "sesame") == 200
    app.click("Close")


@pytest.mark.skipif(sys.platform == "win32", reason="a pipe has no mode")
def test_the_socket_for_a_second_launch_is_private_and_survives_nonsense(qtbot, qapp, tmp_path):
    first, request = SingleInstance(tmp_path, qapp), []
    assert not first.hand_over(LaunchRequest())
    first.launched.connect(request.append)
    first.listen()
    try:
        (stray := QLocalSocket()).connectToServer(address(tmp_path))
        assert stray.waitForConnected()
        assert Path(stray.fullServerName()).stat().st_mode & 0o077 == 0
        stray.write(b"\xff[[[\n")
        stray.flush()
        assert SingleInstance(tmp_path, qapp).hand_over(LaunchRequest(tmp_path / "a.gguf"))
        qtbot.waitUntil(lambda: bool(request), timeout=PATIENCE_S * 1000)
        assert request == [LaunchRequest(tmp_path / "a.gguf")]
    finally:
        first.release()
