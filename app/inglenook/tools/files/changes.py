"""A write to one of the user's files: its diff, the write itself, and its undoing."""

import codecs
import difflib
import json
import os
import re
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from inglenook.core.errors import UserError, explain_file_errors
from inglenook.core.files.atomic import replacing
from inglenook.core.files.folders import cache_folder
from inglenook.core.files.private import make_private_folder
from inglenook.core.messages import FileChange
from inglenook.core.phrases import Phrase
from inglenook.documents.plain import decode
from inglenook.storage.blobs import Blobs
from inglenook.tools.source import ToolError

MAX_BYTES = 5_000_000
_MOST_MATCHED_LINES, _MOST_REMEMBERED = 3000, 100
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class TextFile:
    """A file as it was when the call was planned. A write keeps its encoding and line ends."""

    def __init__(self, path: Path) -> None:
        self.path, self._data = path, _contents(path)
        self.text, self._encoding = decode(path, self._data) if self._data else ("", "")
        if self.text.startswith(("%PDF-", "{\\rtf")):
            raise ToolError(f"{path} is a document, and only plain text can be written.")
        if self._data is not None and not os.access(path, os.W_OK):
            raise ToolError(f"{path} is read-only.")

    def diff(self, text: str) -> str:
        old, new = self.text.splitlines(keepends=True), text.splitlines(keepends=True)
        if len(old) * len(new) > _MOST_MATCHED_LINES**2:  # Matching lines takes quadratic time.
            lines = _one_hunk(old, new)
        else:
            lines = list(difflib.unified_diff(old, new))[2:]
        name = str(self.path).replace("\n", "\\n")  # Or a name could pass for lines of the diff.
        head = f"--- {'/dev/null' if self._data is None else name}\n+++ {name}\n"
        return head + "".join(line if line.endswith("\n") else f"{line}\n" for line in lines)

    def write(self, text: str, diff: str, blobs: Blobs) -> FileChange:
        if self.path.resolve() != self.path or _contents(self.path) != self._data:
            raise ToolError(
                f"{self.path} has changed meanwhile, so nothing was written. Read it again."
            )
        data = self._encoded(text)
        before = None if self._data is None else blobs.put(self._data)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path) as file:
            file.write(data)
        return FileChange(str(self.path), diff, before, sha256(data).hexdigest())

    def _encoded(self, text: str) -> bytes:
        old = self._data or b""
        mark = next(filter(old.startswith, _MARKS), b"")
        encoding = _MARKS.get(mark) or self._encoding or "utf-8"
        text = _with_line_ends(text, old.removeprefix(mark).decode(encoding))
        try:
            return mark + text.encode(encoding)
        except UnicodeEncodeError as error:
            missing = error.object[error.start : error.end][:20]
            raise ToolError(f"{self.path} is in {encoding}, which has no {missing!r}.") from None


def can_undo(change: FileChange) -> bool:
    with suppress(OSError, ToolError, ValueError):
        data = _contents(Path(change.path))
        return data is not None and sha256(data).hexdigest() == change.after
    return False


def undo(change: FileChange, blobs: Blobs) -> None:
    path = Path(change.path)
    if not can_undo(change) or path.resolve() != path:
        phrase = Phrase(
            "errors",
            "{path} has changed since this write, so it was left alone. Undo later writes first.",
        )
        raise UserError(phrase, path=path)
    if change.before is None:
        with explain_file_errors(path):
            path.unlink()
    elif (data := blobs.get(change.before)) is not None:
        with replacing(path) as file:
            file.write(data)
    else:
        raise UserError(
            Phrase("errors", "The earlier version of {path} is no longer kept."), path=path
        )


def chatless_changes() -> list[FileChange]:
    """The writes of runs that have no chat to hold them, oldest first."""
    with suppress(OSError, ValueError, TypeError):
        return [FileChange(*fields) for fields in json.loads(_journal().read_bytes())]
    return []


def remember_chatless(change: FileChange) -> None:
    changes = [*chatless_changes(), replace(change, diff="")][-_MOST_REMEMBERED:]
    make_private_folder(_journal().parent)
    with replacing(_journal(), private=True, wait_s=5) as file:
        file.write(json.dumps([(c.path, c.diff, c.before, c.after) for c in changes]).encode())


def _journal() -> Path:
    return cache_folder() / "writes.json"


def _contents(path: Path) -> bytes | None:
    if not path.exists():
        return None
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise ToolError(f"{path} is not a text file of up to {MAX_BYTES // 10**6} MB.")
    return path.read_bytes()


def _with_line_ends(text: str, old: str) -> str:
    """A line that `old` has keeps its end, as those in a CSV's cells must. Others get the usual."""
    pieces, ends = re.split(r"(\r\n?|\n)", old), defaultdict[str, deque[str]](deque)
    for line, end in zip(pieces[::2], pieces[1::2], strict=False):
        ends[line].append(end)
    usual = max(("\n", "\r\n", "\r"), key=pieces[1::2].count)
    *lines, last = text.split("\n")
    return "".join(line + (ends[line].popleft() if ends[line] else usual) for line in lines) + last


def _shared(old: list[str], new: list[str]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differences, min(len(old), len(new)))


def _one_hunk(old: list[str], new: list[str]) -> list[str]:
    """All that lies between the first difference and the last."""
    start = _shared(old, new)
    same_end = _shared(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - same_end], new[start : len(new) - same_end]
    head = f"@@ -{start + 1},{len(old)} +{start + 1},{len(new)} @@\n"
    return [head, *(f"-{line}" for line in old), *(f"+{line}" for line in new)]
