"""A model's README as HTML that loads nothing. Cards are full of HTML, whose text is kept."""

import re
from collections.abc import Sequence
from html import escape
from html.parser import HTMLParser

from markdown_it import MarkdownIt
from markdown_it.token import Token

from inglenook.markup.parser import is_safe_link

MAX_CARD_BYTES = 60_000
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\r?\n.*?\n---[ \t]*\r?\n", re.DOTALL)
_KEPT_TAGS = {"p", "br", "b", "strong", "i", "em", "code", "ul", "ol", "li", "table", "tr", "td"}
_STAND_INS = {"div": "p", "th": "td", **dict.fromkeys(("h1", "h2", "h3", "h4", "summary"), "h4")}


class _Plain(HTMLParser):
    """Keeps a few tags, without their attributes."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._keep("<{}>", tag)

    def handle_endtag(self, tag: str) -> None:
        self._keep("</{}>", tag)

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("style", "script"):
            self.parts.append(escape(data))

    def _keep(self, form: str, tag: str) -> None:
        if tag in _KEPT_TAGS or tag in _STAND_INS:
            self.parts.append(form.format(_STAND_INS.get(tag, tag)))


def card_html(readme: str) -> str:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.add_render_rule("image", lambda *_: "")
    parser.add_render_rule("link_open", _link)
    for kind in ("html_block", "html_inline"):
        parser.add_render_rule(kind, _plain)
    return str(parser.render(_FRONT_MATTER.sub("", readme)))


def _link(_renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
    """One that points into the page or the repository would lead nowhere here."""
    address = str(tokens[at].attrs["href"])
    return f'<a href="{escape(address)}">' if is_safe_link(address) else "<a>"


def _plain(_renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
    plain = _Plain()
    plain.feed(tokens[at].content)
    plain.close()
    return "".join(plain.parts)
