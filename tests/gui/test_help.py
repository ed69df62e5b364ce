"""The Help menu, unexpected errors, and the desktop around the window."""

import sys
import threading

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication

from inglenook import __version__
from inglenook.gui.app.desktop import reach_file_dialogs, reach_input_method
from inglenook.gui.dialogs.help import AboutDialog, BugDialog


@pytest.mark.slow
def test_about_and_diagnostics(app):
    app.click("Menu")
    app.choose("Help", "About Inglenook")
    about = app.dialog(AboutDialog)
    app.wait(lambda: "GNU LESSER GENERAL PUBLIC LICENSE" in about.licences.toPlainText())
    assert __version__ in about.version.text()
    assert "PySide6" in about.parts.text()
    app.click("Close", about)
    app.refocus()
    app.click("Menu")
    app.choose("Help", "Copy diagnostics")
    app.wait(lambda: "llama.cpp: works" in QGuiApplication.clipboard().text())


@pytest.mark.qt_no_exception_capture
@pytest.mark.parametrize("where", ["slot", "thread", "job"])
def test_an_unexpected_error_is_shown_and_the_chat_goes_on(app, monkeypatch, where):
    def fail(*_):
        raise KeyError("a bug")

    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    app.bugs.catch_everything()
    {
        "slot": lambda: QTimer.singleShot(0, fail),
        "thread": threading.Thread(target=fail).start,
        "job": lambda: app.state.threads.start(fail),
    }[where]()
    app.click("Copy the details", dialog := app.dialog(BugDialog))
    copied = QGuiApplication.clipboard().text()
    assert "KeyError: 'a bug'" in copied
    assert __version__ in copied
    app.click("Close", dialog)
    app.refocus()
    app.send("Hi")
    assert app.texts == ["Hi", "Hello there."]


def test_an_error_around_an_answer_does_not_leave_the_chat_busy(app, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("inglenook.chat.pipeline.new_job_id", lambda: 1 / 0)
        app.send("Hi", wait=False)
        app.click("Close", app.dialog(BugDialog))
    app.refocus()
    app.send("Again")
    assert app.texts[-2:] == ["Again", "Hello there."]


def test_if_the_programs_files_are_gone_it_says_to_restart(app, monkeypatch):
    monkeypatch.setitem(sys.modules, "inglenook.gui.dialogs.help", None)
    app.state.threads.start(lambda *_: 1 / 0)
    assert "Restart it" in app.dialog().text()


@pytest.mark.parametrize(
    ("before", "module", "portal"),
    [
        ({}, None, False),
        ({"QT_IM_MODULE": "fcitx"}, "ibus", True),
        ({"XMODIFIERS": "@im=ibus"}, "ibus", False),
        ({"XMODIFIERS": "@im=fcitx", "WAYLAND_DISPLAY": "w"}, None, True),
    ],
)
def test_fcitx_is_reached_through_ibus(before, module, portal):
    reach_input_method(after := dict(before))
    assert after.get("QT_IM_MODULE") == module
    assert ("IBUS_USE_PORTAL" in after) == portal


@pytest.mark.skipif(sys.platform != "linux", reason="Portals are Linux's")
def test_the_package_asks_for_the_desktops_dialogs_only_where_there_may_be_a_bus(monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    reach_file_dialogs(bare := {})
    reach_file_dialogs(desktop := {"DBUS_SESSION_BUS_ADDRESS": "unix:path=/run/bus"})
    assert not bare
    assert desktop["QT_QPA_PLATFORMTHEME"] == "xdgdesktopportal"
