"""Markdown that any viewer shows as text, and that can't reach beyond its own end.

It is changed as little as will do: code stays as it is, and outside code, whatever a viewer would
run, load, hide or share with other messages is escaped.
"""

import re
from functools import cache
from html import unescape
from itertools import count

from markdown_it import MarkdownIt
from markdown_it.token import Token

from inglenook.markup.fencing import fenced

_SAFE = r"(?i:https?://|mailto:)"
_LINE_START = r"^[ \t>*+\-\d.)]{0,99}"
_SPEAKER = r"(?:User|Assistant|System|用户|助手|系统)(?: \(.*\))?[ \t#]*$"
# The last character that each matches is escaped, but for the first, which is an escape already.
_MARKUP = re.compile(
    r"(?P<escaped>\\[\\<\[\]!])"
    rf"|<(?=[!?]|/?[A-Za-z][A-Za-z0-9-]*(?:[\s/>]|\Z))|<(?!{_SAFE})(?=[A-Za-z][\w+.-]{{1,31}}:)"
    rf"|!(?=\[)|\]\((?!{_SAFE})"
    rf"|{_LINE_START}\[(?=[^\[\]]{{1,999}}\]:)|^[ >]{{0,5}}#(?=#? +{_SPEAKER})",
    re.MULTILINE,
)
_NEEDS_PARSING = re.compile(
    rf"[<`]|~~~|(?:>[ \t]*|[-*+][ \t]+){{9}}|^[ >]{{18}}"
    rf"|\]:|\]\(|^ *{_SPEAKER}|{_LINE_START}\d[.)]",
    re.MULTILINE,
)
_IN_A_LINE = re.compile(r"[\\`*\[\]<~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|#(?=#*$)")
_PROBE = "\ue000"
_VIEWER_NESTING = 20  # Viewers drop what is nested this deep.
_END = "\n\n# end"
# A definition that nothing uses: viewers show nothing, and it ends a list.
_LIST_BREAK = "[//]: #"


@cache
def _viewer(*, html: bool, tables: bool = True) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": html})
    return parser.enable("table") if tables else parser


def escaped_line(text: str) -> str:
    """Escapes a title or a name, which is not Markdown."""
    return _IN_A_LINE.sub(lambda mark: _escaped(mark[0]), " ".join(text.split()))


def contained(markdown: str) -> str:
    text = re.sub(r"\r\n?", "\n", markdown)
    if not _NEEDS_PARSING.search(text) and not _MARKUP.search(text):
        return text
    safe = _escape_outside_code(text)
    tokens = _viewer(html=True).parse(safe + _END, found := dict[str, object]())
    if tokens[-1].type == "fence":  # It was left open.
        safe += "\n" + tokens[-1].markup
        tokens = _viewer(html=True).parse(safe + _END)
    # Viewers without tables find code in other places.
    other = _viewer(html=True, tables=False).parse(safe + _END) if "|" in safe else tokens
    if found.get("references") or not _is_inert(tokens) or not _is_inert(other):
        return fenced(text, "text")
    lines = safe.split("\n")
    _keep_numbers(lines, tokens)
    _keep_fence_lines(lines, tokens)
    return "\n".join(lines)


def _escaped(mark: str) -> str:
    return "&lt;" if mark == "<" else f"{mark[:-1]}\\{mark[-1]}"  # Not all viewers know `\<`.


def _escape_outside_code(text: str) -> str:
    """Each mark is numbered, and the parser says which numbers end up in code."""
    numbers = count()

    def probe(mark: re.Match[str]) -> str:
        number = next(numbers)
        return (
            mark[0] if mark["escaped"] else f"{mark[0][:-1]}{_PROBE}{number}{_PROBE}{mark[0][-1]}"
        )

    probed = _MARKUP.sub(probe, text.replace(_PROBE, "\ufffd"))
    if _PROBE not in probed:
        return text
    code = (
        leaf.content
        for token in _viewer(html=False).parse(probed)
        for leaf in token.children or [token]
        if leaf.type in ("fence", "code_block", "code_inline")
    )
    in_code = {int(n) for piece in code for n in re.findall(f"{_PROBE}([0-9]+){_PROBE}", piece)}
    numbers = count()
    return _MARKUP.sub(
        lambda mark: mark[0] if next(numbers) in in_code or mark["escaped"] else _escaped(mark[0]),
        text,
    )


def _is_inert(tokens: list[Token]) -> bool:
    for before, token in zip([Token("", "", 0), *tokens], tokens, strict=False):
        if before.tag == "h2" and not before.level and re.match(_SPEAKER, token.content):
            return False
        if token.level + token.nesting >= _VIEWER_NESTING:
            return False
        for leaf in token.children or [token]:
            if leaf.type in ("html_block", "html_inline", "image"):
                return False
    return tokens[-1].type == "heading_close"


def _keep_numbers(lines: list[str], tokens: list[Token]) -> None:
    """A viewer counts on from a list's first number, so a new list starts at each jump."""
    lists: list[list[Token]] = []
    for token in tokens:
        if token.type == "ordered_list_open":
            lists.append([])
        elif token.type == "list_item_open" and token.info:
            lists[-1].append(token)
        elif token.type == "ordered_list_close":
            items = lists.pop()
            numbers = [int(item.info) for item in items]
            for place in range(1, len(items) if len(set(numbers)) > 1 else 0):
                if numbers[place] != numbers[place - 1] + 1 and (span := items[place].map):
                    line = lines[span[0]]
                    indent = line[: line.index(items[place].info)]
                    gap = indent.rstrip()
                    lines[span[0]] = f"{gap}\n{indent}{_LIST_BREAK}\n{gap}\n{line}"


def _keep_fence_lines(lines: list[str], tokens: list[Token]) -> None:
    """A viewer hides what follows the language of a code block, so it is said above the block."""
    for token in tokens:
        if token.type == "fence" and token.map and len(token.info.split()) > 1:
            start, _, fence = lines[token.map[0]].partition(token.markup)
            indent = re.sub(r"[^>\s]", " ", start.rpartition("\n")[2])  # Without a list's marker.
            caption = f"*({escaped_line(unescape(token.info))})*"
            lines[token.map[0]] = f"{start}{caption}\n{indent}{token.markup}{fence}"
