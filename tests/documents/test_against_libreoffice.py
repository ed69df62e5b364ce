"""Our readers against LibreOffice's own export of the same files. Run with --libreoffice."""

import csv
import datetime
import re
import shutil
import subprocess

import docx
import openpyxl
import pptx
import pypdfium2
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn

from inglenook.documents.omissions import without_marks
from tests.support.documents import read_document

pytestmark = pytest.mark.libreoffice

CELLS = [
    (0.075, "0.0%"),
    (1234.5, '"€"#,##0.00'),
    (501, "00000"),
    (1.25, "[h]:mm"),
    (-1234.5, "#,##0.00;(#,##0.00)"),
    (12345.678, "0.00E+00"),
    (1.75, "# ?/?"),
    (1_234_567, '0.0,," M"'),
    (5551234567, "(000) 000-0000"),
    (2.675, "0.00"),
    (datetime.date(2024, 3, 4), "d mmm yyyy"),
    (datetime.date(2024, 3, 4), 'yyyy"年"m"月"d"日"'),
    (datetime.time(15, 5), "h:mm AM/PM"),
    (0, '0;-0;"none"'),
    ("tea", '"Item: "@'),
    (True, "General"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("office")


@pytest.fixture(scope="module")
def export(folder):
    program = shutil.which("soffice") or pytest.fail("LibreOffice's soffice is not on the PATH.")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"

    def export(path, kind):
        command = [program, profile, "--headless", "--convert-to", kind, "--outdir", folder, path]
        subprocess.run(command, check=True, capture_output=True)
        return path.with_suffix("." + kind.partition(":")[0])

    return export


def words(text):
    """Without Markdown, and with each Chinese character by itself."""
    return re.findall(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+", without_marks(text))


@pytest.fixture(scope="module")
def lease(folder, export):
    document = docx.Document()
    document.add_heading("Lease 租约", 1)
    clause = document.add_paragraph("The tenant shall ")._p
    inserted = '<w:r><w:t xml:space="preserve">not </w:t></w:r>'
    clause.append(parse_xml(f'<w:ins {nsdecls("w")} w:id="1" w:author="A">{inserted}</w:ins>'))
    clause.add_r().text = "sublet."
    for text in ("Pay on time", "Keep quiet"):
        document.add_paragraph(text, "List Number")
    for row, texts in zip(document.add_table(2, 2).rows, ("Rent 950", "Café 35"), strict=True):
        for cell, text in zip(row.cells, texts.split(), strict=True):
            cell.text = text
    document.save(path := folder / "lease.docx")
    return path, words(export(path, "txt:Text (encoded):UTF8").read_text("utf-8-sig"))


@pytest.mark.parametrize("kind", ["docx", "odt", "rtf", "html", "pdf"])
def test_a_text_has_libreoffices_words_in_every_format(export, lease, kind):
    path, expected = lease
    assert words(read_document(path if kind == "docx" else export(path, kind)).text) == expected


@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_cells_read_as_libreoffice_displays_them(export, folder, kind):
    book = openpyxl.Workbook()
    for row, (value, code) in enumerate(CELLS, 1):
        book.active.cell(row, 1, value).number_format = code
    book.save(path := folder / "cells.xlsx")
    shown = export(path, "csv:Text - txt - csv (StarCalc):44,34,76").read_text("utf-8")
    text = read_document(path if kind == "xlsx" else export(path, kind)).text
    cells = [cell for cell in re.findall(r"(?m)^\| (.*) \|$", text) if cell != "---"]
    assert cells == [cell.strip() for (cell,) in csv.reader(shown.splitlines())]


@pytest.mark.parametrize("kind", ["pptx", "odp"])
def test_slides_have_the_words_that_libreoffice_prints(export, folder, kind):
    deck = pptx.Presentation()
    for title, body in (("Sales 销售", "Up by 12\nMostly tea"), ("Plans", "Open a café")):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, body
    deck.save(path := folder / "deck.pptx")
    with pypdfium2.PdfDocument(export(path, "pdf")) as printed:
        expected = [words(page.get_textpage().get_text_range()) for page in printed]
    text = read_document(path if kind == "pptx" else export(path, kind)).text
    assert list(map(words, text.split("\f")[:-1])) == expected


def test_two_columns_that_libreoffice_sets_read_in_order(export, folder):
    document = docx.Document()
    document.sections[0]._sectPr.find(qn("w:cols")).set(qn("w:num"), "2")
    for number in range(40):
        document.add_paragraph(f"Paragraph {number} goes on about the kettle and the tea. " * 4)
    document.save(path := folder / "columns.docx")
    assert words(read_document(export(path, "pdf")).text) == words(read_document(path).text)
