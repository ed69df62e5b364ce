"""The formats that need a parser. The content decides, but the suffix says if markup is code."""

import re
from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import NamedTuple

from inglenook.documents.source import Source

_WEB_PAGE = re.compile(rb"(?i)(<\?xml[^>]*>\s*|<!--[^>]*>\s*)*<(!doctype html|html)\b")
_NOTEBOOK = re.compile(rb'\{\s*"(cells"\s*:\s*\[\s*\{[^{]*"cell_type|nbformat)"')
# Many programs export a web page under an Office name. Under other names it is source code.
_VAGUE_SUFFIXES = ("", ".dat", ".doc", ".docx", ".xls", ".xlsx", ".pdf", ".rtf")


class Format(NamedTuple):
    """`reader` is named, and not imported, so that only the parser in use is loaded.

    A file with one of the `opaque_suffixes` makes no sense as plain text.
    """

    reader: str
    recognises: Callable[[Source], bool]
    opaque_suffixes: tuple[str, ...] = ()

    def read(self, source: Source) -> Iterator[str]:
        yield from resolve_name(f"inglenook.documents.{self.reader}")(source)


def _is_pdf(source: Source) -> bool:
    may_start_late = source.suffix == ".pdf" or source.end.endswith(b"%%EOF")
    return source.opening.startswith(b"%PDF-") or (may_start_late and b"%PDF-" in source.start)


def _markup(opening: re.Pattern[bytes], *suffixes: str) -> Callable[[Source], bool]:
    return lambda source: (
        source.suffix in suffixes
        or (source.suffix in _VAGUE_SUFFIXES and bool(opening.match(source.opening)))
    )


# The first that recognises a file reads it.
FORMATS = (
    Format(
        "archives:read_archive",
        lambda source: source.start.startswith(b"PK\3\4"),
        (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".epub"),
    ),
    Format("office.rtf:read_rtf", lambda source: source.opening.startswith(b"{\\rtf"), (".rtf",)),
    Format("pdf.pages:read_pdf", _is_pdf, (".pdf",)),
    Format("web_pages:read_web_page", _markup(_WEB_PAGE, ".html", ".htm", ".xhtml")),
    Format("notebooks:read_notebook", _markup(_NOTEBOOK, ".ipynb")),
)
OPAQUE_SUFFIXES = tuple(suffix for each in FORMATS for suffix in each.opaque_suffixes)
