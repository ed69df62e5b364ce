"""Turns a file into an attachment or a picture, or says what is wrong with it."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

from inglenook.core.errors import UserError, explain_file_errors
from inglenook.core.messages import PAGE_BREAK, Attachment, File, well_formed
from inglenook.core.phrases import Phrase
from inglenook.documents.formats import FORMATS
from inglenook.documents.limits import ENCRYPTED, Budget, NoTextError
from inglenook.documents.notation import write_scripts
from inglenook.documents.omissions import without_marks
from inglenook.documents.plain import MAX_TEXT_BYTES, NO_TEXT, plain_text
from inglenook.documents.source import Source
from inglenook.documents.unrounded import take_out

_PICTURE = Phrase("errors", "{path} is a picture, and only text can be read here.")
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".heic")
_IMAGE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II[*+]\0|MM\0[*+]|BM....\0\0"
    rb"|....ftyp(he[iv]|m[is]f1|avif)",
    re.S,
)
_OLD_OR_ENCRYPTED_OFFICE = b"\xd0\xcf\x11\xe0"


def read_file(
    path: Path, encoding: str, data: bytes | None, budget: Budget, *, with_pictures: bool
) -> list[File]:
    """A picture, or a text and its scanned pages. `data` is what a pipe or the clipboard gave.

    The parsers are others' code, so a child process calls this.
    """
    with explain_file_errors(path), path.open("rb") if data is None else io.BytesIO(data) as file:
        source = Source(file, budget, encoding, with_pictures=with_pictures)
        _refuse_old_office(source)
        kind = next((each for each in FORMATS if each.recognises(source)), None)
        if _IMAGE.match(source.start) or (not kind and source.suffix in _PICTURE_SUFFIXES):
            if not with_pictures:
                raise NoTextError(_PICTURE, path=path)
            from inglenook.documents.pictures import read_pictures

            with budget.explaining_failures():
                return list(read_pictures(source))
        if kind:
            text, unrounded = take_out(well_formed(_collect(kind.read(source), budget)))
            encoding = source.encoding
        else:
            text, encoding = plain_text(path, file.read(MAX_TEXT_BYTES + 1), encoding)
            text, unrounded = well_formed(text).replace(PAGE_BREAK, "\n"), ()
    if not without_marks(text).strip():
        raise NoTextError(NO_TEXT, path=path)
    return [Attachment(source.name, text, encoding, unrounded), *(source.scans or ())]


def _refuse_old_office(source: Source) -> None:
    if source.start.startswith(_OLD_OR_ENCRYPTED_OFFICE):
        if source.suffix.endswith(("x", "m")):
            raise UserError(ENCRYPTED, path=source.path)
        phrase = Phrase(
            "errors", "{path} is in an old Office format. Save it as .docx, .xlsx or .pptx."
        )
        raise NoTextError(phrase, path=source.path)


def _collect(pieces: Iterator[str], budget: Budget) -> str:
    parts, length = [], 0
    with budget.explaining_failures():
        for piece in pieces:
            parts.append(write_scripts(piece))
            budget.found_text(length := length + len(parts[-1]))
    return "".join(parts)
