"""Streams the chats out of a JSON file or a zip of them, one chat in memory at a time."""

import codecs
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path, PurePosixPath
from typing import IO, Any

import ijson

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase

MAX_CHAT_BYTES = 200_000_000
MAX_EXPANSION = 200
_MAX_DEPTH = 200
_CHAT_FILE = re.compile(r"conversations(-\d+)?\.json|.*\.conversation\.json|chat-export.*\.json")
_WRAPPED = re.compile(rb'\{\s*"conversations"\s*:\s*\[')
# An escaped backslash, a whole surrogate pair, or (captured) half of one.
_ESCAPE = re.compile(
    rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE | re.DOTALL
)
_OPEN_ESCAPE = re.compile(rb"\\(?:u[0-9a-f]{0,3}|ud[89ab]..)?\Z", re.IGNORECASE)


class Records:
    """Iterates over the chats. A file that breaks off costs only what follows the break."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.fraction = 0.0
        self.found_json = False
        self.problems: list[UserError] = []

    def __iter__(self) -> Iterator[Any]:
        with self._path.open("rb") as file:
            if file.peek(2)[:2] != b"PK":
                yield from self._read(file, str(self._path), 0, self._path.stat().st_size)
                return
            with self._noting_damage(), zipfile.ZipFile(file) as archive:
                members = self._members(archive)
                total, done = sum(member.file_size for member in members), 0
                for member in members:
                    with self._noting_damage(), archive.open(member) as inner:
                        yield from self._read(inner, member.filename, done, total)
                    done += member.file_size

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            phrase = Phrase(
                "errors", "The zip file {path} can't be read ({reason}). Download the export again."
            )
            self.problems.append(UserError(phrase, path=self._path, reason=str(error)))

    def _members(self, archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
        files = [
            member
            for member in sorted(archive.infolist(), key=lambda member: member.filename)
            if member.filename.lower().endswith(".json") and "__MACOSX" not in member.filename
        ]
        named = [m for m in files if _CHAT_FILE.fullmatch(PurePosixPath(m.filename.lower()).name)]
        members = named or files
        unpacked = sum(member.file_size for member in members)
        if unpacked > max(MAX_CHAT_BYTES, MAX_EXPANSION * self._path.stat().st_size):
            raise UserError(
                Phrase(
                    "errors",
                    "{path} unpacks to over {limit} times its size, like a zip bomb. If you "
                    "trust it, unpack it and import the JSON file.",
                ),
                path=self._path,
                limit=MAX_EXPANSION,
            )
        return members

    def _read(self, file: IO[bytes], name: str, done: int, total: int) -> Iterator[Any]:
        source = _Source(file)
        self.found_json = True
        level = 2 if _WRAPPED.match(source.start) else int(source.start[:1] == b"[")
        try:
            for record in _values(ijson.basic_parse(source), level):
                source.mark = source.position
                self.fraction = min(1, (done + source.position) / max(total, 1))
                yield record
        except (ijson.JSONError, UnicodeError, OverflowError) as error:
            phrase = Phrase(
                "errors",
                "{name} isn't whole, valid UTF-8 JSON ({reason}). Export the chats again, and "
                "import that file as it is.",
            )
            reason = str(error).strip().partition("\n")[0][:100].rstrip(".")
            self.problems.append(UserError(phrase, name=name, reason=reason))


def _values(events: Iterator[tuple[str, Any]], level: int) -> Iterator[Any]:
    """The values at a depth. ijson's own `items` needs quadratic memory for deep nesting."""
    open_values: list[Any] = []
    key = None
    for event, value in events:
        if event == "map_key":
            key = value
            continue
        if event in ("end_map", "end_array"):
            finished = open_values.pop()
            if len(open_values) == level:
                yield finished
            elif len(open_values) == 1 < level:
                return  # What follows the wrapped list is no chat.
            continue
        opens = event in ("start_map", "start_array")
        if opens:
            value = {} if event == "start_map" else []
        elif isinstance(value, Decimal):  # ijson's own float mode fails on a large integer.
            value = float(value)
        if len(open_values) > level:
            if isinstance(parent := open_values[-1], dict):
                parent[key] = value
            else:
                parent.append(value)
        elif len(open_values) == level and not opens:
            yield value
        if opens:
            open_values.append(value)
            if len(open_values) > _MAX_DEPTH:
                raise OverflowError(f"nested more than {_MAX_DEPTH} levels deep")


class _Source:
    """The file's bytes for the parser: no byte order mark, and no half surrogate pairs.

    Text that was cut inside an emoji leaves those in real exports, and ijson gives up on them.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._ahead = file.read(4096).removeprefix(codecs.BOM_UTF8)
        self.start = self._ahead.lstrip()
        self.position = self.mark = 0

    def read(self, size: int = -1) -> bytes:
        if size == 0:
            return b""
        data = self._ahead + self._file.read(size)
        self._ahead = b""
        # Read on until the end can't fall in an escape, or between the halves of a pair.
        while _OPEN_ESCAPE.search(data[-11:]) and (more := self._file.read(1)):
            data += more
            if len(data) > size + 8192:
                break
        self.position += len(data)
        if self.position - self.mark > MAX_CHAT_BYTES:
            raise OverflowError(f"one chat is over {MAX_CHAT_BYTES // 10**6} MB")
        if b"\\ud" not in data and b"\\uD" not in data:
            return data
        return _ESCAPE.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], data)
