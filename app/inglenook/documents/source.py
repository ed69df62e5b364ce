"""An open file, as the reader of its format is given it."""

import io
from typing import BinaryIO

from inglenook.core.errors import UserError
from inglenook.core.messages import Image, well_formed
from inglenook.documents.limits import MAX_WHOLE_MB, TOO_LARGE, Budget
from inglenook.documents.plain import decode

BLANKS = b"\xef\xbb\xbf\0\t\r\n "  # Whitespace, NUL and UTF-8's byte order mark.
_START_BYTES, _END_BYTES = 2**16, 1024


class Source:
    """A reader adds the pictures of scanned pages to `scans`, unless that is None."""

    def __init__(
        self, file: BinaryIO, budget: Budget, named_encoding: str, *, with_pictures: bool
    ) -> None:
        self.file, self.budget, self.named_encoding = file, budget, named_encoding
        self.path, self.suffix = budget.path, budget.path.suffix.lower()
        self.name = well_formed("stdin" if self.path.name == "-" else self.path.name)
        self.scans: list[Image] | None = [] if with_pictures else None
        self.encoding = ""  # The one that `text` found, unless that was UTF-8.
        budget.file_bytes = file.seek(0, io.SEEK_END)
        file.seek(max(0, budget.file_bytes - _END_BYTES))
        self.end = file.read(_END_BYTES).rstrip(BLANKS)
        file.seek(0)
        self.start = file.read(_START_BYTES)
        self.opening = self.start.lstrip(BLANKS)
        file.seek(0)

    def check_size(self) -> None:
        """For a file that must be held in memory."""
        if self.budget.file_bytes > MAX_WHOLE_MB * 10**6:
            raise UserError(TOO_LARGE, path=self.path, limit=MAX_WHOLE_MB)

    def whole(self) -> bytes:
        self.check_size()
        return self.file.read(self.budget.file_bytes)

    def text(self) -> str:
        text, self.encoding = decode(self.path, self.whole(), self.named_encoding)
        return text
