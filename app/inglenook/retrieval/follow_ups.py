"""Completes a question such as “and the second one?” from the chat, without asking a model."""

import re
from collections.abc import Sequence

from inglenook.retrieval.ranking import Query
from inglenook.retrieval.terms import query_terms

_LONGEST_QUESTION, _LONGEST_EARLIER = 2000, 400
_EARLIER_WEIGHTS = (0.5, 0.5, 0.2, 0.2)  # From the latest message back.
_MOST_OWN_WORDS = 4  # With more, a question names its subject itself.
_REFERS = re.compile(
    r"(?i)^\W*(and|but|also|so|then|what about|how about|what else|(why|how|when|where|who)\W*$)\b"
    r"|\b(it|its|they|them|their|he|him|his|she|her|this|that|these|those|there|ones?|more|else"
    r"|same|former|latter|go on|continue|elaborate)\b"
    r"|[它他她这這那该該其呢]|还有|還有|继续|繼續|详细|詳細|前者|后者|後者|^为什么\W*$"
)
# By the index of the item that each picks.
_ORDINALS = {
    0: r"\b(first|1st|former)\b|前者|第[一1]",
    1: r"\b(second|2nd)\b|第[二2]",
    2: r"\b(third|3rd)\b|第[三3]",
    3: r"\b(fourth|4th)\b|第[四4]",
    4: r"\b(fifth|5th)\b|第[五5]",
    -1: r"\b(last|latter)\b|[后後]者|最[后後]一?",
}
_FILLER = re.compile(r"(?i)\b(ones?|else|go on|continue|elaborate)\b|[那个個它他她]")
_LIST_ITEM = re.compile(r"(?m)^(?:[-*•] |(?:#+ |\*\*)?\d+(?:[.)] |[、）]))(.+)")
_ITEM_IN_LINE = re.compile(r",? (?:and|or) |[,;] |[、；和与與及]")


def queries_for(question: str, earlier: Sequence[str]) -> list[Query]:
    """The ways to search for it, the likeliest first."""
    if len(question) > _LONGEST_QUESTION:  # A question stands before or after what was pasted.
        question = f"{question[: _LONGEST_QUESTION // 2]} {question[-_LONGEST_QUESTION // 2 :]}"
    alone, rest, picked = [(question, 1.0)], question, None
    for place, pattern in _ORDINALS.items():
        if re.search(f"(?i){pattern}", rest):
            rest, picked = re.sub(f"(?i){pattern}", " ", rest), place
    rest = _FILLER.sub(" ", rest)
    own_words = sum(1 if t.isascii() else 0.5 for t, w in query_terms(rest).items() if w == 1)
    refers = _REFERS.search(question) or (picked is not None and own_words <= 1)
    if not earlier or not refers or own_words > _MOST_OWN_WORDS:
        return [alone]
    latest = list(reversed(earlier))[: len(_EARLIER_WEIGHTS)]
    context = [(t[:_LONGEST_EARLIER], w) for t, w in zip(latest, _EARLIER_WEIGHTS, strict=False)]
    item = "" if picked is None else _item(latest, picked)
    if item:  # The rest of its list must not compete with it.
        context = [(item, 1), *((text, weight / 2) for text, weight in context)]
    completed = [(rest if item else question, 1.0)] * bool(item == "" or own_words) + context
    return [completed, alone] if own_words and not item else [completed]


def _item(messages: Sequence[str], place: int) -> str:
    """From the latest list, or else from the latest sentence that names several things."""
    lists = [_LIST_ITEM.findall(text) for text in messages]
    lists += [_ITEM_IN_LINE.split(re.split("[:：]", t[:_LONGEST_EARLIER])[-1]) for t in messages]
    items = next((items for items in lists if len(items) > max(1, place)), None)
    return str(items[place][:_LONGEST_EARLIER]) if items else ""
