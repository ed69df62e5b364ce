"""The real window, off screen, in a process that can be killed. It prints what a user would see."""

import argparse
import json
import os
import sys
from pathlib import Path
from threading import Event as Cancel

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QApplication

from inglenook.core.events import Delta
from inglenook.gui.app.startup import Startup
from inglenook.gui.state import choices
from tests.support.helpers import wait_until

TURNS_FOR_A_PICTURE = 5


def command(model, turns, tokens, *flags):
    return [sys.executable, "-m", "tests.faults.puppet", *map(str, (model, turns, tokens, *flags))]


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("turns", type=int)
    parser.add_argument("max_tokens", type=int)
    parser.add_argument("--turns-in-a-chat", type=int, default=50)
    parser.add_argument("--at-once", action="store_true", help="ask in new chats, without waiting")
    parser.add_argument("--serve", action="store_true", help="turn the window's server on")
    parser.add_argument("--tools", nargs="+", default=[])
    parser.add_argument("--pictures", action="store_true", help="paste one now and then")
    parser.add_argument("--rest", action="store_true", help="between chats, until a line comes")
    return parser.parse_args()


def tell(**event):
    print(json.dumps(event), flush=True)


class Puppet:
    def __init__(self, app, options):
        self.app, self.options = app, options
        choices.DEFAULTS.update(model_titles=False, stop_loops=False)  # Its model loops on purpose.
        self.window = window = Startup(app, options.model).workspace()
        self.state = state = window.state
        self.field, self.numbers = window.shell.composer.field, iter(range(options.turns))
        state.chat_actions.returned.connect(self.on_refused)
        state.answers.began.connect(self.on_began)
        state.answers.advanced.connect(self.on_advanced)
        state.answers.ended.connect(self.on_ended)
        window.started.connect(lambda: QTimer.singleShot(0, self.start))
        window.closed.connect(app.exit)
        self.has_quit = False

    def start(self):
        if self.options.serve:
            self.settle()
            self.state.serving.switch(True, 0)
            self.settle()
            tell(type="serving", address=self.state.serving.address)
        self.go_on()

    def go_on(self):
        if not self.state.threads.idle:
            QTimer.singleShot(10 if self.options.at_once else 2, self.go_on)
        elif not self.has_quit and not self.send():
            self.has_quit = True
            self.window.closing.quit()
            if self.window.shell.isVisible():  # It asks about text that couldn't be saved.
                tell(type="asked", unsaved=list(self.state.backlog.texts))
                self.window.closing.quit_even_if_unsaved()

    def send(self):
        """False if no turn is left."""
        options, state = self.options, self.state
        if (number := next(self.numbers, None)) is None:
            return False
        if options.at_once or number % options.turns_in_a_chat == 0:
            self.window.new_chat()
            if number and options.rest:
                self.rest(number)
            speed = {"speculate": "off"} if options.at_once else {}
            state.chat.change_settings({"max_tokens": options.max_tokens, **speed})
            if options.tools:
                state.chat.choose_tools(options.tools)
        if options.pictures and number % TURNS_FOR_A_PICTURE == 0:
            (picture := QImage(200, 150, QImage.Format.Format_RGB32)).fill(QColor(97 * number))
            state.attachments.read_picture(picture)
        self.field.set_text(f"Question {os.getpid()} {number} 茶")
        self.field.submitted.emit()
        return True

    def rest(self, number):
        self.settle()
        # The first backup is due by the clock, and SQLite keeps its descriptor for the next.
        self.state.history.back_up(Cancel())
        self.state.services.documents.close()  # As after ten idle seconds.
        tell(type="resting", turn=number, widgets=len(self.app.allWidgets()))
        sys.stdin.readline()

    def settle(self):
        """With no work left, and nothing waiting to be deleted."""
        for _ in range(2):
            wait_until(lambda: self.app.processEvents() or self.state.threads.idle)
            self.app.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def on_began(self, live):
        question = live.turn.question
        tell(type="sent", question=question.text, files=len(question.files))
        if self.options.at_once:
            QTimer.singleShot(0, self.send)

    def on_advanced(self, live, envelope):
        if isinstance(event := envelope.event, Delta):
            tell(type="text", question=live.turn.question.text, text=event.text)

    def on_ended(self, _live, outcome):
        results = outcome.answer.results if outcome.answer else ()
        finish, ran = outcome.finish, sum(not result.is_error for result in results)
        tell(type="finish", reason=finish.reason, error=str(finish.error or ""), calls=ran)
        self.go_on()

    def on_refused(self, _chat_id, _text, error):
        tell(type="refused", error=str(error), kept=self.field.text())
        self.go_on()


if __name__ == "__main__":
    puppet = Puppet(QApplication(["inglenook", "-platform", "offscreen"]), read_options())
    puppet.app.exec()
