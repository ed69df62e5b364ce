"""Files that are text already."""

import codecs
from pathlib import Path
from threading import Event as Cancel
from typing import NamedTuple

from inglenook.core.errors import EncodingError, UserError, explain_file_errors
from inglenook.core.files.encodings import encoding_of
from inglenook.core.messages import MAX_ATTACHMENT_CHARACTERS
from inglenook.core.phrases import Phrase
from inglenook.documents.limits import TOO_MUCH_TEXT, NoTextError
from inglenook.documents.streams import is_stream, read_stream

# No encoding takes more than four bytes for a character.
MAX_TEXT_BYTES = 4 * MAX_ATTACHMENT_CHARACTERS + 4
READ_AS = Phrase("notices", "{name} was read as {encoding}.")
NO_TEXT = Phrase("errors", "{path} holds no text. Choose another file.")
_BINARY = Phrase(
    "errors", "{path} is not text. Attach text, code, CSV, PDF, Word, Excel or PowerPoint."
)
_NOT_IN = Phrase("errors", "{path} is not {name} text. Name its encoding, or save it as UTF-8.")
_NO_ENCODING = Phrase(
    "errors", "{name} is not an encoding. Use one such as gb18030, big5, cp1252 or utf-16."
)


class Decoded(NamedTuple):
    text: str
    encoding: str  # Empty for UTF-8.


def read_text(path: Path) -> str:
    with explain_file_errors(path):
        if is_stream(path):
            return plain_text(path, read_stream(path, Cancel())).text
        with path.open("rb") as file:
            return plain_text(path, file.read(MAX_TEXT_BYTES + 1)).text


def plain_text(path: Path, data: bytes, encoding: str = "") -> Decoded:
    if len(data) > MAX_TEXT_BYTES:
        is_text = encoding_of(data[: 2**20], encoding)
        raise UserError(TOO_MUCH_TEXT, path=path) if is_text else NoTextError(_BINARY, path=path)
    if len((decoded := decode(path, data, encoding)).text) > MAX_ATTACHMENT_CHARACTERS:
        raise UserError(TOO_MUCH_TEXT, path=path)
    return decoded


def decode(path: Path, data: bytes, named: str = "") -> Decoded:
    decode_as(path, b"", named or "utf-8")  # A misspelt name is refused, needed or not.
    if not (encoding := encoding_of(data, named)):
        raise NoTextError(_BINARY, path=path)
    return decode_as(path, data, encoding)


def decode_as(path: Path, data: bytes, encoding: str, errors: str = "strict") -> Decoded:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise EncodingError(_NO_ENCODING, name=encoding[:50]) from None
    try:
        text = data.decode(encoding, errors)
    except UnicodeError:
        raise EncodingError(_NOT_IN, path=path, name=encoding) from None
    if "\0" in text:
        raise NoTextError(_BINARY, path=path)
    is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return Decoded(text, "" if is_utf8 else encoding)
