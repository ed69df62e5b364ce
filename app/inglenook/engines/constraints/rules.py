"""Compiles a request's constraints, and refuses those that can't all be met."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NoReturn

from llguidance import LLTokenizer

from inglenook.core.errors import ConstraintError
from inglenook.core.phrases import Phrase
from inglenook.core.settings.constraints import STRUCTURES
from inglenook.core.settings.forms import read_bias
from inglenook.core.settings.resolved import ChatSettings
from inglenook.engines.constraints.avoiding import Avoided
from inglenook.engines.constraints.gbnf import names_tokens
from inglenook.engines.constraints.grammars import (
    LABELS,
    RESTRICTIONS,
    matchers_for,
    overlap_of,
)
from inglenook.engines.constraints.matchers import Matchers
from inglenook.streaming.reasoning import MARKERS
from inglenook.streaming.thought_formats import ThoughtFormat

_avoided = lru_cache(maxsize=4)(Avoided)
_STOP = Phrase("settings", "Stop strings")


@dataclass(frozen=True)
class Lexicon:
    """A model's tokens. `thought_openers` and `thought_closing` frame its reasoning."""

    tokenizer: LLTokenizer
    bytes_of: Callable[[int], bytes]
    thought_openers: Collection[int]
    thought_closing: Sequence[int]
    thought_formats: Sequence[ThoughtFormat]

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.tokenize_str(text)


class Constraints:
    def __init__(self, settings: ChatSettings, lexicon: Lexicon, limit: int, prefill: str) -> None:
        self.lexicon = lexicon
        self.avoided = _avoided(settings["avoid"])
        self.stops: Sequence[str] = settings["stop"]
        wanted = dict.fromkeys(phrase for phrase in settings["include"] if phrase.strip())
        # A phrase that is part of another needs no insertion of its own.
        self.included = [p for p in wanted if not any(p != o and p in o for o in wanted)]
        structures = [key for key in STRUCTURES if settings[key]]
        if len(structures) > 1:
            _refuse_both(*(LABELS[key] for key in structures[:2]))
        if structures and self.stops and structures != ["choices"]:
            _refuse_both(LABELS[structures[0]], _STOP)
        self.is_structured = bool(structures)
        self._restrictions = {
            key: matchers_for(key, settings[key], lexicon.tokenizer)[0]
            for key in RESTRICTIONS
            if settings[key]
        }
        if settings["choices"]:
            settings = {**settings, "choices": self._possible(settings["choices"])}
            self.included = []
        self._schema = settings["json_schema"]
        markers = MARKERS.union(*(form.strings for form in lexicon.thought_formats))
        self.binds_thinking = any(m in settings["grammar"] + settings["regex"] for m in markers)
        self._prefill = prefill = prefill.lstrip() if self._schema else prefill
        labelled = [
            (LABELS[key], matcher)
            for key in structures
            for matcher in matchers_for(key, settings.get(key), lexicon.tokenizer, prefill)
        ] + [(LABELS[key], matcher) for key, matcher in self._restrictions.items()]
        self.biases = _biases(settings["logit_bias"], lexicon)
        self._check_included([phrase for phrase in self.included if phrase not in prefill], limit)
        self.can_dead_end = bool(labelled) and bool(
            labelled[1:] or self.avoided or self.included or -math.inf in self.biases.values()
        )
        # The assistant prefill is kept, even if it contains an avoided phrase.
        stands = prefill and self.avoided.occurs_in(prefill)
        self.overlap = overlap_of(
            {**settings, "avoid": ()} if stands else settings, lexicon.tokenizer
        )
        given, size = lexicon.encode(prefill), lexicon.tokenizer.vocab_size
        self.matchers = Matchers(labelled, size, given, replays=names_tokens(settings["grammar"]))
        if self.overlap:
            self.overlap.consume_tokens(given)

    def check_finished(self) -> None:
        if self._schema:
            from inglenook.engines.constraints.validation import check_answer

            written = b"".join(map(self.lexicon.bytes_of, self.matchers.consumed)).decode(
                errors="replace"
            )
            check_answer(self._prefill + written, self._schema)

    def _forbidden_by(self, text: str) -> Phrase | None:
        """The label of the setting that forbids this text, if any."""
        if self.avoided.occurs_in(text):
            return LABELS["avoid"]
        if any(stop in text for stop in self.stops):
            return _STOP
        tokens = self.lexicon.encode(text)
        for key, matcher in self._restrictions.items():
            if (
                not (trial := matcher.deep_copy()).consume_tokens(tokens)
                or not trial.is_accepting()
            ):
                return LABELS[key]
        return None

    def _possible(self, choices: Sequence[str]) -> tuple[str, ...]:
        allowed = [choice for choice in choices if not self._forbidden_by(choice)]
        if not (possible := [c for c in allowed if all(phrase in c for phrase in self.included)]):
            _refuse_both(
                LABELS["choices"], LABELS["include"] if allowed else self._forbidden_by(choices[0])
            )
        return tuple(possible)

    def _check_included(self, phrases: list[str], limit: int) -> None:
        for phrase in phrases:
            if setting := self._forbidden_by(phrase):
                raise ConstraintError(
                    Phrase(
                        "errors",
                        "“{text}” must be included, but {label} forbids it. Change either.",
                    ),
                    text=phrase,
                    label=setting,
                )
        if (needed := sum(len(self.lexicon.encode(f" {p}")) for p in phrases)) > limit:
            raise ConstraintError(
                Phrase(
                    "errors",
                    "What must be included takes {needed} tokens, and the answer may have {limit}. "
                    "Raise Max tokens, or include less.",
                ),
                needed=needed,
                limit=limit,
            )


def _refuse_both(one: Phrase | None, other: Phrase | None) -> NoReturn:
    phrase = Phrase("errors", "{one} and {other} can't both hold. Change either.")
    raise ConstraintError(phrase, one=one, other=other)


def _biases(entries: Sequence[str], lexicon: Lexicon) -> dict[int, float]:
    biases: dict[int, float] = {}
    for word, bias in map(read_bias, entries):
        if word.isdecimal() and int(word) >= lexicon.tokenizer.vocab_size:
            raise ConstraintError(
                Phrase("errors", "This model has no token {id}. Correct the logit bias."), id=word
            )
        spelt = (lexicon.encode(text)[0] for text in (word, f" {word.lstrip()}"))
        tokens = (
            [int(word)]
            if word.isdecimal()
            else [t for t in spelt if lexicon.bytes_of(t).strip() or word.isspace()]
        )
        biases |= dict.fromkeys(tokens, -math.inf if bias == -100 else bias)
    return biases
