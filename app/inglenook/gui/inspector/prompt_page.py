"""What the model was given for an answer, with the counts and the timings."""

from functools import partial

from PySide6.QtWidgets import QWidget

from inglenook.chat.inspecting import prompt_of
from inglenook.core.errors import UserError
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import label
from inglenook.gui.widgets.layouts import column, row
from inglenook.gui.widgets.pages import joined
from inglenook.gui.widgets.switch import Switch
from inglenook.gui.widgets.text_input import text_reader
from inglenook.library.local_model import LocalModel
from inglenook.processes.child import drain
from inglenook.prompts.prompt import Prompt
from inglenook.storage.records import StoredMessage


class PromptPage(QWidget):
    def __init__(self, state: AppState, answer: StoredMessage, model: LocalModel) -> None:
        super().__init__()
        self._answer, self._prompt = answer, Prompt("", [])
        self.text = text_reader(self.tr("Prompt"))
        self.text.setFont(theme().code_font())
        self.verdict = label(self.tr("Building the prompt…"), "small", wrap=True)
        self._ids = Switch()
        self._ids.setAccessibleName(self.tr("Token ids"))
        self._ids.toggled.connect(self._write)
        line = row(self.verdict, label(self.tr("Token ids")), self._ids, grow=0)
        column(label(self._facts(), wrap=True), self.text, line, on=self)
        job = partial(prompt_of, state.services, answer, model)
        self.cancel = state.threads.query(lambda stop: drain(job(stop)), self._show, self._fail)

    def _facts(self) -> str:
        if not (usage := self._answer.details.usage):
            return ""
        return joined(
            self.tr("{prompt_tokens:,} tokens read, {cached_tokens:,} of them from the cache"),
            self.tr("first token after {ttft_s:.2f} s"),
            self.tr("{output_tokens:,} written, at {tokens_per_s:.1f} a second"),
        ).format(**vars(usage))

    def _show(self, prompt: Prompt) -> None:
        self._prompt = prompt
        is_same = prompt.checksum == self._answer.details.prompt_checksum
        other = self.tr("This is what it would be given today. The original may have differed.")
        self.verdict.setText(
            self.tr("This is exactly what the model was given.") if is_same else other
        )
        self._write()

    def _fail(self, error: UserError) -> None:
        self.verdict.setText(say(error.phrase))

    def _write(self) -> None:
        prompt = self._prompt
        self.text.setPlainText(
            " ".join(map(str, prompt.tokens)) if self._ids.isChecked() else prompt.text
        )
