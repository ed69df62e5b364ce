"""Rates the user's own candidates for an answer."""

import math
from functools import partial
from threading import Event as Cancel

from PySide6.QtWidgets import QWidget

from inglenook.chat.inspecting import score_instead
from inglenook.engines.interface import Score
from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.layouts import STRETCH, column, row
from inglenook.gui.widgets.text_input import TextInput, text_reader
from inglenook.library.local_model import LocalModel
from inglenook.processes.child import drain
from inglenook.storage.records import StoredMessage


class ScorePage(QWidget):
    def __init__(self, state: AppState, answer: StoredMessage, model: LocalModel) -> None:
        super().__init__()
        self._threads = state.threads
        self._job = partial(score_instead, state.services, answer, model)
        self.cancel = Cancel()
        self.candidates = TextInput(self.tr("Candidates"), (4, 6))
        self.candidates.setPlaceholderText(self.tr("One candidate on each line"))
        state.unsent.follow(self.candidates, answer.chat_id, f"candidates {answer.parent_id}")
        self.results = text_reader(self.tr("Scores"))
        hint = label(
            self.tr("How likely would the model be to answer with each of these?"), wrap=True
        )
        column(
            hint,
            self.candidates,
            row(STRETCH, Button(self.tr("Rate them"), self._score)),
            self.results,
            on=self,
        )

    def _score(self) -> None:
        self.cancel.set()
        if texts := [line for line in self.candidates.text().split("\n") if line.strip()]:
            self.results.setPlainText(self.tr("Reading…"))
            self.cancel = self._threads.query(
                lambda stop: drain(self._job(texts, stop)),
                partial(self._show, texts),
                lambda error: self.results.setPlainText(say(error.phrase)),
            )

    def _show(self, texts: list[str], scores: list[Score]) -> None:
        best = max(score.logprob for score in scores)
        total = sum(math.exp(score.logprob - best) for score in scores)
        form = self.tr(
            "{share:.0%} among these  ·  log-probability {logprob:.2f}  ·  tokens: {tokens}"
        )
        ranked = sorted(zip(scores, texts, strict=True), key=lambda both: -both[0].logprob)
        lines = (
            f"{text}\n" + form.format(share=math.exp(s.logprob - best) / total, **vars(s))
            for s, text in ranked
        )
        self.results.setPlainText("\n\n".join(lines))
