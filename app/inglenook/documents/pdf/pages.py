"""A PDF's text, page by page, with what is filled in or noted on each."""

import ctypes
import io
import math
import random
from collections.abc import Iterator
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from inglenook.core.errors import UserError
from inglenook.core.messages import MAX_ATTACHMENT_CHARACTERS, PAGE_BREAK, Image
from inglenook.core.phrases import Phrase
from inglenook.documents.limits import ENCRYPTED, Budget
from inglenook.documents.omissions import not_read, without_marks
from inglenook.documents.pdf.annotations import add_annotations
from inglenook.documents.pdf.layout import Box
from inglenook.documents.pdf.text import PageText, text_of
from inglenook.documents.scans import MAX_SCANS, TOO_MANY_SCANS, page_name, scan_mark
from inglenook.documents.source import Source

_SAMPLED_PAGES = 30
_SCAN_SIDE = 2000  # Pixels, which is about 170 to the inch on A4.
# A scan may have a little real text laid over it, such as a stamp or a page number.
_STAMP_CHARACTERS, _SCAN_COVERS = 80, 0.6


def read_pdf(source: Source) -> Iterator[str]:
    budget, scans, file = source.budget, source.scans, source.file
    if (header := source.start.find(b"%PDF-")) > 1000:  # PDFium looks no further.
        file = io.BytesIO(source.whole()[header:])
    try:
        document = pypdfium2.PdfDocument(file.getvalue() if isinstance(file, io.BytesIO) else file)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UserError(ENCRYPTED, path=budget.path) from None
        # Its message is a sentence around the reason in brackets.
        raise ValueError(str(error).rpartition("(")[2].removesuffix(").")) from error
    with closing(document):
        budget.check_pages(len(document))
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL:  # Its page says only "Please wait".
            phrase = Phrase(
                "errors", "{path} is an XFA form. Print it to a new PDF, and attach that."
            )
            raise UserError(phrase, path=budget.path)
        if document.get_formtype() != raw.FORMTYPE_NONE:
            document.init_forms(raw.FPDF_FORMFILLINFO(version=2))
        _check_length(document, budget)
        texts, scanned, length = [], [], 0
        for number, page in enumerate(document, 1):
            with closing(page):
                text, is_scan = _page(page, number, budget)
            texts.append(text)
            scanned += [number] * is_scan
            budget.found_text(length := length + len(text))
            budget.finished_page()
        has_text = any(without_marks(text).strip() for text in texts)
        if scans is not None and len(scanned) > MAX_SCANS and not has_text:
            raise UserError(TOO_MANY_SCANS, path=budget.path)
        if scans is not None and len(scanned) <= MAX_SCANS:
            for number in scanned:
                scans.append(
                    _picture_of(document[number - 1], page_name(source.name, number), budget)
                )
                texts[number - 1] = (
                    f"{scan_mark(number)}\n{without_marks(texts[number - 1])}".strip()
                )
        for index in range(document.count_attachments()):
            texts[-1] += "\n" + not_read(
                "embedded object", document.get_attachment(index).get_name()
            )
    if not has_text and not scans:
        phrase = Phrase(
            "errors",
            "{path} holds only pictures of pages, as a scan does. Run it through OCR first.",
        )
        raise UserError(phrase, path=budget.path)
    yield from (text + PAGE_BREAK for text in texts)


def _check_length(document: pypdfium2.PdfDocument, budget: Budget) -> None:
    """Counts random pages until it is all but certain whether the text passes the limit.

    Reading up to the limit would take many seconds.
    """
    pages, total, squares = len(document), 0, 0
    for seen, index in enumerate(random.Random(0).sample(range(pages), pages), 1):
        with closing(document[index]) as page, closing(page.get_textpage()) as characters:
            budget.check_text(characters.count_chars())
            count = len(text_of(characters).replace("\r", ""))
        total, squares = total + count, squares + count**2
        budget.found_text(total)
        budget.finished_page()
        if seen >= _SAMPLED_PAGES:
            mean, unseen = total / seen, pages - seen
            doubt = 5 * math.sqrt(max(0, squares / seen - mean**2) / seen) + mean / seen
            budget.check_text(int(total + unseen * (mean - doubt)))
            if total + unseen * (mean + doubt) < MAX_ATTACHMENT_CHARACTERS:
                return


def _page(page: pypdfium2.PdfPage, number: int, budget: Budget) -> tuple[str, bool]:
    """Its text, and whether it is a scan."""
    with closing(page.get_textpage()) as characters:
        budget.check_text(characters.count_chars())
        text = PageText(characters)
        length = len(text.written().strip())
        for line in (rules := list(_thin_lines(page))):
            text.strike_out(line)
        add_annotations(page, text)
        text.lay_out(page.get_width(), rules)
        written = text.written()
    if not length:
        mark = not_read("page without text", f"page {number}")
        return f"{mark}\n{written}".strip(), _is_drawn_on(page)
    if (covered := _area_of_pictures(page)) is None:
        return written, False
    is_scan = length < _STAMP_CHARACTERS and covered > _SCAN_COVERS * math.prod(page.get_size())
    return f"{written}\n{not_read('picture')}", is_scan


def _picture_of(page: pypdfium2.PdfPage, name: str, budget: Budget) -> Image:
    from inglenook.documents.pictures import stored

    with closing(page):
        budget.found_pixels(2 * _SCAN_SIDE**2)  # The scan itself is finer than its picture.
        picture = page.render(_SCAN_SIDE / max(page.get_size())).to_pil().convert("RGB")
    return stored(picture, name, lossy=True)


def _is_drawn_on(page: pypdfium2.PdfPage) -> bool:
    """Letters may be drawn as outlines too, but a lone shape is only a blank page's background."""
    return _area_of_pictures(page) is not None or raw.FPDFPage_CountObjects(page) > 2


def _thin_lines(page: pypdfium2.PdfPage) -> Iterator[Box]:
    """The horizontal lines, which may strike text out."""
    sides = [ctypes.c_float() for _ in Box._fields]
    for index in range(raw.FPDFPage_CountObjects(page)):
        item = raw.FPDFPage_GetObject(page.raw, index)
        if raw.FPDFPageObj_GetType(item) == raw.FPDF_PAGEOBJ_PATH:
            raw.FPDFPageObj_GetBounds(item, *sides)
            box = Box(*(side.value for side in sides))
            if box.height < 2.5 and box.right - box.left > 4:
                yield box


def _area_of_pictures(page: pypdfium2.PdfPage) -> float | None:
    """None if it has no picture."""
    areas, sides = [], [ctypes.c_float() for _ in Box._fields]
    for index in range(raw.FPDFPage_CountObjects(page)):
        if _has_picture(item := raw.FPDFPage_GetObject(page.raw, index)):
            raw.FPDFPageObj_GetBounds(item, *sides)
            box = Box(*(side.value for side in sides))
            areas.append(box.height * (box.right - box.left))
    return sum(areas) if areas else None


def _has_picture(item: object) -> bool:
    if (kind := raw.FPDFPageObj_GetType(item)) != raw.FPDF_PAGEOBJ_FORM:
        return bool(kind == raw.FPDF_PAGEOBJ_IMAGE)
    inner = range(raw.FPDFFormObj_CountObjects(item))
    return any(_has_picture(raw.FPDFFormObj_GetObject(item, index)) for index in inner)
