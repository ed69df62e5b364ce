"""A fetched page as text. A child process does this, as it does for any document."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin

from lxml import etree

from inglenook.documents.limits import Budget
from inglenook.documents.plain import decode
from inglenook.documents.web_pages import as_markdown

_AROUND_THE_TEXT = (
    "//nav | //*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='search']"
    " | //footer[not(ancestor::article or ancestor::main)]"
)


def page_text(data: bytes, charset: str, url: str) -> str:
    """Without menus and footers, and with links that can be fetched as they stand."""
    budget = Budget(Path("The page"))
    budget.file_bytes = len(data)
    with budget.explaining_failures():
        return budget.enforce(lambda: _as_text(decoded(data, charset), url, budget))


def decoded(data: bytes, charset: str) -> str:
    with suppress(LookupError, ValueError):
        # Servers say this of any page, and pages that say GB2312 use its extensions.
        if charset and charset.lower() != "iso-8859-1":
            return data.decode("gb18030" if charset.lower() in ("gb2312", "gbk") else charset)
    return decode(Path("The page"), data).text


def _as_text(source: str, url: str, budget: Budget) -> str:
    source = re.sub(r"(?i)</(body|html)\s*>", "", source)  # The parser would stop there.
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    root = etree.fromstring(b"<html>" + source.encode(errors="replace"), parser)
    for element in root.xpath(_AROUND_THE_TEXT):
        element.clear(keep_tail=True)
    base = next(iter(root.xpath("//base/@href")), "")
    for link in root.iter("a"):
        with suppress(ValueError):
            if (target := link.get("href")) and not target.startswith("#"):
                link.set("href", urljoin(urljoin(url, base), target.strip()))
    return as_markdown(etree.tostring(root, encoding="unicode", method="html"), budget).strip()
