"""Tables as models write them. The standard rule would cut `a || b` and $P(A|B)$ at the bars,
and then drop the cells that it has too many of.
"""

import re

from markdown_it.rules_block import StateBlock, table
from markdown_it.token import Token

_MASK = "\0"  # The parser has replaced every real one.
_SPAN = re.compile(
    r"`[^`\n]{1,500}`|(?<![\w$])\$[^\s$][^$\n]{0,500}[^\s$]\$(?!\w)|\\\(.{1,500}?\\\)"
)
_BAR = re.compile(r"(?<!\\)\|")


def whole_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if "|" not in state.src[state.bMarks[start] : state.eMarks[start]]:
        return False
    if "masked" not in state.env:
        state.env["masked"] = _SPAN.sub(lambda span: _BAR.sub(_MASK, span[0]), state.src)
    source, known = state.src, len(state.tokens)
    state.src = state.env["masked"]
    try:
        found = table(state, start, end, silent)
        _restore(state, state.tokens[known:])
    finally:
        state.src = source
    return found


def _restore(state: StateBlock, tokens: list[Token]) -> None:
    cells: list[Token] = []
    for token in tokens:
        if token.type == "tr_open" and token.map:
            cells, line = [], token.map[0]
        elif token.type == "inline":
            cells.append(token)
        elif token.type == "tr_close":
            row = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
            surplus = _BAR.split(row.strip().removeprefix("|"))[len(cells) :]
            cells[-1].content = " | ".join(
                [cells[-1].content, *filter(None, map(str.strip, surplus))]
            )
            for cell in cells:
                cell.content = cell.content.replace(_MASK, "|")
