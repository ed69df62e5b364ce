"""Chats as a PDF, written in a child process of its own so that it can be cancelled at once."""

import re
import sys
from base64 import b64encode
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QLocale, QMarginsF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QFont,
    QFontInfo,
    QGuiApplication,
    QPageLayout,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextDocument,
    QTextLayout,
    QTextOption,
)

from inglenook.core.files.atomic import replacing
from inglenook.core.files.folders import bundled
from inglenook.core.files.outputs import check_output
from inglenook.core.messages import well_formed
from inglenook.gui.theme import with_chinese
from inglenook.gui.transcript.formulas import DRAWN_COLOUR, DRAWN_SIZE, formula_image
from inglenook.markup.diagrams import Look, draw_diagram
from inglenook.markup.formulas import TimedDrawer
from inglenook.markup.html import HtmlWriter
from inglenook.markup.wide_tables import NEW_DOCUMENT

_DPI = 96
_FORMULA_DENSITY = 4
_LEAST_SCALE = 0.5
_INDENT_PX = 40
_FOOTER_PX = 34
_RADICALS = range(0x2E80, 0x2FD6)
_CHARACTER_MAP = re.compile(rb"beginbfrange.*?endbfrange", re.DOTALL)

# Gives the HTML of each document, which starts a page and numbers its own.
Documents = Callable[[HtmlWriter], Iterable[str]]


def write_pdf(path: Path, documents: Documents) -> None:
    # Fonts need a QGuiApplication. On a Mac, a visible one would be a second icon in the Dock.
    unseen = ["-platform", "offscreen"] * (sys.platform == "darwin")
    if not QGuiApplication.instance():
        QGuiApplication(["inglenook", *unseen])  # PySide keeps it.
    check_output(path)
    with replacing(path) as file:
        file.write(_pdf(documents))


def _pdf(documents: Documents) -> bytes:
    font = with_chinese(QFont())
    font.setPixelSize(14)
    output = QBuffer()
    output.open(QIODevice.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(output)
    pdf.setCreator("Inglenook")
    pdf.setResolution(_DPI)
    letter = QLocale.system().territory() in (QLocale.Country.UnitedStates, QLocale.Country.Canada)
    pdf.setPageSize(QPageSize(QPageSize.PageSizeId.Letter if letter else QPageSize.PageSizeId.A4))
    pdf.setPageMargins(QMarginsF(20, 18, 20, 12), QPageLayout.Unit.Millimeter)
    style = (bundled("resources") / "themes" / "export.css").read_text(encoding="utf-8")
    width, height = pdf.width(), pdf.height() - _FOOTER_PX

    def laid_out(html: str, room: int = width) -> QTextDocument:
        document = QTextDocument(defaultFont=font, defaultStyleSheet=style.partition("}")[2])
        document.documentLayout().setPaintDevice(pdf)
        document.setPageSize(QSizeF(room, height))
        document.setHtml(well_formed(html))
        return document

    def fits(table: str, depth: int) -> bool:
        room = max(width // 4, width - depth * _INDENT_PX)
        document = laid_out(table, room)
        # Unlike the document's option, this breaks no word.
        document.setDefaultTextOption(QTextOption())
        return document.size().width() <= room

    drawer = TimedDrawer(DRAWN_SIZE, DRAWN_COLOUR)
    look = Look((QFontInfo(font).family(), *font.families()[1:]), density=3)
    writer = HtmlWriter(
        partial(_formula, drawer, font, QSizeF(width - _INDENT_PX, height)),
        fits,
        partial(draw_diagram, look=look),
    )
    characters: set[str] = set()
    (small := QFont(font)).setPixelSize(11)
    with QPainter(pdf) as painter:
        for number, html in enumerate(documents(writer)):
            parts = list(map(laid_out, html.split(NEW_DOCUMENT)))
            characters.update(*(part.toRawText() for part in parts))
            pages = [(part, page) for part in parts for page in range(part.pageCount())]
            for place, (document, page) in enumerate(pages):
                if number or place:
                    pdf.newPage()
                context = document.documentLayout().PaintContext()
                context.clip = QRectF(0, page * height, width, height)
                context.palette.setColor(context.palette.ColorRole.Text, "#26211c")
                painter.save()
                painter.translate(0, -page * height)
                painter.setClipRect(context.clip)
                document.documentLayout().draw(painter, context)
                painter.restore()
                painter.setFont(small)
                painter.setPen("#665f57")
                painter.drawText(
                    QRectF(0, height, width, _FOOTER_PX),
                    Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom,
                    f"{place + 1} / {len(pages)}",
                )
    return _without_radicals(bytes(output.data().data()), characters, font)


def _without_radicals(pdf: bytes, characters: set[str], font: QFont) -> bytes:
    """Qt names a glyph by the lowest code that has it, which for 一 is the radical U+2F00."""

    def glyph(character: str) -> tuple[object, ...]:
        layout = QTextLayout(character, font)
        layout.beginLayout()
        layout.createLine()
        layout.endLayout()
        return tuple(
            (run.rawFont().familyName(), *run.glyphIndexes()) for run in layout.glyphRuns()
        )

    if not (written := {glyph(c): c for c in sorted(characters) if "\u3400" <= c <= "\u9fff"}):
        return pdf
    codes = {
        b"<%04X>" % radical: b"<%04X>" % ord(character)
        for radical in _RADICALS
        if (character := written.get(glyph(chr(radical))))
    }

    def corrected(ranges: re.Match[bytes]) -> bytes:
        # A line starts with two glyph numbers. No length changes, so the file's offsets hold.
        return re.sub(
            rb"(?m)^<\w{4}> ?<\w{4}>|<\w{4}>",
            lambda code: codes.get(code[0].upper(), code[0]),
            ranges[0],
        )

    return _CHARACTER_MAP.sub(corrected, pdf)


def _formula(
    drawer: TimedDrawer, font: QFont, room: QSizeF, latex: str, display: bool
) -> str | None:
    """One that is too large for the page is scaled down, while it can still be read."""
    if not (drawing := drawer.draw(latex, display)):
        return None
    image, png = formula_image(drawing, font, "#26211c", _FORMULA_DENSITY), QBuffer()
    size = image.deviceIndependentSize()
    scale = min(1, room.width() / size.width(), room.height() / size.height())
    if scale < _LEAST_SCALE:
        return None
    size *= scale
    image.save(png, "PNG")  # type: ignore[call-overload]  # The stubs want bytes; Qt wants str.
    return (
        f'<img style="vertical-align:middle" width="{size.width():.0f}"'
        f' height="{size.height():.0f}"'
        f' src="data:image/png;base64,{b64encode(png.data().data()).decode()}">'
    )
