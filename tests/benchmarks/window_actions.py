"""How long the window's own actions hold the GUI thread, and how soon `--quick` takes typing."""

import subprocess
import threading
import time
from contextlib import closing
from itertools import pairwise

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from inglenook.chat.presets import put_presets
from inglenook.chat.services import Services
from inglenook.core.files.folders import data_folder
from inglenook.gui.app.launch_request import LaunchRequest
from inglenook.gui.app.single_instance import SingleInstance
from inglenook.gui.app.startup import Startup
from inglenook.gui.sidebar.rows import Place
from inglenook.gui.theme import theme
from tests.benchmarks.common import collect_as_the_app_does, judge, show, workplace
from tests.support.helpers import INGLENOOK, add_chat
from tests.support.markdown_samples import RICH_ANSWER

CHATS, PRESETS = 500, 48


def run_until(condition):
    loop = QEventLoop()
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    loop.exec()


def longest_stall(action, state):
    """The longest gap between two ticks of a 1 ms timer, until the action's work has been drawn."""
    ticks = [time.perf_counter()]

    def is_over():
        ticks.append(time.perf_counter())
        return len(ticks) > 80 and state.threads.idle and not theme().is_changing

    QTimer.singleShot(0, action)
    run_until(is_over)
    return 1000 * max(later - earlier for earlier, later in pairwise(ticks))


def actions(ui):
    def press(keys):
        return lambda: QTest.keySequence(ui.shell, QKeySequence(keys))

    def dialog():
        return next(each for each in ui.shell.findChildren(QDialog) if each.isVisible())

    def close_dialog():
        dialog().reject()
        ui.shell.activateWindow()

    chats, filing = ui.sidebar.list, ui.sidebar.filing
    yield "open the palette", press("Ctrl+K")
    yield "type in it", lambda: QTest.keyClicks(ui.palette.field, "v")
    yield (
        "choose from it",
        lambda: (ui.palette.field.setText("voice 7"), ui.palette.field.returnPressed.emit()),
    )
    yield "open Preferences", press("Ctrl+,")
    for page in (1, 2, 3, 4):
        yield f"its page {page + 1}", lambda page=page: dialog().list.setCurrentRow(page)
    yield "close them", close_dialog
    for key in ("top_k", "avoid", "stop"):
        yield f"unfold to {key}", lambda key=key: ui.show_setting(key)
    yield "add a rule", lambda: ui.settings.editors["avoid"].take_text("delve")
    yield "reset the settings", ui.settings.reset.click
    yield "select all chats", chats.selectAll
    yield "file them", lambda: filing.move(chats.selected, Place(folder="Work"))
    yield "delete them", lambda: filing.delete(chats.selected)
    yield "undo that", ui.state.undo.undo
    yield "widen the sidebar", lambda: QTest.keyClick(ui.panels.grips["chats"], Qt.Key.Key_Right)
    yield "change the theme", press("Ctrl+Shift+L")
    yield "change the text size", press("Ctrl+=")


def quick_wait(ui):
    """From starting the command until a key that was typed into the quick window is drawn."""
    began = time.perf_counter()
    threading.Thread(target=subprocess.run, args=([*INGLENOOK, "--quick"],)).start()
    run_until(lambda: ui.quick and ui.quick.field.hasFocus())
    QTest.keyClick(ui.quick.field, "a")
    ui.quick.field.viewport().repaint()
    waited = time.perf_counter() - began
    ui.quick.close()
    ui.shell.activateWindow()
    run_until(lambda: time.perf_counter() > began + waited + 0.2)
    return 1000 * waited


def main():
    with closing(Services()) as services, services.history.transaction(write=True):
        for number in range(CHATS):
            chat = add_chat(services.history, *["Why?", RICH_ANSWER] * 2, title=f"Chat {number}")
        services.preferences.set("last_chat", chat.id)
        put_presets(
            services.preferences,
            {f"Voice {n}": {"system": "Be brief. " * 200} for n in range(PRESETS)},
        )
    app = QApplication([])
    instance = SingleInstance(data_folder(), app)
    instance.hand_over(LaunchRequest())
    ui = Startup(app, None).workspace()
    collect_as_the_app_does(ui)
    instance.launched.connect(ui.handle_launch)
    instance.listen()
    ui.shell.activateWindow()
    run_until(
        lambda: ui.state.chat.messages and ui.state.threads.idle and ui.shell.isActiveWindow()
    )
    waits = [quick_wait(ui) for _ in range(7)]
    show("--quick takes typing", waits, "ms")
    judge("the slowest --quick, in ms", max(waits), at_most=300)
    for name, action in actions(ui):
        judge(f"{name}: the longest stall, in ms", longest_stall(action, ui.state), at_most=50)
    instance.release()
    ui.closing.quit()


if __name__ == "__main__":
    with workplace():
        main()
