"""Fits a chat into the context, dropping the oldest messages first and attached files last."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from inglenook.core.errors import TooLongError
from inglenook.core.messages import Attachment, Message, Request, plain_text
from inglenook.core.phrases import Phrase
from inglenook.prompts.pictures import See
from inglenook.prompts.prompt import Prompt

SMALLEST_ANSWER = 16
_LEAD_IN_TOKENS = 32  # Before a phrase that the answer must include.
_ROLE_TOKENS = 4  # It only spaces the cuts, so it needn't be exact.
TOO_LONG = Phrase(
    "errors",
    "This message is too long: it takes {used:,} tokens, and the context holds "
    "{size:,} for both it and the answer. Shorten it or raise the context length.",
)


def fit_prompt(
    request: Request,
    context: int,
    build: Callable[[Sequence[Message]], Prompt],
    count_tokens: Callable[[str], int],
    see: See | None = None,
) -> Prompt:
    """Truncates only if the answer couldn't begin. One that runs out of room asks again."""
    chat = _Chat(request, context, build, count_tokens, see)
    trims = request.may_trim and len(request.messages) > 1
    prompt = chat.fitted() if trims else chat.prompt(0, ())
    check_room(prompt, context, request)
    return prompt


def check_room(prompt: Prompt, context: int, request: Request) -> None:
    if len(prompt.tokens) + _least_answer(request) <= context:
        return
    if request.pinned:
        phrase = Phrase(
            "errors",
            "With the pinned messages and any summary this takes {tokens:,} tokens, and the "
            "context holds {size:,}. Unpin one, shorten the text, or raise the context length.",
        ).fill(tokens=len(prompt.tokens), size=context)
    elif request.assistant_prefill:
        phrase = Phrase(
            "errors",
            "This answer and its question fill the context of {size} tokens. Raise the context "
            "length to continue it.",
        )
    elif request.tools:
        phrase = Phrase(
            "errors",
            "With its tools and their results this message takes {used:,} tokens, and the context "
            "holds {size:,}. Turn some tools off, or raise the context length.",
        )
    elif prompt.pictures:
        phrase = Phrase(
            "errors",
            "With its pictures this message takes {used:,} tokens, and the context holds {size:,}. "
            "Send fewer, choose a lower detail, or raise the context length.",
        )
    elif request.settings["system"]:
        phrase = Phrase(
            "errors",
            "This message is too long: with the system prompt it takes {used} tokens, and the "
            "context holds {size}, answer included. Shorten either, or raise the context length.",
        )
    else:
        phrase = TOO_LONG
    raise TooLongError(phrase, used=len(prompt.tokens), size=context)


def _least_answer(request: Request) -> int:
    return int(min(request.settings["max_tokens"] or SMALLEST_ANSWER, SMALLEST_ANSWER))


@dataclass(frozen=True)
class _Chat:
    request: Request
    context: int
    build: Callable[[Sequence[Message]], Prompt]
    count_tokens: Callable[[str], int]
    see: See | None

    @property
    def _question(self) -> int:
        """The question's index, the last possible cut. An answer's tool steps may follow it."""
        messages = self.request.messages
        if not (messages[-1].calls or messages[-1].results):
            return len(messages) - 1
        return max((at for at, m in enumerate(messages) if _opens_a_turn(m)), default=0)

    def fitted(self) -> Prompt:
        messages, pinned = self.request.messages[: self._question], self.request.pinned
        message_sizes = list(map(self._size_without_files, messages))
        files = {
            at: self.count_tokens(plain_text(message.attachments))
            for at, message in enumerate(messages)
            if message.attachments and at not in pinned
        }
        # Don't build a prompt that clearly can't fit. Allow slack, as a template may drop some
        # text.
        may_fit = sum(message_sizes) + sum(files.values()) <= 2 * self.context
        if may_fit and len((prompt := self.prompt(0, ())).tokens) <= self._budget(0):
            return prompt
        kept = self._files_that_fit(files)
        taken = self.count_tokens(self.request.settings["system"]) + sum(files[at] for at in kept)
        taken += sum(self.count_tokens(plain_text(m.parts)) for m in self._pinned(len(messages)))
        taken += sum(self.count_tokens(json.dumps(t.openai_fields())) for t in self.request.tools)
        after = max(files.keys() - kept, default=0)
        for cut in _cuts(messages, message_sizes, self.context - taken):
            if cut > after and len((prompt := self.prompt(cut, kept)).tokens) <= self._budget(cut):
                return prompt
        return self.prompt(len(messages), kept)

    def prompt(self, cut: int, files: Sequence[int]) -> Prompt:
        """The `files` of messages before the cut open the first message that is kept."""
        messages, text = self.request.messages, self.request.settings["system"]
        first, *rest = messages[cut:]
        if moved := tuple(at for at in files if at < cut):
            attachments = (file for at in moved for file in messages[at].attachments)
            first = Message(first.role, [*attachments, *first.parts])
        system = [Message("system", text)] * bool(text)
        prompt = self.build([*system, *self._pinned(cut), first, *rest])
        return replace(prompt, omitted_messages=cut, kept_files=moved)

    def _pinned(self, cut: int) -> list[Message]:
        return [self.request.messages[at] for at in self.request.pinned if at < cut]

    def _size_without_files(self, message: Message) -> int:
        pictures = sum(len(self.see(image)) for image in message.images) if self.see else 0
        return self.count_tokens(_without_files(message)) + pictures + _ROLE_TOKENS

    def _budget(self, cut: int) -> int:
        """All the context but what the answer is known to need."""
        request = self.request
        if cut < request.pushed_out.get(self.context, 0):
            # Reasoning isn't sent again, so these messages would come back, only to be dropped for
            # the next answer's reasoning. The chat would then be prefilled twice for every answer.
            return self.context // 2
        phrases = sum(self.count_tokens(p) + _LEAD_IN_TOKENS for p in request.settings["include"])
        known = len(request.forced_tokens) + phrases + _least_answer(request)
        return self.context - max(request.answer_tokens, known)

    def _files_that_fit(self, sizes: dict[int, int]) -> list[int]:
        """The files that fit beside the question alone, the latest first."""
        last, budget = self._question, self.context - _least_answer(self.request)

        def fit(files: list[int]) -> bool:
            may_fit = sum(sizes[at] for at in files) <= self.context
            return not files or (may_fit and len(self.prompt(last, files).tokens) <= budget)

        if fit(list(sizes)):
            return list(sizes)
        kept = [at for at in sizes if at == self.request.needed_files]
        for at in sorted(sizes.keys() - kept, reverse=True):
            kept = more if fit(more := sorted([at, *kept])) else kept
        return kept


def _without_files(message: Message) -> str:
    return plain_text(part for part in message.parts if not isinstance(part, Attachment))


def _opens_a_turn(message: Message) -> bool:
    """A cut before a tool result would separate it from its call."""
    return message.role == "user" and not message.results


def _cuts(messages: Sequence[Message], sizes: Sequence[int], room: int) -> list[int]:
    """The indices of the questions at which the truncated chat may begin, earliest first.

    They lie up to half the room apart, counted from the chat's start. New turns never move them, so
    a cut holds for many turns and the cache stays useful.
    """
    offsets = [0, *accumulate(sizes)]
    turns = [at for at, message in enumerate(messages) if at and _opens_a_turn(message)]
    cuts = [0]
    for turn, following in pairwise([*turns, len(messages)]):
        if offsets[following] - offsets[cuts[-1]] > room // 2:
            cuts.append(turn)
    # Before dropping all history, try keeping the last turn, which the question likely refers to.
    return [at for at in sorted({*cuts, *turns[-1:]}) if offsets[-1] - offsets[at] <= 2 * room]
