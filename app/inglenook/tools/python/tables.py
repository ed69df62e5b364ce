"""An attached CSV file or spreadsheet as rows, with numbers that add up exactly."""

import csv
import io
import re
import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import zip_longest

from inglenook.core.messages import PAGE_BREAK
from inglenook.documents.unrounded import stored_in

Cell = str | int | Decimal | None

_MARK = re.compile(r"\s*\[(?:Hidden (?:row|column|sheet)|Comment[^\]]*)\]\s*")
_RULE = re.compile(r"(\| *:?-+:? *)+\|")
_FENCED = re.compile(r"(?s)\s*```\w*\n(.*)```\s*")
_CURRENCY = re.compile(r"[$€£¥￥₹₩元\s]")
_WITH_POINT = re.compile(
    r"[-+]?(0|[1-9]\d{0,2}(,\d{3})+|[1-9]\d*|(?=\.\d))(\.\d+)?([eE][-+]\d{1,3})?"
)
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|[合总總][计計])[:：]?")
_SWAP = str.maketrans(",.", ".,")
_GUESSED = "\n[The decimal sign of the column {} is unclear: {} was read as {}. Tell the user.]"
_NO_HEADING = "\n[table() took the first row for the heading, so it is in no sum: {}]"


class Tables:
    def __init__(self, files: Mapping[str, str]) -> None:
        self._files, self._remarks = files, set[str]()
        self._layouts: dict[str, str] = {}

    def rows(self, name: str = "", sheet: str | int | None = None) -> list[dict[str, Cell]]:
        """The code in the sandbox calls this, and gets its exceptions."""
        name = str(name).removeprefix("./").lstrip("/")
        if not name and len(self._files) == 1:
            (name,) = self._files
        if name not in self._files:
            raise FileNotFoundError(name)
        if not (text := self._files[name]).strip():
            return []
        text = fenced[1] if (fenced := _FENCED.fullmatch(text)) else text
        if PAGE_BREAK in text or any(map(_RULE.fullmatch, text[:10_000].splitlines())):
            rows = self._records(_markdown_rows(_sheet(text, sheet)))
        else:
            rows = self._records(*_csv_rows(text))
        labels = (cell for row in rows[1:][-1:] for cell in row.values() if isinstance(cell, str))
        if _TOTAL.fullmatch(next(labels, "")):  # It would double every sum.
            self._remarks.add(f"\n[table() left out the last row, which is a total: {rows.pop()}]")
        self._layouts[name] = _layout(name, rows)
        return rows

    def layouts(self) -> str:
        """For code that failed, most likely at a column's name or at a cell that is no number."""
        return "".join(self._layouts.values())

    def remarks(self) -> str:
        return "".join(sorted(self._remarks))

    def _records(self, rows: Sequence[Sequence[str]], separator: str = "") -> list[dict[str, Cell]]:
        """A column gets the decimal sign that makes numbers of more of its cells, or the file's.

        A spreadsheet has no `separator`. Its numbers have a point, whatever its text cells have.
        """
        texts = _columns(rows)
        point, comma = (
            {name: [_number(cell, sign) for cell in cells] for name, cells in texts.items()}
            for sign in (False, True)
        )
        lead = sum(_unread(point[name]) - _unread(comma[name]) for name in texts)
        readings = (comma, point) if (lead or separator == ";") > 0 else (point, comma)
        columns = {name: min((each[name] for each in readings), key=_unread) for name in texts}
        for name, cells in texts.items():
            if not separator:
                both = zip(comma[name], point[name], strict=True)
                mixed = [other if isinstance(own, str) else own for own, other in both]
                columns[name] = min(columns[name], mixed, key=_unread)
            pairs = zip(cells, columns[name], readings[1][name], strict=True)
            doubtful = next(((cell, ours) for cell, ours, other in pairs if ours != other), None)
            if doubtful and separator not in ("", ",") and not lead:
                self._remarks.add(_GUESSED.format(name, *doubtful))
        if texts and all(map(_is_number, texts)):
            self._remarks.add(_NO_HEADING.format(list(texts)))
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _layout(name: str, rows: Sequence[Mapping[str, Cell]]) -> str:
    text = f"\n[{name} has {len(rows)} rows, such as {str(rows[:1])[1:-1][:1000]}"
    for column in rows[0] if rows else ():
        odd = {n: r[column] for n, r in enumerate(rows) if isinstance(r[column], str | None)}
        if 0 < len(odd) < len(rows) and any(isinstance(r[column], int | Decimal) for r in rows):
            first = min(odd)
            text += (
                f". {column} is no number in {len(odd)}, such as {odd[first]!r:.50} in row {first}"
            )
    return f"{text}]"


def _sheet(text: str, wanted: str | int | None) -> str:
    pages = [page.strip() for page in text.split(PAGE_BREAK) if "\n| " in f"\n{page}"]
    names = [_MARK.sub("", page.partition("\n")[0]).removeprefix("# ") for page in pages]
    if isinstance(wanted, int) and 0 <= wanted < len(pages):
        return pages[wanted]
    if wanted in names:
        return pages[names.index(str(wanted))]
    if len(pages) == 1 and wanted in (None, "Sheet1"):  # Models write that name out of habit.
        return pages[0]
    raise ValueError(f"name one of the sheets, as in table(name, sheet): {names}")


def _markdown_rows(page: str) -> list[list[str]]:
    # In a table that was typed, a row may end in blanks, or lack its last bar.
    table = re.findall(r"(?m)(?:^\|.*\n)+", page + "\n")[0].rstrip().split("\n")
    lines = (line if line.endswith("|") else f"{line}|" for line in map(str.rstrip, table))
    cells = (re.split(r"(?<!\\)\|", line)[1:-1] for line in lines if not _RULE.fullmatch(line))
    rows = [
        [_MARK.sub("", cell).replace("\\|", "|").replace("<br>", "\n") for cell in row]
        for row in cells
    ]
    names = [cell.strip() for cell in next(iter(rows), ())]
    if len(names) > 1 and not names[0] and all(re.fullmatch("[A-Z]{1,3}", n) for n in names[1:]):
        return [row[1:] for row in rows[1:]]  # The letters and numbers that formulas refer to.
    return rows


def _csv_rows(text: str) -> tuple[list[list[str]], str]:
    """The rows, and their separator."""
    declared = re.match(r"(?i)sep=(.)\n", text)
    text = text[declared.end() :] if declared else text
    sample = [line for line in text[:50_000].splitlines() if line.strip()][:50]

    def fitness(separator: str) -> int:
        widths = [len(row) for row in csv.reader(sample, delimiter=separator)]
        usual = max(set(widths), key=widths.count, default=1)
        # Decimal commas split every row alike too, but not the heading.
        return widths.count(usual) * (usual > 1) * (1 + (usual in widths[:1]))

    separator = declared[1] if declared else max("\t;,|", key=fitness)
    if separator == "," and "," not in sample[0] and all(map(_is_number, sample[1:])):
        separator = ";"  # One column, of numbers with a decimal comma.
    rows = list(csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True))
    return rows, separator


def _columns(rows: Sequence[Sequence[str]]) -> dict[str, list[str]]:
    filled = [[c.replace("\xa0", " ").strip() for c in row] for row in rows if "".join(row).strip()]
    # A title above the table fills only its first cell.
    start = next((at for at, row in enumerate(filled[:10]) if any(row[1:])), 0)
    columns: dict[str, list[str]] = {}
    for number, (head, *cells) in enumerate(zip_longest(*filled[start:], fillvalue=""), 1):
        if (name := stored_in(head)) or any(cells):
            key = name if name and name not in columns else f"{name}_{number}"
            columns[key] = cells
    return columns


def _unread(cells: Sequence[Cell]) -> int:
    return sum(isinstance(cell, str) for cell in cells)


def _is_number(cell: str) -> bool:
    return any(not isinstance(_number(cell, sign), str) for sign in (False, True))


def _number(cell: str, decimal_comma: bool) -> Cell:
    if (stored := stored_in(cell)) != cell:
        cell, decimal_comma = stored, False
    text = _CURRENCY.sub("", unicodedata.normalize("NFKC", cell)).replace("−", "-")
    text = f"-{text[:-1]}" if text.endswith("-") else text
    text = f"-{text[1:-1]}" if text.startswith("(") and text.endswith(")") else text
    digits = text.removesuffix("%").translate(_SWAP if decimal_comma else {})
    if len(digits) > 100 or not _WITH_POINT.fullmatch(digits):
        return cell or None
    digits = digits.replace(",", "")
    if text.endswith("%"):
        return Decimal(digits) / 100
    return int(digits) if digits.lstrip("-+").isdigit() else Decimal(digits)
