"""Offers three ways to handle a long text."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QWidget

from inglenook.chat.attachments.fit import larger_context
from inglenook.core.messages import Attachment, Reading
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.typed.unsent import paragraphs
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.layouts import STRETCH, Item, column, frame, row
from inglenook.gui.widgets.sheet import Sheet
from inglenook.gui.widgets.text_input import TextInput
from inglenook.library.local_model import LocalModel

_TASK = "task"


class TooLongDialog(Sheet):
    """`field` is the composer's, and holds the message. `send` sends what it then holds."""

    def __init__(
        self,
        state: AppState,
        field: TextInput,
        model: LocalModel,
        tokens: int,
        send: Callable[[Reading], object],
    ) -> None:
        super().__init__(field, 520)
        self._state, self._field, self._model, self._send = state, field, model, send
        self._size = 0
        self.task = TextInput(self.tr("What to do with the text"), (2, 3))
        self.task.setPlaceholderText(self.tr("An instruction for every part, or a question"))
        texts = [file.text for file in state.attachments.files if isinstance(file, Attachment)]
        message, self._has_files = field.text() if texts else "", bool(texts)
        state.unsent.follow(self.task, state.chat.id, _TASK, message)
        if message not in self.task.text():  # It is about to take the message's place.
            self.task.set_text(paragraphs(message, self.task.text()))
        examples = {
            self.tr("Translate"): self._to_translate((texts or [field.text()])[0][:5000]),
            self.tr("Rewrite"): self.tr(
                "Rewrite this text more clearly. Reply with the new text alone."
            ),
            self.tr("Summarise"): self.tr("Summarise this text in a few sentences."),
        }
        chips = (
            Button(name, partial(self.task.replace_text, text), "chip")
            for name, text in examples.items()
        )
        facts = state.models.facts
        self._context = facts.context if facts else 0
        self._verdict = label(self.tr("Measuring…"), "small", wrap=True)
        self._enlarge = Button(self.tr("Use a larger context"), self._send_whole)
        self._enlarge.setEnabled(False)
        self._ways = [
            Button(self.tr("Go part by part"), partial(self._send_as, "parts")),
            Button(self.tr("Search it"), partial(self._send_as, "passages")),
        ]
        explanations = (
            self.tr("Applies the instruction to each part in turn, and joins the results."),
            self.tr("Answers the question from the passages that match it best."),
        )
        self.fill(
            self.tr("Ways with a long text"),
            larger := _card(self._line(self._verdict, self._enlarge)),
            _card(
                self.task,
                row(*chips, STRETCH),
                *(
                    self._line(label(text, "small", wrap=True), way)
                    for text, way in zip(explanations, self._ways, strict=True)
                ),
            ),
            row(STRETCH, Button(self.tr("Cancel"), self.reject)),
        )
        larger.setVisible(tokens > self._context / 2)
        self.task.textChanged.connect(self._enable_ways)
        self._enable_ways()
        self.task.setFocus()
        measure = partial(larger_context, state.services, model, tokens)
        self.finished.connect(
            state.threads.query(measure, self._offer, lambda _error: self._offer(None)).set
        )

    def _to_translate(self, sample: str) -> str:
        """Into the user's language, unless the text is in that already."""
        is_chinese = len(re.findall("[\u4e00-\u9fff]", sample)) > len(sample) / 5
        is_chinese = is_chinese and not re.search("[\u3040-\u30ff]{2}", sample)  # Or Japanese.
        is_english = bool(re.search(r"(?i)\b(the|and|with)\b", sample))
        if not is_chinese and (is_english or QLocale().language() == QLocale.Language.Chinese):
            return self.tr("Translate this text into Chinese. Reply with the translation alone.")
        return self.tr("Translate this text into English. Reply with the translation alone.")

    def _line(self, text: QWidget, button: Button) -> Item:
        button.setMinimumWidth(160)
        return row(text, button, gap=16, grow=0)

    def _enable_ways(self) -> None:
        for way in self._ways:
            way.setEnabled(bool(self.task.text().strip()))

    def _offer(self, size: int | None) -> None:
        self._size = size = size if size and size > self._context else 0
        self._enlarge.setEnabled(bool(size))
        whole = self.tr("The model reads all of it, with a context of {size:,} tokens.").format(
            size=self._size
        )
        self._verdict.setText(
            whole if size else self.tr("It is too long for this model, or for the free memory.")
        )

    def _send_whole(self) -> None:
        models = self._state.models
        models.change_settings(self._model, {**models.settings, "context": self._size})
        self.accept()
        self._send("")

    def _send_as(self, reading: Reading) -> None:
        state = self._state
        if not self._has_files:
            state.attachments.add_pasted(self._field.text())
        self._field.set_text(self.task.text())
        state.unsent.put(state.chat.id, _TASK, "")
        self.accept()
        self._send(reading)


def _card(*items: Item) -> QWidget:
    column(*items, on=(card := frame("card")), gap=10, margins=14)
    return card
