"""The real window, off screen, in a process that can be killed. It prints what a user would see.

Arguments: MODEL TURNS MAX_TOKENS. Every fiftieth turn starts a new chat.
"""

import json
import os
import sys
from pathlib import Path

import psutil
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication

from inglenook.core.events import Delta
from inglenook.gui.app.startup import Startup
from tests.support.helpers import child_processes, wait_until
from tests.support.systems import open_files

TURNS_IN_A_CHAT = 50


def command(model, turns, tokens):
    return [sys.executable, "-m", "tests.faults.puppet", str(model), str(turns), str(tokens)]


def tell(**event):
    print(json.dumps(event), flush=True)


def holdings(processes):
    """Without mapped files, whose pages the system takes back as it likes."""
    memories = (process.memory_info() for process in processes)
    return {
        "MB": sum(memory.rss - getattr(memory, "shared", 0) for memory in memories) / 1e6,
        "threads": sum(process.num_threads() for process in processes),
        "files": sum(open_files(process) for process in processes),
    }


def main(model, turns, tokens):
    app = QApplication(["inglenook", "-platform", "offscreen"])
    window = Startup(app, Path(model)).workspace()
    state, field, numbers = window.state, window.shell.composer.field, iter(range(int(turns)))
    state.writing.model_titles = state.writing.stop_loops = False  # Its model loops on purpose.

    def send():
        if not state.threads.idle:
            QTimer.singleShot(2, send)
            return
        if (number := next(numbers, None)) is None:
            window.closing.quit()
            if window.shell.isVisible():  # It asks about text that couldn't be saved.
                tell(type="asked", unsaved=list(state.backlog.texts))
                window.closing.quit_even_if_unsaved()
            return
        if number % TURNS_IN_A_CHAT == 0:
            window.new_chat()
            if number:
                settle()
                own = holdings([psutil.Process()]) | {"widgets": len(app.allWidgets())}
                tell(type="holdings", turn=number, window=own, engine=holdings(child_processes()))
            state.chat.change_settings({"max_tokens": int(tokens)})
        field.set_text(f"Question {os.getpid()} {number} 茶")
        field.submitted.emit()

    def settle():
        """In an empty chat, with no work left and nothing waiting to be deleted."""
        for _ in range(2):
            wait_until(lambda: app.processEvents() or state.threads.idle)
            app.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def show(_live, envelope):
        if isinstance(event := envelope.event, Delta):
            tell(type="text", text=event.text)

    def end(_live, outcome):
        tell(type="finish", reason=outcome.finish.reason)
        send()

    def refuse(_chat_id, _text, error):
        tell(type="refused", error=str(error), kept=field.text())
        send()

    state.chat_actions.returned.connect(refuse)
    state.answers.began.connect(lambda live: tell(type="sent", text=live.turn.question.text))
    state.answers.advanced.connect(show)
    state.answers.ended.connect(end)
    window.started.connect(send)
    window.closed.connect(app.exit)
    app.exec()


if __name__ == "__main__":
    main(*sys.argv[1:])
