"""An answer's versions side by side, also while they are being written."""

import time
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from inglenook.chat.pipeline import Outcome
from inglenook.core.events import (
    Delta,
    Event,
    Finish,
    Progress,
    ReasoningDelta,
    Started,
    TextDelta,
    Usage,
)
from inglenook.core.jobs import Envelope
from inglenook.core.phrases import Phrase
from inglenook.gui.state.answers import LiveAnswer
from inglenook.gui.state.app_state import AppState
from inglenook.gui.transcript.formulas import Formulas
from inglenook.gui.transcript.markdown_view import MarkdownView
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, label, set_tooltip
from inglenook.gui.widgets.layouts import STRETCH, column, row, scrolling
from inglenook.gui.widgets.pages import Elided, joined
from inglenook.gui.widgets.sheet import Sheet
from inglenook.storage.exporters.endings import ENDINGS
from inglenook.storage.records import Ending, StoredMessage

MOST_SHOWN = 8
_COLUMN_WIDTH, _NARROWEST = 400, 230
_SPEED_EVERY_S = 0.5


class _Card(QFrame):
    def __init__(self, formulas: Formulas, answer: StoredMessage, number: int, model: str) -> None:
        super().__init__()
        self.setProperty("look", "card")
        self.setMinimumWidth(_NARROWEST)
        self._first_token_at, self._shown_at, self._tokens = 0.0, 0.0, 0
        title = self.tr("Answer {number}").format(number=number)
        self.name, self.facts = Elided(model or title, "strong"), Elided(look="small")
        set_tooltip(self.name, model or title)
        self.view = MarkdownView(joined(title, model), formulas)
        self.keep = Button(self.tr("Keep this one"), look="chip")
        self.keep.setAccessibleName(self.tr("Keep answer {number}").format(number=number))
        self.keep.setEnabled(not answer.unfinished)
        self._remarks = label(look="small", wrap=True)
        self._remarks.hide()
        top = row(self.name, self.keep, grow=0)
        column(top, self.facts, 6, self.view, self._remarks, STRETCH, on=self, gap=4, margins=14)
        self.view.append(answer.text)
        if answer.unfinished:
            self.facts.setText(self.tr("Waiting for the model…"))
        else:
            self.show_ended(answer)

    def advance(self, event: Event) -> None:
        if isinstance(event, Delta):
            self.view.append(event.text if isinstance(event, TextDelta) else "")
            self._show_speed(event)
        elif isinstance(event, Progress) and not self._tokens:
            self.facts.setText(say(event.label))
        elif isinstance(event, Started) and not self._tokens:
            self.facts.setText(self.tr("Reading…"))
        elif isinstance(event, Finish):
            self.view.finish()
            self.keep.setEnabled(True)
            self._show_facts(event.reason, event.usage, [event.error.phrase] if event.error else [])

    def show_ended(self, answer: StoredMessage) -> None:
        details = answer.details
        self.view.finish()
        self.keep.setEnabled(True)
        remarks = [*filter(None, [details.error]), *details.notes]
        self._show_facts(answer.ending, details.usage or Usage(), remarks)
        if details.edited:
            self.facts.setText(joined(self.tr("Edited"), self.facts.text()))

    def _show_speed(self, delta: Delta) -> None:
        now = time.monotonic()
        self._first_token_at = self._first_token_at or now
        self._tokens += len(delta.tokens) or 1
        if now - self._shown_at >= _SPEED_EVERY_S:
            self._shown_at, seconds = now, now - self._first_token_at
            doing = (
                self.tr("Thinking…") if isinstance(delta, ReasoningDelta) else self.tr("Writing…")
            )
            self.facts.setText(joined(doing, seconds and self._rate((self._tokens - 1) / seconds)))

    def _show_facts(self, ending: Ending | None, usage: Usage, remarks: list[Phrase]) -> None:
        wait = self.tr("{s} s to first token").format(s=f"{usage.ttft_s:.2f}")
        self.facts.setText(
            joined(
                ending in ENDINGS and say(ENDINGS[ending]),
                usage.tokens_per_s and self._rate(usage.tokens_per_s),
                usage.ttft_s and wait,
            )
        )
        self._remarks.setText("\n".join(map(say, remarks)))
        self._remarks.setVisible(bool(remarks))

    def _rate(self, rate: float) -> str:
        return self.tr("{rate:.1f} tokens/s").format(rate=rate)


class Comparison(Sheet):
    def __init__(
        self, state: AppState, parent: QWidget, formulas: Formulas, answers: Sequence[StoredMessage]
    ) -> None:
        super().__init__(parent, 500)
        self._state, self._answers = state, answers
        self._live = live = state.answers.live.get(answers[0].chat_id)
        self._chosen: int | None = None
        self._models = (
            live.models if live else [state.chat_model.find(a.details.model) for a in answers]
        )
        names = [m.name for m in live.models] if live else [a.details.model_name for a in answers]
        self.cards = [_Card(formulas, a, at + 1, names[at]) for at, a in enumerate(answers)]
        self.views = [card.view for card in self.cards]
        line = row(*self.cards, on=(content := QWidget()), gap=10)
        for index, card in enumerate(self.cards):
            line.setStretch(index, 1)
            card.keep.clicked.connect(partial(self._choose, index))
        area = scrolling(QScrollArea(), content)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self._stop = Button(
            self.tr("Stop"), partial(state.chat_actions.stop_in, answers[0].chat_id)
        )
        close = Button(self.tr("Close"), self.reject)
        self.fill(self.tr("Answers side by side"), area, row(STRETCH, self._stop, close))
        self._stop.setVisible(bool(live))
        window = parent.window()
        self.resize(min(_COLUMN_WIDTH * len(answers), window.width()), min(620, window.height()))
        close.setFocus()
        state.answers.advanced.connect(self._on_advanced)
        state.answers.ended.connect(self._on_ended)

    def _on_advanced(self, live: LiveAnswer, envelope: Envelope) -> None:
        if live is self._live:
            index = envelope.index
            for card in self.cards if index is None else [self.cards[index]]:
                card.advance(envelope.event)

    def _on_ended(self, live: LiveAnswer, outcome: Outcome) -> None:
        if live is self._live:
            self._live = None
            self._stop.hide()
            for card, each in zip(self.cards, (outcome, *outcome.others), strict=True):
                if each.answer:
                    card.show_ended(each.answer)
            if self._chosen is not None:
                self._choose(self._chosen)

    def _choose(self, index: int, _checked: bool = False) -> None:
        """The chat goes on with that answer, and with its model."""
        state, answer = self._state, self._answers[index]
        if self._live:  # The others needn't be waited for.
            self._chosen = index
            state.chat_actions.stop_in(answer.chat_id)
            return
        if answer.chat_id == state.chat.id:
            state.chat_actions.show_version(self._answers[0], answer.id)
            if (model := self._models[index]) and model != state.models.current:
                state.models.use(model, load=False)
        self.accept()
