"""Excel files: each sheet as a page that holds a table of its cells as they are displayed.

anydoc drops what is hidden and formulas that have no value, and openpyxl fills in every empty cell
of a sparse sheet, so the cells are read here.
"""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from lxml import etree

from inglenook.core.messages import PAGE_BREAK
from inglenook.documents import unrounded
from inglenook.documents.notation import NEW_LINE, comment, scripted, struck, table
from inglenook.documents.office.charts import chart_in
from inglenook.documents.office.number_formats import BUILT_IN, displayed, displayed_text, is_date
from inglenook.documents.office.package import DRAWING, RELATIONSHIP, Element, Package, text_of
from inglenook.documents.office.slides import mark_scripts
from inglenook.documents.omissions import not_read

_S = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_ROW, _VALUE, _FORMULA, _INLINE, _TEXT, _RUN = (
    _S + tag for tag in ("row", "v", "f", "is", "t", "r")
)
_ON = ("1", "true")
_LAST_COLUMN = 16_384
_CELL_WIDTH = len("x | ")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


def read_sheets(package: Package, main: str) -> Iterator[str]:
    book, links = _Book(package, main), package.links(main)
    sheets = package.tree(main).findall(f"{_S}sheets/{_S}sheet")
    package.budget.check_pages(len(sheets))
    for sheet in sheets:
        is_hidden = sheet.get("state", "visible") != "visible"
        yield f"# {sheet.get('name')}{' [Hidden sheet]' * is_hidden}\n"
        yield from _Sheet(book, links[sheet.get(f"{RELATIONSHIP}id")].part).lines()
        yield PAGE_BREAK


class _Book:
    """What the sheets share."""

    def __init__(self, package: Package, main: str) -> None:
        self.package = package
        self.length = 0
        options = package.tree(main).find(f"{_S}workbookPr")
        self.from_1904 = options is not None and options.get("date1904") in _ON
        # Programs that can't calculate save 0 for each formula, and ask Excel to work them out.
        calculation = package.tree(main).find(f"{_S}calcPr")
        is_stale = calculation is not None and calculation.get("fullCalcOnLoad") in _ON
        self.no_result = "0" if is_stale else None
        self.people = {
            person.get("id"): person.get("displayName")
            for part in package.linked(main, "person")
            for person in package.tree(part)
        }
        self.strings: list[str] = []
        for part in package.linked(main, "sharedStrings"):
            length = 0
            for string in _stream(package.read(part), f"{_S}si"):
                self.strings.append(_rich_text(string))
                package.budget.found_text(length := length + len(self.strings[-1]))
        self.styles: dict[str, tuple[str | None, bool]] = {}  # A format, and whether struck out.
        for styles in map(package.tree, package.linked(main, "styles")):
            codes = BUILT_IN | {
                int(each.get("numFmtId", 0)): each.get("formatCode", "")
                for each in styles.iterfind(f"{_S}numFmts/{_S}numFmt")
            }
            fonts = dict(enumerate(styles.iterfind(f"{_S}fonts/{_S}font")))
            for index, style in enumerate(styles.iterfind(f"{_S}cellXfs/{_S}xf")):
                font = fonts.get(int(style.get("fontId", 0)))
                self.styles[str(index)] = codes.get(int(style.get("numFmtId", 0))), _is_struck(font)


class _Sheet:
    def __init__(self, book: _Book, part: str) -> None:
        self._book, self._package, self._part = book, book.package, part
        self._rows = defaultdict[int, dict[int, str]](dict)
        self._hidden_rows: set[int] = set()
        self._hidden_columns: set[int] = set()
        self._shared_formulas: dict[str | None, tuple[str, str]] = {}
        self._shows_formulas = False
        self._below: list[str] = []

    def lines(self) -> Iterator[str]:
        self._read_cells()
        self._read_comments()
        if self._rows:
            yield from table(self._table_rows())
        for text in (*self._below, *self._drawings()):
            yield "\n" + text.replace(NEW_LINE, "\n") + "\n"

    def _read_cells(self) -> None:
        data, row = self._package.read(self._part), 0
        self._package.budget.check_text(data.count(b"</v>") * _CELL_WIDTH)
        tags = (_ROW, f"{_S}col", f"{_S}headerFooter", f"{_S}hyperlink", f"{_S}oleObjects")
        addresses = {
            link.get("Id"): link.get("Target") for link in self._package.relationships(self._part)
        }
        for element in _stream(data, *tags):
            if element.tag == _ROW:
                self._read_row(element, row := int(element.get("r") or row + 1))
            elif element.tag == f"{_S}hyperlink":
                if address := addresses.get(element.get(f"{RELATIONSHIP}id")):
                    self._link(element.get("ref", "A1").partition(":")[0], address)
            elif element.tag == f"{_S}headerFooter":
                self._below += dict.fromkeys(filter(None, map(_header, element)))
            elif element.tag == f"{_S}oleObjects":
                self._below += (not_read("embedded object") for _ in element)
            elif element.get("hidden") in _ON:
                first, last = (int(element.get(end, 0)) for end in ("min", "max"))
                self._hidden_columns.update(range(max(1, first), min(last, _LAST_COLUMN) + 1))

    def _read_row(self, row: Element, number: int) -> None:
        column, book = 0, self._book
        for cell in row:
            name = cell.get("r")
            column = _column(name.rstrip("0123456789")) if name else column + 1
            if len(cell) and (text := self._cell(cell, number, column)).strip():
                self._rows[number][column] = text
                book.length += len(text) + _CELL_WIDTH - 1
        self._package.budget.found_text(book.length)
        if row.get("hidden") in _ON:
            self._hidden_rows.add(number)

    def _cell(self, cell: Element, row: int, column: int) -> str:
        kind, value, formula = cell.get("t"), None, None
        for child in cell:
            if (tag := child.tag) == _VALUE:
                value = child.text or ("" if kind == "str" else None)
            elif tag == _INLINE:
                value = _rich_text(child)
            elif tag == _FORMULA:
                formula = child
                if child.get("t") == "shared" and child.text:
                    self._shared_formulas[child.get("si")] = child.text, f"{_letters(column)}{row}"
        code, is_struck = self._book.styles.get(cell.get("s", "0"), (None, False))
        if value is None or (formula is not None and value == self._book.no_result):
            value = "" if formula is None else self._formula(formula, f"{_letters(column)}{row}")
        elif cell.get("vm"):
            value = not_read("picture")  # Its stored value is an error, for older programs.
        elif kind == "s":
            value = self._book.strings[int(value)]
        elif kind == "b":
            value = "TRUE" if value in _ON else "FALSE"
        elif kind in (None, "n"):
            stored, value = value, displayed(value, code, self._book.from_1904)
            if not is_date(code) if code and code != "General" else value[-4:-3] == ".":
                value += unrounded.mark(value, stored)
        if kind in ("s", "str", "inlineStr") and value and code and "@" in code:
            value = displayed_text(value, code)
        return struck(value) if is_struck and "~~" not in value else value

    def _formula(self, formula: Element, cell: str) -> str:
        self._shows_formulas = True
        if formula.text or formula.get("si") not in self._shared_formulas:
            return f"={formula.text or ''}"
        from openpyxl.formula.translate import Translator

        text, origin = self._shared_formulas[formula.get("si")]
        return str(Translator(f"={text}", origin).translate_formula(cell))

    def _link(self, cell: str, address: str) -> None:
        row, column = _place(cell)
        if (text := self._rows.get(row, {}).get(column)) and text not in address:
            self._rows[row][column] = f"[{text}]({address})"

    def _read_comments(self) -> None:
        package, found = self._package, defaultdict[str, list[str]](list)
        for part in package.linked(self._part, "threadedComment"):
            for each in package.tree(part).iter("{*}threadedComment"):
                author = self._book.people.get(each.get("personId"))
                found[each.get("ref", "A1")].append(comment(author, each.findtext("{*}text", "")))
        for notes in map(package.tree, package.linked(self._part, "comments")):
            authors = dict(enumerate(map(text_of, notes.iter(f"{_S}author"))))
            for each in notes.iter(f"{_S}comment"):  # A thread has a copy here, for older programs.
                author = authors.get(int(each.get("authorId", 0)))
                text = "".join(map(_rich_text, each.iterchildren(f"{_S}text")))
                found.setdefault(each.get("ref", "A1"), [comment(author, text)])
        for cell, comments in found.items():
            row, column = _place(cell)
            self._rows[row][column] = " ".join([self._rows[row].get(column, ""), *comments])

    def _table_rows(self) -> Iterator[list[str]]:
        """Without empty rows and columns. Formulas need the cells' names to make sense."""
        columns = sorted(set[int]().union(*self._rows.values()))
        places = {column: place for place, column in enumerate(columns)}
        if self._shows_formulas:
            yield ["", *map(_letters, columns)]
        for index, (number, cells) in enumerate(sorted(self._rows.items())):
            row = [""] * (places[max(cells)] + 1 if index else len(columns))
            for column, text in cells.items():
                row[places[column]] = text
            if not index:
                for column in places.keys() & self._hidden_columns:
                    row[places[column]] += " [Hidden column]"
            if number in self._hidden_rows:
                row[0] = f"[Hidden row] {row[0]}"
            yield [str(number), *row] if self._shows_formulas else row

    def _drawings(self) -> Iterator[str]:
        for part in self._package.linked(self._part, "drawing"):
            drawing = self._package.tree(part)
            if chart := chart_in(drawing, self._package, self._package.links(part)):
                yield chart
            etree.strip_elements(drawing, "{*}Fallback")
            mark_scripts(drawing)
            for box in drawing.iter("{*}txBody"):
                if text := "\n".join(map(text_of, box.iter(f"{DRAWING}p"))).strip():
                    yield f"[Text box: {text}]"
            for name in drawing.iterfind(".//{*}pic/*/{*}cNvPr"):
                yield not_read("picture", name.get("descr"))
            yield from (not_read("embedded object") for _ in drawing.iter("{*}relIds"))


def _stream(data: bytes, *tags: str) -> Iterator[Element]:
    for _, element in etree.iterparse(io.BytesIO(data), tag=tags, resolve_entities=False):
        yield element
        element.clear()


def _rich_text(string: Element) -> str:
    pieces = []
    for child in string:
        if child.tag == _TEXT:
            pieces.append(child.text or "")
        elif child.tag == _RUN:
            position = child.find(f"{_S}rPr/{_S}vertAlign")
            text = scripted(
                child.findtext(_TEXT, ""), None if position is None else position.get("val")
            )
            pieces.append(struck(text) if _is_struck(child.find(f"{_S}rPr")) else text)
    text = "".join(pieces)
    return _ESCAPE.sub(_unescape, text) if "_x" in text else text


def _unescape(match: re.Match[str]) -> str:
    character = chr(int(match[1], 16))
    return character if character.isprintable() else " "


def _is_struck(font: Element | None) -> bool:
    strike = None if font is None else font.find(f"{_S}strike")
    return strike is not None and strike.get("val", "1") in _ON


def _header(element: Element) -> str:
    """A header's text, without the codes for fonts, positions and page numbers."""
    codes = r'&(?:"[^"]*"|K[\w+-]{6}|\d+|.)'
    spelt = {"&&": "&", "&L": " ", "&C": " ", "&R": " "}
    text = re.sub(codes, lambda code: spelt.get(code[0], ""), element.text or "").strip()
    return text and f"[{'Header' if 'Header' in str(element.tag) else 'Footer'}: {text}]"


@cache
def _column(letters: str) -> int:
    return _column(letters[:-1]) * 26 + ord(letters[-1].upper()) - 64 if letters else 0


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(65 + (column - 1) % 26) if column else ""


def _place(cell: str) -> tuple[int, int]:
    letters = cell.rstrip("0123456789")
    return int(cell[len(letters) :]), _column(letters)
