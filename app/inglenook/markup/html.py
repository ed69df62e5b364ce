"""Markdown as HTML that runs nothing and loads nothing, for the clipboard and for exports."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

from markdown_it.token import Token

from inglenook.markup.code import coloured_lines
from inglenook.markup.parser import new_parser

# Takes LaTeX and whether it is displayed; gives HTML, or None to show the source.
FormulaWriter = Callable[[str, bool], str | None]

# Inline styles, because word processors ignore style sheets.
_MONO = "font-family:Consolas,Menlo,'DejaVu Sans Mono',monospace"
_COLOURS = {
    "keyword": "#a3261f",
    "string": "#1d6b35",
    "comment": "#69625a",
    "number": "#1459a8",
    "name": "#7038ad",
}


class HtmlWriter:
    def __init__(self, write_formula: FormulaWriter = lambda _latex, _display: None) -> None:
        self._write_formula = write_formula
        self._parser = new_parser()
        writers: dict[str, Callable[[Token], str]] = {
            "fence": _code_block,
            "code_block": _code_block,
            "code_inline": lambda token: f'<code style="{_MONO}">{escape(token.content)}</code>',
            "image": _image_as_link,
            "math_inline": lambda token: self._formula(token, token.meta["display"]),
            "math_block": lambda token: f'<p align="center">{self._formula(token, True)}</p>\n',
        }
        for name, writer in writers.items():
            self._parser.add_render_rule(name, _rule(writer))

    def html(self, markdown: str) -> str:
        tokens = self._parser.parse(markdown)
        for token in tokens:
            if token.type == "table_open":
                token.attrs.update(border=1, cellspacing=0, cellpadding=6)
                token.attrs["style"] = "border-collapse:collapse"
            elif token.type in ("paragraph_open", "heading_open", "list_item_open"):
                token.attrs["dir"] = "auto"
                if "checked" in token.meta:
                    token.attrs["style"] = "list-style-type:none"
            elif token.children is not None and "checked" in token.meta:
                box = "☑ " if token.meta["checked"] else "☐ "
                token.children.insert(0, Token("text", "", 0, content=box))
        return str(self._parser.renderer.render(tokens, self._parser.options, {}))

    def _formula(self, token: Token, display: bool) -> str:
        drawn = token.meta.get("closed", True) and self._write_formula(token.content, display)
        return drawn or escape(token.markup)


def plain_html(text: str) -> str:
    """Text that isn't Markdown, such as a user's message."""
    return f'<p dir="auto" style="white-space:pre-wrap">{escape(text)}</p>\n'


def _rule(writer: Callable[[Token], str]) -> Callable[..., str]:
    def render(_renderer: object, tokens: Sequence[Token], index: int, *_: Any) -> str:
        return writer(tokens[index])

    return render


def _image_as_link(token: Token) -> str:
    source = escape(str(token.attrs["src"]))
    return f'<a href="{source}">{escape(token.content) or source}</a>'


def _code_block(token: Token) -> str:
    language = "".join(token.info.split()[:1])
    lines = (
        "".join(
            f'<span style="color:{_COLOURS[kind]}">{escape(text)}</span>' if kind else escape(text)
            for text, kind in pieces
        )
        for pieces in coloured_lines(token.content.removesuffix("\n").split("\n"), language)
    )
    code = "\n".join(lines)
    return (
        f'<pre style="{_MONO};white-space:pre-wrap;background:#f4f1ec"><code>{code}</code></pre>\n'
    )
