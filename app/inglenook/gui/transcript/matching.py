"""Where a query occurs, whatever its case, accents and width."""

import re
from collections.abc import Sequence

from inglenook.core.tool_calls import readable_arguments
from inglenook.storage.folding import plain
from inglenook.storage.records import StoredMessage

# What Markdown doesn't show, as far as a pattern can tell.
_UNSEEN = re.compile(r"\]\(http[^)\s]*\)")
_MARKS = "*`~_[\\"
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class _Folds(dict[int, str]):
    """One character for each, so that a place in the folded text is the same in the original."""

    def __missing__(self, code: int) -> str:
        folded = " " if chr(code).isspace() else plain(chr(code))
        self[code] = folded if len(folded) == 1 else chr(code).lower()[0]
        return self[code]


_FOLDS = _Folds()


def folded(text: str) -> str:
    return text.translate(_FOLDS)


def places_in(shown: str, query: str) -> list[tuple[int, int]]:
    """The start and end of each match, counted as Qt counts."""

    def as_in_qt(text: str) -> str:
        return _ASTRAL.sub(_surrogates, folded(text))

    return [found.span() for found in re.finditer(re.escape(as_in_qt(query)), as_in_qt(shown))]


def _surrogates(character: re.Match[str]) -> str:
    high, low = divmod(ord(character[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


class MessageTexts:
    """Counts matches in messages that have no widgets. Folding is done once for each."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[object, str, str]] = {}

    def counts(self, messages: Sequence[StoredMessage], query: str) -> dict[int, int]:
        query, known, counts = folded(query), {}, {}
        for message in messages:
            texts = self._known.get(message.id)
            if not texts or texts[0] != message.parts:
                written = folded(f"{message.reasoning}\0{message.text}")
                bare = _UNSEEN.sub("", written) if message.role == "assistant" else written
                calls = (
                    *map(readable_arguments, message.calls),
                    *(r.text for r in message.results),
                )
                of_tools = folded("".join(f"\0{text}" for text in calls))
                texts = message.parts, bare + of_tools, _without_marks(bare) + of_tools
            known[message.id] = texts
            if query and (count := max(texts[1].count(query), texts[2].count(query))):
                counts[message.id] = count
        self._known = known
        return counts


def _without_marks(text: str) -> str:
    for mark in _MARKS:
        text = text.replace(mark, "")
    return text
