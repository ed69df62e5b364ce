"""Tells the documents that are ZIP archives apart: Office files, OpenDocument files and books."""

from collections.abc import Iterator

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase
from inglenook.documents import books
from inglenook.documents.limits import NoTextError
from inglenook.documents.office import open_document, sheets, slides, word
from inglenook.documents.office.package import Package
from inglenook.documents.source import Source

_BY_USUAL_MAIN_PART = {
    "word/document.xml": word.read_word,
    "xl/workbook.xml": sheets.read_sheets,
    "ppt/presentation.xml": slides.read_slides,
}


def read_archive(source: Source) -> Iterator[str]:
    package = Package(source.file, source.budget)
    for usual, read in _BY_USUAL_MAIN_PART.items():
        folder = usual.partition("/")[0] + "/"
        if any(name.lower().startswith(folder) for name in package.names):
            main = next(iter(package.linked("", "officeDocument")), usual)
            if main.endswith(".bin"):
                phrase = Phrase("errors", "{path} is a binary workbook. Save it as .xlsx.")
                raise UserError(phrase, path=source.path)
            return read(package, main)
    if books.CONTAINER in package:
        return books.read_book(package, source.named_encoding)
    if "content.xml" in package and "mimetype" in package:
        return open_document.read_open_document(package)
    phrase = Phrase("errors", "{path} is an archive. Unpack it, and attach the files in it.")
    raise NoTextError(phrase, path=source.path)
