"""When to offer the other ways with a long text: on request, and when the context is too small."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from inglenook.chat.attachments.fit import estimated_tokens
from inglenook.core.messages import Attachment, Reading, plain_text
from inglenook.gui.state.answers import LiveAnswer
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.typed.unsent import paragraphs
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.text_input import TextInput
from inglenook.storage.records import StoredMessage

if TYPE_CHECKING:
    from inglenook.chat.pipeline import Outcome


_CROWDED = 0.6  # Beyond this share of the context, a translation has no room.


class LongTexts(QObject):
    def __init__(
        self, state: AppState, field: TextInput, banner: Banner, send: Callable[[Reading], object]
    ) -> None:
        super().__init__(field)
        self._state, self._field, self._banner, self._send = state, field, banner, send
        self._warning = ""
        state.attachments.changed.connect(self._warn)
        state.attachments.tokens.changed.connect(self._warn)
        state.answers.ended.connect(self._on_ended)

    @property
    def has_text(self) -> bool:
        files = self._state.attachments.files
        has_file = any(isinstance(file, Attachment) for file in files)
        return bool(self._state.models.current and (has_file or self._field.text().strip()))

    def offer_ways(self, tokens: int = 0) -> None:
        from inglenook.gui.chat.too_long import TooLongDialog

        state = self._state
        tokens = tokens or state.attachments.tokens.total() + estimated_tokens(self._field.text())
        if model := state.models.current:
            TooLongDialog(state, self._field, model, tokens, self._send).open()

    def tell_too_long(self, tokens: int) -> None:
        text = self.tr(
            "At {count:,} tokens, this is more than the model can read at once. It can go part by "
            "part, search it, or use a larger context."
        )
        offer = self.tr("Other ways…"), partial(self.offer_ways, tokens)
        self._banner.tell(text.format(count=tokens), offer)

    def _warn(self) -> None:
        facts, banner = self._state.models.facts, self._banner
        tokens, before = self._state.attachments.tokens.total(), self._warning
        self._warning = ""
        texts = (file for file in self._state.attachments.files if isinstance(file, Attachment))
        is_text = sum(estimated_tokens(file.text) for file in texts) > tokens / 5
        if facts and tokens > _CROWDED * facts.context > 0 and is_text:
            text = self.tr(
                "These files take about {count:,} tokens, and the context holds {size:,}."
            )
            self._warning = text.format(count=tokens, size=facts.context)
        if self._warning and (banner.is_telling(before) or (banner.isHidden() and not before)):
            banner.tell(self._warning, (self.tr("Other ways…"), self.offer_ways))
        elif before and banner.is_telling(before):
            banner.hide()

    def _on_ended(self, live: LiveAnswer, outcome: "Outcome") -> None:
        """A text that barely fitted has left its answer no room."""
        question, answer = live.turn.question, outcome.answer
        if not answer or answer.ending != "length" or question.chat_id != self._state.chat.id:
            return
        usage, context = answer.details.usage, answer.details.context
        if not usage or not context or question.details.reading:
            return
        is_full = usage.prompt_tokens + usage.output_tokens > 0.95 * context
        earlier = (m for m in self._state.chat.messages if m.id < question.id)
        seen = (m for m in earlier if m.id >= (answer.details.first_seen_id or 0))
        own = len(plain_text(question.parts))
        share = own / max(1, own + sum(len(plain_text(message.parts)) for message in seen))
        if is_full and share * usage.prompt_tokens > context / 2:
            text = self.tr("The text nearly filled the context, so its answer had no room.")
            self._banner.tell(text, (self.tr("Other ways…"), partial(self._ask_again, question)))

    def _ask_again(self, question: StoredMessage) -> None:

        self._field.replace_text(paragraphs(question.text, self._field.text()))
        self._state.attachments.add(question.files, question.chat_id)
        self.offer_ways()
