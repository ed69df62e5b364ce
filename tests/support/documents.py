"""Small documents of each kind."""

import zipfile
from base64 import b64decode

import docx
import openpyxl
import pptx
from docx.oxml.ns import nsdecls

from inglenook.documents.extraction import read_file
from inglenook.documents.limits import Budget

SCAN = "q 9000 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
# Red beside blue, 128 by 64, marked as turned a quarter. We have no encoder for HEIC.
TURNED_HEIC = b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAaFtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAA"
    "AAAAAAAAADRpbG9jAAAAAERAAAIAAQAAAAABxQABAAAAAAAAADMAAgAAAAAB+AABAAAAAAAAACQAAAA4aWluZgAAAAAA"
    "AgAAABVpbmZlAgAAAAABAABodmMxAAAAABVpbmZlAgAAAQACAABFeGlmAAAAAA5waXRtAAAAAAABAAAA4GlwcnAAAADA"
    "aXBjbwAAAHhodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEAGEABDAH//wNwAAADAJAAAAMAAAMAHroCQGEAAQAr"
    "QgEBA3AAAAMAkAAAAwAAAwAeoBAgQWW6kkprm4CGgwIAAAMAMgAAAwACEGIAAQAHRAHBcrAiQAAAABNjb2xybmNseAAB"
    "AA0ABoAAAAAUaXNwZQAAAAAAAACAAAAAQAAAABBwaXhpAAAAAAMICAgAAAAJaXJvdAMAAAAYaXBtYQAAAAAAAAABAAEF"
    "gQIDBIUAAAAaaXJlZgAAAAAAAAAOY2RzYwACAAEAAQAAAF9tZGF0AAAALygBrwngIzaiP//70X3//tzHof61s5BT/xVQ"
    "sv/+tgx9/qSwf/8gnkYVX//t+ArOAAAABkV4aWYAAE1NACoAAAAIAAEBEgADAAAAAQAGAAAAAAAA"
)


def pdf(path, *pages, trailer=""):
    """Each page is its text, or SCAN."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for number, text in enumerate(pages):
        stream = text if text == SCAN else f"BT /F 9 Tf 20 700 Td ({text}) Tj ET"
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 9000 800] /Contents {5 + 2 * number} 0 R "
            "/Resources << /Font << /F 3 0 R >> >> >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    return pdf_of(path, objects, trailer)


def drawn_pdf(path, drawing, *annotations, catalog=""):
    """One page, whose annotations are all listed as fields too."""
    references = " ".join(f"{5 + number} 0 R" for number in range(len(annotations)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [{references}] >> {catalog} >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Annots [{references}] "
        "/Contents 4 0 R /Resources << /Font << /F << /Type /Font /Subtype /Type1 "
        "/BaseFont /Helvetica >> >> >> >>",
        f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
        *(f"<< /Type /Annot {annotation} >>" for annotation in annotations),
    ]
    return pdf_of(path, objects)


def pdf_of(path, objects, trailer=""):
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{len(body)}\n%%EOF\n"
    path.write_bytes(f"{body}xref\n0 {size}\n{table}{end}".encode("latin-1"))
    return path


def encrypted_pdf(path):
    key = "ab" * 32
    lock = f"<< /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >>"
    return pdf(
        path,
        "Secret",
        trailer=f"/ID [<00> <00>] /Encrypt {lock}",
    )


def word(path):
    document = docx.Document()
    document.add_paragraph("Before 茶")
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("left", "right"), strict=True):
        cell.text = text
    document.add_paragraph("After")
    document.save(path)
    return path


def word_of(path, body, change=lambda document: None):
    """`body` is WordprocessingML."""
    document = docx.Document()
    spaces = nsdecls("w", "m", "r", "a", "wp", "pic")
    more = 'xmlns:v="urn:schemas-microsoft-com:vml"'
    change(document)
    document.save(path)
    content = f"<w:document {spaces} {more}><w:body>{body}</w:body></w:document>"
    return archive(path, parts_in(path) | {"word/document.xml": content})


def archive(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for name, content in parts.items():
            packed.writestr(name, content)
    return path


def parts_in(path):
    with zipfile.ZipFile(path) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def excel(path):
    book = openpyxl.Workbook()
    for row in (["茶", 2.5], [], [None, "x"]):
        book.active.append(row)
    book.create_sheet("Second").append(["y"])
    book.save(path)
    return path


def slides(path):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Title 茶"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    slide.notes_slide.notes_text_frame.text = "Notes"
    deck.save(path)
    return path


def read_document(path, encoding=""):
    """Its text alone, read in the test's own process."""
    (file,) = read_file(path, encoding, None, Budget(path), with_pictures=False)
    return file
