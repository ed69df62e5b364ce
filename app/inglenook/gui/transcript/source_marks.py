"""Turns an answer's citation marks into links, and marks its quotations as found or not."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from html import escape
from pathlib import PureWindowsPath

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QTextBlock, QTextCharFormat, QTextCursor, QTextDocument, QTextFormat

from inglenook.core.messages import Citation
from inglenook.core.phrases import Phrase
from inglenook.core.quotations import (
    CITATION_MARK,
    QuotationChecker,
    Span,
    place_in,
    quotation_spans,
)
from inglenook.gui.theme import theme
from inglenook.gui.transcript.document import DocumentWriter
from inglenook.gui.transcript.highlighter import utf16_length
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import set_tooltip

_LINK = re.compile("source:([0-9]{1,9})(?:-([0-9]{1,9})-([0-9]{1,9}))?")
_TIP_CHARACTERS = 1200  # More than a project's passage has.
_SHORTEST_MARKED = 12  # A shorter quotation could be taken for the same words nearby.
_PARAGRAPH_END = re.compile(r"\n\s*\n|(?<=[.!?:。！？：])\s*\n|\n(?=\s*[-*#|])")
_HEADING = re.compile(r"(?m)^#{1,6} +(.*)")


def place_of(citation: Citation) -> str:
    source = citation.source
    name = source if "://" in source else PureWindowsPath(source).name
    if citation.page is not None:
        return say(Phrase("exports", "{name}, page {page}").fill(name=name, page=citation.page))
    if citation.line is not None:
        return say(Phrase("exports", "{name}, line {line}").fill(name=name, line=citation.line))
    return name


def tip_for(citation: Citation, title: str = "") -> str:
    shown = citation.text[:_TIP_CHARACTERS] + "…" * (len(citation.text) > _TIP_CHARACTERS)
    paragraphs = filter(str.strip, _PARAGRAPH_END.split(_HEADING.sub(r"\1\n\n", shown)))
    text = "<br>".join(escape(" ".join(paragraph.split())) for paragraph in paragraphs)
    head = f"<b>{escape(title or place_of(citation))}</b>"
    return f'<table width="{theme().px(420)}"><tr><td>{head}<p>{text}</p></td></tr></table>'


class SourceMarks(QObject):
    def __init__(
        self, citations: Sequence[Citation], open_source: Callable[[Citation], object]
    ) -> None:
        super().__init__()
        self.citations, self.open = citations, open_source
        self._by_number = {citation.number: citation for citation in citations}
        self._checker = QuotationChecker(citations)

    def linked_by(self, url: QUrl) -> Citation | None:
        """A quotation's link gives only the quoted words of its passage."""
        found = _LINK.fullmatch(url.toString())
        if not found or not (citation := self._by_number.get(int(found[1]))):
            return None
        quoted = citation.text[int(found[2] or 0) : int(found[3] or 0)]
        return replace(citation, text=quoted) if len(quoted) >= _SHORTEST_MARKED else citation

    def apply(self, document: QTextDocument, writer: DocumentWriter, start: int) -> None:
        """To the writer's blocks from `start` on, which it has just written."""
        if start >= len(writer.positions):
            return
        block, cursor = writer.text_block(start), QTextCursor(document)
        cursor.beginEditBlock()
        while block.isValid():
            written = writer.blocks[bisect_right(writer.positions, block.position()) - 1]
            if written.kind not in ("code", "code_head"):
                self._mark(block, is_quoted=bool(written.quotes))
            block = block.next()
        cursor.endEditBlock()

    def _mark(self, block: QTextBlock, *, is_quoted: bool) -> None:
        text, code = block.text(), _code_in(block)
        for start, end in quotation_spans(text, code, is_quoted=is_quoted):
            if any(citation.text for citation in self.citations):
                _merge(block, start, end, self._quotation(text[start:end]))
        for mark in CITATION_MARK.finditer(text):
            numbers = list(re.compile("[0-9]+").finditer(text, *mark.span()))
            for number in () if any(a <= mark.start() < b for a, b in code) else numbers:
                if citation := self._by_number.get(int(number[0])):
                    form = _link(citation, tip_for(citation))
                    form.setForeground(theme().colour("accent"))
                    _merge(block, *(number if numbers[1:] else mark).span(), form)

    def _quotation(self, text: str) -> QTextCharFormat:
        """The two differ in more than colour: only one that wasn't found has a wavy line."""
        if source := self._checker.source_of(text):
            title = self.tr("Found in {place}").format(place=place_of(source))
            form = _link(source, tip_for(source, title), place_in(source.text, text))
            form.setBackground(theme().colour("good_wash"))
            return form
        form = QTextCharFormat()
        set_tooltip(form, self.tr("Not found in the sources"))
        form.setBackground(theme().colour("danger_wash"))
        form.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        form.setUnderlineColor(theme().colour("danger"))
        return form


def _link(citation: Citation, tip: str, span: Span | None = None) -> QTextCharFormat:
    form = QTextCharFormat()
    form.setAnchor(True)
    form.setAnchorHref("source:" + "-".join(map(str, (citation.number, *(span or ())))))
    form.setProperty(QTextFormat.Property.TextToolTip, tip)
    return form


def _code_in(block: QTextBlock) -> list[tuple[int, int]]:
    """Only code has a font family of its own."""
    units = block.text().encode("utf-16-le", "surrogatepass")

    def index(position: int) -> int:
        return len(units[: 2 * position].decode("utf-16-le", "surrogatepass"))

    family = QTextFormat.Property.FontFamilies
    runs = (run for run in block.textFormats() if run.format.hasProperty(family))
    return [(index(run.start), index(run.start + run.length)) for run in runs]


def _merge(block: QTextBlock, start: int, end: int, form: QTextCharFormat) -> None:
    cursor, text = QTextCursor(block), block.text()
    cursor.setPosition(block.position() + utf16_length(text[:start]))
    cursor.setPosition(block.position() + utf16_length(text[:end]), cursor.MoveMode.KeepAnchor)
    cursor.mergeCharFormat(form)
