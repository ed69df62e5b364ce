"""LaTeX to SVG. Slow pure Python, so the window calls this only in a child process."""

import re
from typing import NamedTuple

from inglenook.markup.math_rules import MAX_FORMULA

# The formula font has no glyphs for these scripts, and boxes would hide what was written.
_UNDRAWABLE = re.compile("[\u0590-\u08ff\u2e80-\ud7ff\uff00-\uffef]")
_MAX_SIDE = 4000


class Drawing(NamedTuple):
    """`ascent` is the part of the height that lies above the baseline."""

    svg: str
    width: float
    height: float
    ascent: float


def draw_formula(latex: str, display: bool, size: float, colour: str) -> Drawing | None:
    """None if it can't be drawn, in which case its source is shown."""
    if len(latex) > MAX_FORMULA or _UNDRAWABLE.search(latex):
        return None
    import ziamath

    ziamath.config.svg2 = False  # QtSvg doesn't know SVG 2's symbols.
    try:
        svg = ziamath.Latex(latex, size=size, inline=not display, color=colour).svg()
    except Exception:  # The converters raise many kinds on bad LaTeX, which is common here.
        return None
    box = re.search(r'viewBox="([^"]*)"', svg)
    assert box
    _, top, width, height = map(float, box[1].split())
    return Drawing(svg, width, height, -top) if max(width, height) <= _MAX_SIDE else None
