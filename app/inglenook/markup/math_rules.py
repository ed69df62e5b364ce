"""Markdown rules that find LaTeX, and leave prices and shell variables alone."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

MAX_FORMULA = 2000

_BODY = rf"((?:[^`]){{1,{MAX_FORMULA}}}?)"
_DOLLAR_BODY = rf"((?:\\.|[^$`\\\n]){{1,{MAX_FORMULA}}})"
_DISPLAY = re.compile(rf"\$\${_BODY}\$\$|\\\[{_BODY}\\\]")
_INLINE = re.compile(rf"\\\({_BODY}\\\)|\${_DOLLAR_BODY}\$(?![0-9A-Za-z])")
# Dollars with spaces inside them need more evidence than dollars without.
_SPACED_FORMULA = re.compile(r" (?:[A-Za-z]|[A-Za-z]\(.*\)|.*[\\^_=].*) ")
_PRICE_AND_PROSE = re.compile(r"\d[\d.,]*(?: [a-z]{2}|[^\x00-\x7f])[^\\^_=]*")
_ESCAPED_BRACKETS = re.compile(r"\w[\w ,]*")  # As in array\[0\].
# Code is passed over, and so is all that follows a mark that is never closed, or that would be
# searched again from each later one.
_OF_ANY_LENGTH = re.compile(
    r"`[^`]*`|\$\$(.*?)\$\$|\\\[(.*?)\\\]|\\\((.*?)\\\)|(?:\$\$|\\[(\[]).*"
    r"|\$([^$`\n]+)\$(?![0-9A-Za-z])",
    re.DOTALL,
)
_OPENING = re.compile(r"\$\$|\\\[|\\begin\{((?:equation|align|gather)\*?)\}")


def has_overlong_formula(text: str) -> bool:
    for match in _OF_ANY_LENGTH.finditer(text) if len(text) > MAX_FORMULA else ():
        body = match[match.lastindex] if match.lastindex else ""
        is_prose = match[4] and (body != body.strip() or _PRICE_AND_PROSE.fullmatch(body))
        if len(body) > MAX_FORMULA and not is_prose and re.search(r"[\\^_=]", body):
            return True
    return False


def inline_math(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\":
        return False
    display = _DISPLAY.match(state.src, state.pos, state.posMax)
    if not (match := display or _INLINE.match(state.src, state.pos, state.posMax)):
        return False
    source = match[1] or match[2]
    single_dollars = not display and match[2]
    if single_dollars and source != source.strip() and not _SPACED_FORMULA.fullmatch(source):
        return False
    if not source.strip() or (single_dollars and _PRICE_AND_PROSE.fullmatch(source)):
        return False
    if display and display[2] and _ESCAPED_BRACKETS.fullmatch(source):
        return False
    if not silent:
        token = state.push("math_inline", "", 0)
        token.content, token.markup = source.strip(), match[0]
        token.meta["display"] = bool(display)
    state.pos = match.end()
    return True


def block_math(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A formula on lines of its own, where a leading `-` or `=` mustn't be read as Markdown."""

    def line(number: int) -> str:
        return state.src[
            state.bMarks[number] + state.tShift[number] : state.eMarks[number]
        ].rstrip()

    first = line(start)
    if state.is_code_block(start) or not (opening := _OPENING.match(first)):
        return False
    opener, environment = opening[0], opening[1]
    closer = rf"\end{{{environment}}}" if environment else opener.replace("[", "]")
    lines, last = [first[len(opener) :]], start
    while closer not in lines[-1] and last + 1 < end and not state.isEmpty(last + 1):
        if state.sCount[last + 1] < state.blkIndent:
            break
        last += 1
        lines.append(line(last))
    source, closed, rest = "\n".join(lines).partition(closer)
    # An opening mark alone on its line is a formula that is still being written.
    if rest or not (closed or first == opener):
        return False
    if not silent:
        token = state.push("math_block", "", 0)
        token.markup = opener + source + closed
        token.content = token.markup if environment else source.strip()
        token.map = [start, last + 1]
        token.meta["closed"] = bool(closed) and 0 < len(token.content) <= MAX_FORMULA
        state.line = last + 1
    return True
