"""Parses a document with anydoc, and writes its structure as Markdown.

anydoc's own Markdown drops pictures without a trace, and escapes punctuation, which costs tokens.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

import anydoc
from lxml import etree

from inglenook.core.errors import UserError
from inglenook.documents.limits import ENCRYPTED, TOO_DEEP, Budget
from inglenook.documents.notation import NEW_LINE, struck, table
from inglenook.documents.office.package import TOO_MANY_ELEMENTS, Element, archive_of, text_of
from inglenook.documents.omissions import not_read
from inglenook.markup.fencing import fenced

_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)


def convert(data: bytes, kind: anydoc.Format, budget: Budget) -> Iterator[str]:
    try:
        document = anydoc.to_document(data, kind)
    except anydoc.EncryptedError:
        raise UserError(ENCRYPTED, path=budget.path) from None
    except anydoc.ResourceLimitError as error:
        phrase = TOO_DEEP if "depth" in error.limit else TOO_MANY_ELEMENTS
        raise UserError(phrase, path=budget.path) from None
    return _Writer(budget).document(document)


def mathml_as_latex(math: Element) -> str:
    """anydoc converts MathML only inside a document, so it gets a book of one formula."""
    formula = etree.tostring(math, with_tail=False)
    book = {
        "META-INF/container.xml": b'<container><rootfile full-path="book.opf"/></container>',
        "book.opf": b'<package><manifest><item id="a" href="a.html"/></manifest>'
        b'<spine><itemref idref="a"/></spine></package>',
        "a.html": b"<html><body><p>%b</p></body></html>" % formula,
    }
    try:
        latex = anydoc.to_markdown_bytes(archive_of(book), "epub").strip().strip("$")
    except anydoc.ConvertError:  # One formula must not cost the whole page.
        latex = ""
    return latex or text_of(math)


class _Writer:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._note_numbers: dict[str | None, int] = {}

    def document(self, document: anydoc.Document) -> Iterator[str]:
        for block in document.blocks:
            if (text := self._block(block)).strip():
                yield text.replace(NEW_LINE, "\n").strip("\n") + "\n\n"
        for note in document.notes:
            if note.id in self._note_numbers:  # The others belong to deleted text.
                text = self._blocks(note.blocks).replace(NEW_LINE, "\n").strip()
                yield f"{self._reference(note.id)}: ({note.kind}) {text}\n\n"

    def _blocks(self, blocks: Iterable[anydoc.Block] | None) -> str:
        return "\n".join(text for text in map(self._block, blocks or ()) if text.strip())

    def _block(self, block: anydoc.Block) -> str:
        match block.kind:
            case "heading":
                return f"{'#' * (block.level or 1)} {self._inlines(block.content).strip()}"
            case "list" if items := block.list:
                return "\n".join(self._items(items))
            case "table" if grid := block.table:
                return self._table(grid)
            case "block_quote":
                return "> " + self._blocks(block.blocks).replace("\n", "\n> ")
            case "code_block":
                return fenced(block.text or "", block.lang or "")
            case "math":
                return f"$${block.text}$$"
            case "rule":
                return "---"
        return self._inlines(block.content).rstrip()

    def _items(self, items: anydoc.List) -> Iterator[str]:
        for number, item in enumerate(items.items, items.start):
            marker = item.marker_label or list_marker(items.marker, number)
            yield f"{marker} " + self._blocks(item.blocks).replace("\n", "\n   ")

    def _table(self, grid: anydoc.Table) -> str:
        """A merged cell is written once."""
        rows, length = [], 0
        for slots in grid.grid:
            row = [self._blocks(cell.blocks) if (cell := slot.cell) else "" for slot in slots]
            if any(row):
                rows.append(row)
                self._budget.found_text(length := length + sum(map(len, row)) + 3 * len(row))
        if not rows or grid.kind == "layout":
            return "\n\n".join(cell for row in rows for cell in row if cell)
        rows[0] += [""] * (max(map(len, rows)) - len(rows[0]))
        return "".join(table(rows)).rstrip()

    def _inlines(self, inlines: Iterable[anydoc.Inline] | None) -> str:
        pieces = []
        for is_struck, group in groupby(inlines or (), _is_struck):
            text = "".join(map(self._inline, group))
            pieces.append(struck(text) if is_struck else text)
        return "".join(pieces)

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link":
                text, target = self._inlines(inline.content), inline.target
                if not target or target.kind != "external" or target.value == text:
                    return text
                return f"[{text.strip()}]({target.value})" if text.strip() else ""
            case "image":
                name = (inline.alt or "").removeprefix("Embedded object: ")
                return not_read(
                    "picture" if name == (inline.alt or "") else "embedded object", name
                )
            case "note_ref":
                return self._reference(inline.note_id)
            case "line_break":
                return "\n"
            case "math":
                return f"${inline.text}$"
            case "checkbox":
                return "☒" if inline.checked else "☐"
        return inline.text or ""

    def _reference(self, note: str | None) -> str:
        return f"[^{self._note_numbers.setdefault(note, len(self._note_numbers) + 1)}]"


def _is_struck(inline: anydoc.Inline) -> bool:
    return bool((style := inline.style) and style.strike)


def list_marker(kind: str, number: int) -> str:
    if kind == "bullet":
        return "-"
    if kind == "decimal" or not 0 < number < 4000:
        return f"{number}."
    if kind.endswith("alpha"):
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    else:
        text = ""
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            text += letters * count
    return f"{text.upper() if kind.startswith('upper') else text}."
