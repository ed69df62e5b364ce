"""The questions of a batch file: lines of text or JSON, a JSON list, or the rows of a table."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from inglenook.chat.batch.exact_json import ExactNumber, as_line
from inglenook.core.errors import UserError
from inglenook.core.files.encodings import encoding_of
from inglenook.core.phrases import Phrase
from inglenook.core.settings.kinds import Number, Setting, Toggle
from inglenook.core.settings.table import CHAT_ROWS
from inglenook.documents.plain import decode_as

MAX_LINE_CHARACTERS, MAX_LIST_CHARACTERS = 8_000_000, 100_000_000
_MAX_LIST_VALUES = 5_000_000  # Parsed, a value takes up to a hundred times its bytes.
_SAMPLE_BYTES, _LINES_TO_THE_HEADER = 20_000_000, 20
_SWITCHES = {"true": True, "on": True, "false": False, "off": False}
_TABLES = (".csv", ".tsv")
_TOO_LONG = Phrase("errors", "This line is longer than {limit} MB. Shorten it.").fill(
    limit=MAX_LINE_CHARACTERS // 10**6
)
_LIST_TOO_LONG = Phrase(
    "errors", "{path} is a JSON list of over {limit} MB. Save it with one item on each line."
).fill(limit=MAX_LIST_CHARACTERS // 10**6)
_LIST_TOO_FULL = Phrase(
    "errors", "{path} is a JSON list of over {limit:,} values. Save it with one item on each line."
).fill(limit=_MAX_LIST_VALUES)
_NO_PROMPTS = Phrase(
    "errors", "{path} has no column called “prompt”. Give that name to the column of questions."
)
_TOO_MANY_CELLS = Phrase(
    "errors", "This row has more cells than the header. Put quotes around text with a separator."
)
_UNREADABLE = Phrase("errors", "{path} can't be read ({reason}). Save it again as UTF-8.")
_BROKEN_TABLE = Phrase(
    "errors",
    "{path} can't be read as a table ({reason}). Look for a quotation mark that isn't closed, or "
    "save it again from a spreadsheet.",
)

# Its number, and a JSON object's text or what is wrong with it.
Question = tuple[int, str | UserError]


class Questions:
    """It can be read again if the file is seekable."""

    def __init__(self, file: io.BufferedReader, path: Path, encoding: str, *, plain: bool) -> None:
        self._path, self._seekable = path, file.seekable()
        suffix = path.suffix.lower()
        sample = file.read(_SAMPLE_BYTES) if self._seekable else file.peek()
        # JSON is always Unicode, so there a stray byte spoils only its own line.
        is_json = not plain and suffix not in (".txt", *_TABLES)
        named = encoding or ("utf-8" if is_json or not self._seekable else "")
        name = encoding_of(sample, named) or named or "utf-8"
        self.encoding = decode_as(path, b"", name).encoding
        self._file = io.TextIOWrapper(file, name, "surrogateescape")
        opening = sample[:4096].decode(name, "ignore").lstrip("\ufeff \t\r\n")[:1]
        self.plain = plain or (suffix == ".txt" and opening != "{" and self._seekable)
        self._is_table = not plain and suffix in _TABLES and opening != "{"
        # Known once the header has been read.
        self.setting_columns: list[str] = []
        self._is_list = not self.plain and opening == "["

    def __iter__(self) -> Iterator[Question]:
        if self._seekable:
            self._file.seek(0)
        try:
            if self._is_table:
                yield from self._rows()
            else:
                yield from self._items() if self._is_list else self._lines(self._file)
        except (UnicodeError, csv.Error) as error:
            problem = _BROKEN_TABLE if isinstance(error, csv.Error) else _UNREADABLE
            raise UserError(problem, path=self._path, reason=str(error)[:100]) from None

    def _lines(self, file: io.TextIOBase) -> Iterator[Question]:
        read = partial(file.readline, MAX_LINE_CHARACTERS + 1)
        for number, line in enumerate(iter(read, ""), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                while line and not line.endswith("\n"):
                    line = read()
                yield number, UserError(_TOO_LONG)
            elif text := line.lstrip("\ufeff").strip():
                yield number, as_line({"prompt": text}) if self.plain else text

    def _items(self) -> Iterator[Question]:
        if len(text := self._file.read(MAX_LIST_CHARACTERS + 1)) > MAX_LIST_CHARACTERS:
            raise UserError(_LIST_TOO_LONG, path=self._path)
        if sum(map(text.count, ",[{")) > _MAX_LIST_VALUES:
            raise UserError(_LIST_TOO_FULL, path=self._path)
        with suppress(ValueError, RecursionError):  # Or else its first line is a faulty one.
            items = json.loads(text.lstrip("\ufeff"), parse_float=ExactNumber)
            objects = ({"prompt": item} if isinstance(item, str) else item for item in items)
            return iter(list(enumerate(map(as_line, objects), 1)))
        return self._lines(io.StringIO(text))

    def _rows(self) -> Iterator[Question]:
        csv.field_size_limit(MAX_LINE_CHARACTERS)
        lines = (line.lstrip("\ufeff") for line in self._file)
        for skipped, line in enumerate(islice(lines, _LINES_TO_THE_HEADER), 1):
            for separator in ",;\t|":
                header = [
                    cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])
                ]
                if "prompt" in map(str.lower, header):
                    self.setting_columns = [name for name in header if _key(name) in CHAT_ROWS]
                    rows = csv.reader(lines, delimiter=separator, strict=True)
                    for cells in rows:
                        if any(map(str.strip, cells)):
                            yield skipped + rows.line_num, _row(header, cells, separator)
                    return
        raise UserError(_NO_PROMPTS, path=self._path)


def _key(column: str) -> str:
    return re.sub("[ -]", "_", column.lower())


def _row(header: list[str], cells: list[str], separator: str) -> str | UserError:
    if len(header) == 1:  # A lone column is often saved without quotes.
        cells = [separator.join(cells)]
    if any(map(str.strip, cells[len(header) :])):
        return UserError(_TOO_MANY_CELLS)
    fields: dict[str, object] = {}
    for number, (name, cell) in enumerate(zip(header, cells, strict=False), 1):
        name = key if (key := _key(name)) == "prompt" or key in CHAT_ROWS else name
        if cell.strip():
            name = name if name and name not in fields else f"column {number}"
            fields[name] = _value(CHAT_ROWS.get(name), cell.strip())
    return as_line(fields)


def _value(setting: Setting | None, cell: str) -> object:
    """A spreadsheet writes TRUE and 0,5. With three digits, a comma may part the thousands."""
    if isinstance(setting, Toggle):
        return _SWITCHES.get(cell.lower(), cell)
    is_decimal = isinstance(setting, Number) and re.fullmatch(r"-?\d+,\d\d?", cell)
    return cell.replace(",", ".") if is_decimal else cell
