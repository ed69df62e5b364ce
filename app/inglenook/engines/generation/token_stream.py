"""From any local engine's tokens to the deltas that are shown."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from threading import Event as Cancel
from typing import TYPE_CHECKING

from inglenook.core.errors import CancelledError
from inglenook.core.events import Delta, TokenLogprob
from inglenook.core.messages import Message, Request
from inglenook.core.settings.constraints import CONSTRAINT_SETTINGS
from inglenook.engines.generation.usage import UsageMeter
from inglenook.engines.tools.validation import conclude
from inglenook.prompts.prompt import Prompt
from inglenook.streaming.detokenizer import Decode, Detokenizer, spelling_out
from inglenook.streaming.padding import PaddingTrimmer
from inglenook.streaming.reasoning import ReasoningSplitter
from inglenook.streaming.stops import StopStrings

if TYPE_CHECKING:
    from inglenook.engines.tools.formats import CallFormat

_STRIDE = 128  # Slices are compared far faster than single tokens.


@dataclass(frozen=True)
class Step:
    token: int
    logprob: TokenLogprob | None = None
    was_drafted: bool = False
    is_padding: bool = False  # Whitespace between the reasoning and a constrained answer.


def shared_length(one: Sequence[object], other: Sequence[object]) -> int:
    at, limit = 0, min(len(one), len(other))
    while at + _STRIDE <= limit and one[at : at + _STRIDE] == other[at : at + _STRIDE]:
        at += _STRIDE
    return next((at for at in range(at, limit) if one[at] != other[at]), limit)


def answer_limit(request: Request, prompt: Prompt, context: int) -> int:
    room = context - len(prompt.tokens)
    return int(min((request.settings["max_tokens"] or room) + len(request.forced_tokens), room))


class TokenStream:
    """One answer's tokens are fed in, and its deltas come out. It keeps `meter` up to date."""

    def __init__(
        self,
        decode: Decode,
        prompt: Prompt,
        request: Request,
        context: int,
        meter: UsageMeter,
        reasoning_markers: Collection[str] = (),
        calls: "CallFormat | None" = None,
    ) -> None:
        self._request = request
        self._calls = calls.splitter(lambda: meter.reason != "stop") if calls else None
        if calls:
            decode = spelling_out(decode, calls.syntax.markers)
            reasoning_markers = {*reasoning_markers, *calls.syntax.markers.values()}
        self._meter, self._limit = meter, answer_limit(request, prompt, context)
        self._logprobs = deque[TokenLogprob]()
        self._stops = StopStrings(request.settings["stop"], prompt.stop_markers)
        continued = _prefilled_parts(request)
        # Leading whitespace that these constraints require must not be trimmed.
        self._is_exact = any(request.settings[key] for key in ("regex", "grammar", "choices"))
        self._detokenizer = Detokenizer(
            self._stops.with_masks(decode),
            prompt.tokens[-1:] if continued else (),
            lambda: meter.reason != "stop",
        )
        # Constraints hold for all that follows the answer's start, so none of it can be reasoning.
        resumes = not any(request.settings.get(row.key) for row in CONSTRAINT_SETTINGS)
        splitter = ReasoningSplitter(
            prompt.answer_prefix, reasoning_markers, prompt.thought_formats, resumes=resumes
        )
        trimmer = PaddingTrimmer(continued | {False} if self._is_exact else continued)
        self._stages = (*filter(None, [self._calls]), splitter, trimmer, self._stops)

    @property
    def done(self) -> bool:
        """A stop string, the token limit or a call too many has been reached."""
        is_over = self._stops.stopped or bool(self._calls and self._calls.has_enough)
        return is_over or self._meter.output_tokens == self._limit

    def feed(self, step: Step) -> list[Delta]:
        self._meter.count_token()
        self._meter.guessed_tokens += step.was_drafted
        if self._meter.output_tokens == self._limit:
            self._meter.reason = "length"
        if self._is_exact and step.is_padding:
            return []
        if step.logprob:
            self._logprobs.append(step.logprob)
        return self._through_stages(self._detokenizer.feed(step.token), last=False)

    def flush(self) -> list[Delta]:
        """Call it once at the end, after telling the meter of any cancel or error."""
        rest = [] if self._stops.stopped else self._through_stages(self._detokenizer.flush())
        if self._stops.stopped and not self._meter.error:
            self._meter.reason, self._meter.stop_string = "stop", self._stops.found
        if self._calls:
            conclude(self._meter, self._request, self._calls.calls, self._calls.whole)
        return rest

    def run(self, steps: Iterator[Step], cancel: Cancel) -> Iterator[Delta]:
        """`steps` follows any forced tokens, and ends with the turn. None is taken in vain."""
        steps = chain((Step(forced.token) for forced in self._request.forced_tokens), steps)
        try:
            while not self.done:
                if cancel.is_set():
                    raise CancelledError
                if not (step := next(steps, None)):
                    break
                yield from self.feed(step)
        except Exception as error:
            self._meter.interrupt(error)
        yield from self.flush()

    def _through_stages(self, deltas: Iterator[Delta], *, last: bool = True) -> list[Delta]:
        for stage in self._stages:
            deltas = stage.apply(deltas, last=last)
        return [self._with_logprobs(delta) if self._logprobs else delta for delta in deltas]

    def _with_logprobs(self, delta: Delta) -> Delta:
        own = tuple(self._logprobs.popleft() for _ in delta.tokens)
        return replace(delta, logprobs=self._stops.before_stop(own))


def _prefilled_parts(request: Request) -> set[bool]:
    prefill = request.assistant_prefill or Message("assistant", "")
    parts = {False: prefill.text or request.raw, True: prefill.reasoning}
    return {reasoning for reasoning, text in parts.items() if text}
