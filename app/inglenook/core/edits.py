"""Follows places in a text through an edit."""

from bisect import bisect_right
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate


def places_after_edit(old: str, new: str, places: Sequence[int]) -> list[int]:
    """Lines are matched first, since comparing characters takes quadratic time."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    old_starts, new_starts = ([0, *accumulate(map(len, lines))] for lines in (before, after))
    blocks: list[tuple[int, int, int, int]] = []
    for _, first, last, new_first, new_last in SequenceMatcher(None, before, after).get_opcodes():
        spans = [(first, last, new_first, new_last)]
        if last - first == new_last - new_first:
            pairs = zip(range(first, last), range(new_first, new_last), strict=True)
            spans = [(a, a + 1, b, b + 1) for a, b in pairs]
        for a, a_end, b, b_end in spans:
            blocks.append((old_starts[a], old_starts[a_end], new_starts[b], new_starts[b_end]))

    def moved(place: int) -> int:
        index = bisect_right(blocks, place, key=lambda block: block[0]) - 1
        start, end, new_start, new_end = blocks[index]
        if new.startswith(old[start:place], new_start, new_end):
            return new_start + place - start
        return max(new_start, new_end - (end - place))

    # A place past the end stays as far past it.
    return [
        moved(min(place, len(old))) + max(0, place - len(old)) if blocks else 0 for place in places
    ]
