"""The Markdown dialect: CommonMark with tables, task lists and formulas, and never any HTML."""

import re
import unicodedata

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis, newline

from inglenook.markup.math_rules import block_math, inline_math
from inglenook.markup.tables import whole_table

_SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_TASK = re.compile(r"\[([ xX])\] ")
_OPENS_A_LEVEL = re.compile(r"(?s)(?:.*\n)?\s{0,99}(?:>|[-*+] |\d{1,9}[.)] )")
MAX_NESTING = 20


def is_safe_link(url: str) -> bool:
    return bool(_SAFE_LINK.match(url))


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_safe_link(url)


def new_parser() -> MarkdownIt:
    # The parser drops what is nested past its limit, so `_too_deep` steps in just before that.
    options = {"html": False, "breaks": True, "maxNesting": MAX_NESTING + 4}
    parser = _Parser("commonmark", options).enable(["table", "strikethrough"])
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.at("table", whole_table, {"alt": ["paragraph", "reference"]})
    parser.block.ruler.before("table", "too_deep", _too_deep)
    parser.block.ruler.before("table", "math", block_math, {"alt": interrupts})
    parser.inline.ruler.before("escape", "math", inline_math)
    parser.inline.ruler.at("emphasis", _emphasis)
    parser.inline.ruler.at("newline", _newline)
    parser.core.ruler.before("inline", "tasks", _mark_tasks)
    return parser


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if state.level < MAX_NESTING or not paragraph(state, start, end, silent):
        return False
    if _OPENS_A_LEVEL.match((inline := state.tokens[-2]).content):
        inline.meta["too_deep"] = True
    return True


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space between `**注意：**` and the next word; Chinese has none."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if state.src[start] == "*" and any(
        unicodedata.east_asian_width(c) in "WF" for c in before + after
    ):
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
    return True


def _newline(state: StateInline, silent: bool) -> bool:
    """CommonMark drops a line's indentation, which ruins code that comes without a fence."""
    start = state.pos
    if not newline(state, silent):
        return False
    if not silent and (indent := state.src[start + 1 : state.pos]) not in ("", " "):
        state.push("text", "", 0).content = indent
    return True


def _mark_tasks(state: StateCore) -> None:
    for item, inline in zip(state.tokens, state.tokens[2:], strict=False):
        opens_item = item.type == "list_item_open" and inline.type == "inline"
        if opens_item and (box := _TASK.match(inline.content)):
            inline.meta["checked"] = item.meta["checked"] = box[1] != " "
            inline.content = inline.content[box.end() :]
