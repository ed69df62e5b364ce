"""Why some of a text is shown as it was written, and not laid out."""

from collections.abc import Iterable

from inglenook.core.phrases import Phrase
from inglenook.markup.blocks import Block
from inglenook.markup.math_rules import MAX_FORMULA

_REASONS = {
    "nesting": Phrase(
        "notices", "Lists or quotes are nested too deeply here, so the deepest show as text."
    ),
    "formula": Phrase(
        "notices", "A formula is longer than {count:,} characters, so it shows as text."
    ).fill(count=MAX_FORMULA),
}
UNDRAWN_FORMULA = Phrase(
    "notices", "A formula is faulty or too large to draw, so it shows as text."
)


def limits_met(blocks: Iterable[Block]) -> list[Phrase]:
    met = {block.past_limit for block in blocks}
    return [reason for limit, reason in _REASONS.items() if limit in met]
