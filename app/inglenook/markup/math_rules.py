"""Markdown rules that find LaTeX, and leave prices and shell variables alone."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from inglenook.markup.lines import line_at, push_paragraph

MAX_FORMULA = 2000

_BODY = rf"((?:[^`]){{1,{MAX_FORMULA}}}?)"
_DOLLAR_BODY = rf"((?:\\.|[^$`\\\n]){{1,{MAX_FORMULA}}})"
_DISPLAY = re.compile(rf"\$\${_BODY}\$\$|\\\[{_BODY}\\\]")
_INLINE = re.compile(rf"\\\({_BODY}\\\)|\${_DOLLAR_BODY}\$(?![0-9A-Za-z])")
# Dollars with spaces inside them need more evidence than dollars without.
_SPACED_FORMULA = re.compile(r" (?:[A-Za-z]|[A-Za-z]\(.*\)|.*[\\^_=].*) ")
_JOINED_IN_A_SHELL = re.compile(r"\$[^$\\^]*[-:/_=]\$[({]")  # As in $(id -u):$(id -g).
_PRICE_AND_PROSE = re.compile(r"\d[\d.,]*(?: [a-z]{2}|[^\x00-\x7f])[^\\^_=]*")
_ESCAPED_BRACKETS = re.compile(r"\w[\w ,]*")  # As in array\[0\].
# Code is passed over, and so is all that follows a mark that is never closed, or that would be
# searched again from each later one.
_OF_ANY_LENGTH = re.compile(
    r"`[^`]*`|\$\$(.*?)\$\$|\\\[(.*?)\\\]|\\\((.*?)\\\)|(?:\$\$|\\[(\[]).*"
    r"|\$([^$`\n]+)\$(?![0-9A-Za-z])",
    re.DOTALL,
)
_ENVIRONMENT = (
    r"\\begin\{((?:equation|align|aligned|alignat|flalign|gather|gathered|multline|split|eqnarray"
    r"|[dr]?cases|[pbBvV]?matrix|array|displaymath)\*?)\}"
)
_OPENING = re.compile(rf"\$\$|\\\[|{_ENVIRONMENT}")
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
# What can only be LaTeX, though it has no dollars around it.
_BARE = re.compile(
    rf"{_ENVIRONMENT}{_BODY}\\end\{{\1\}}|\\(?:boxed|ce|sqrt){_GROUP}|\\d?frac{_GROUP}{_GROUP}"
)
# Some models drop the backslashes of \[ and \].
_IN_BRACKETS = re.compile(r"\[ (?=.*\\[a-z]{2})([^`\"]+) \]")
_AFTER_PROSE = re.compile(r"[^`]*[^`$\s]\s*(\$\$|\\\[)")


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
    if bare := _BARE.match(state.src, state.pos, min(state.posMax, state.pos + MAX_FORMULA)):
        if not silent:
            token = state.push("math_inline", "", 0)
            token.content = token.markup = bare[0]
            token.meta["display"] = bool(bare[1])
        state.pos = bare.end()
        return True
    display = _DISPLAY.match(state.src, state.pos, state.posMax)
    if not (match := display or _INLINE.match(state.src, state.pos, state.posMax)):
        return False
    source = match[1] or match[2]
    single_dollars = not display and match[2]
    if single_dollars and source != source.strip() and not _SPACED_FORMULA.fullmatch(source):
        return False
    if not source.strip() or (single_dollars and _PRICE_AND_PROSE.fullmatch(source)):
        return False
    if single_dollars and _JOINED_IN_A_SHELL.match(state.src, state.pos, match.end() + 1):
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
    first = line_at(state, start)
    if len(first) < MAX_FORMULA and (bracketed := _IN_BRACKETS.fullmatch(first)):
        return silent or _push_formula(state, [start, start + 1], first, bracketed[1], True)
    if not (opening := _OPENING.match(first)):
        return False
    opener, environment = opening[0], opening[1]
    closer = rf"\end{{{environment}}}" if environment else opener.replace("[", "]")
    if silent and _closes_paragraphs_formula(state, start, opener):
        return False
    lines = _lines_until(state, start, end, first[len(opener) :], closer)
    source, closed, rest = "\n".join(lines).partition(closer)
    # An opening mark alone on its line is a formula that is still being written.
    if (rest and len(lines) == 1) or not (closed or first == opener):
        return False
    if silent:
        return True
    if rest:
        push_paragraph(state, start, start + len(lines))
        return True
    markup = opener + source + closed
    latex = markup if environment else source.strip()
    return _push_formula(state, [start, start + len(lines)], markup, latex, bool(closed))


def math_after_prose(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A sentence that ends by opening a formula takes in the formula's lines."""
    line = line_at(state, start)
    if not line.endswith(("$$", "\\[")) or not (opening := _AFTER_PROSE.fullmatch(line)):
        return False
    if opening[1] == "$$" and line.count("$$") % 2 == 0:
        return False
    if silent:
        return not _closes_paragraphs_formula(state, start, opening[1])
    lines = _lines_until(state, start, end, "", closer := opening[1].replace("[", "]"))
    may_close = state.env.get("growing") and start + len(lines) + 2 >= end
    push_paragraph(state, start, start + (len(lines) if closer in lines[-1] or may_close else 1))
    return True


def _closes_paragraphs_formula(state: StateBlock, line: int, mark: str) -> bool:
    """While a rule is asked whether it ends a paragraph, `state.line` is where that began."""
    before = state.src[state.bMarks[state.line] : state.bMarks[line]][-MAX_FORMULA:]
    is_open = before.count("$$") % 2 == 1 or before.count("\\[") > before.count("\\]")
    return is_open and state.parentType == "paragraph" and mark != "\\["


def _lines_until(state: StateBlock, start: int, end: int, first: str, closer: str) -> list[str]:
    """A blank line ends them, unless it is clearly inside the formula."""
    lines = [first]
    while closer not in lines[-1] and (number := start + len(lines)) < end:
        if state.isEmpty(number):
            following = line_at(state, number + 1) if number + 1 < end else ""
            is_first = lines == [""] and re.search(r"[\\^_=]", following)
            if not (is_first or following.startswith((closer, "\\", "&"))):
                break
        elif state.sCount[number] < 0 or (
            state.sCount[number] < state.blkIndent and re.match(r"\d+\. ", line_at(state, number))
        ):
            break
        lines.append(line_at(state, number))
    return lines


def _push_formula(
    state: StateBlock, lines: list[int], markup: str, latex: str, closed: bool
) -> bool:
    token = state.push("math_block", "", 0)
    token.markup, token.content, token.map = markup, latex, lines
    token.meta["closed"] = closed and 0 < len(latex) <= MAX_FORMULA
    state.line = lines[1]
    return True
