"""One answer in the real window. Prints its speed, its repaints and the window's memory."""

import json
import sys
import time
from pathlib import Path

import psutil
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from inglenook.gui.app.startup import Startup
from inglenook.gui.state import choices
from inglenook.gui.transcript.markdown_view import MarkdownView


def main(model, question, tokens, seed):
    app = QApplication([])
    choices.DEFAULTS.update(model_titles=False, stop_loops=False)  # Every answer runs its length.
    window = Startup(app, Path(model)).workspace()
    state, paints, paint = window.state, [], MarkdownView.paintEvent
    MarkdownView.paintEvent = lambda *both: (paints.append(time.perf_counter()), paint(*both))[1]

    def send():
        if not state.models.loaded or not state.threads.idle:
            QTimer.singleShot(200, send)
            return
        state.chat.open(None)
        state.chat.change_settings({"max_tokens": int(tokens), "seed": int(seed)})
        window.chat_page.composer.field.set_text(question)
        window.chat_page.composer.field.submitted.emit()

    def report(_live, outcome):
        result = {
            "rate": outcome.finish.usage.tokens_per_s,
            "paints": (len(paints) - 1) / (paints[-1] - paints[0]),
            "mb": psutil.Process().memory_info().rss / 1e6,
        }
        print(json.dumps(result))
        window.shell.close()

    window.started.connect(send)
    state.answers.ended.connect(report)
    app.exec()


if __name__ == "__main__":
    main(*sys.argv[1:])
