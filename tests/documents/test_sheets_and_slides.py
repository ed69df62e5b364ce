"""Excel and PowerPoint files read as they are displayed."""

import re
from datetime import date, timedelta

import openpyxl
import pptx
import pytest
from openpyxl.comments import Comment
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.support import documents
from tests.support.documents import read_document

SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def read(tmp_path):
    def read(document):
        document.save(path := tmp_path / "file")
        return read_document(path).text

    return read


@pytest.fixture
def book():
    return openpyxl.Workbook()


@pytest.fixture
def deck():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = "Title"
    return deck


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.075, "0.0%", "7.5%"),
        (0.5, "0%", "50%"),
        (1234.5, '"€"#,##0.00', "€1,234.50"),
        (-5, "0.00;(0.00)", "(5.00)"),
        (501, "00000", "00501"),
        (timedelta(hours=30), "[h]:mm", "30:00"),
        (date(2024, 3, 4), 'yyyy"年"m"月"d"日"', "2024年3月4日"),
        (date(2024, 3, 4), "mm-dd-yy", "2024-03-04"),
        (1234567, '#,##0,"k"', "1,235k"),
        (0.1 + 0.2, "General", "0.3"),
        (True, "General", "TRUE"),
        (7, ";;;", "7"),
    ],
)
def test_a_cell_is_given_in_its_format(read, book, value, code, shown):
    book.active.cell(1, 1, value).number_format = code
    assert read(book).splitlines()[1] == f"| {shown} |"


def test_a_formula_with_no_saved_value_is_given_with_the_cells_names(read, book):
    book.active.append(["tea", 2, 3, "=B1*C1"])
    lines = read(book).splitlines()
    assert lines[1] == "|  | A | B | C | D |"
    assert lines[3] == "| 1 | tea | 2 | 3 | =B1*C1 |"


def test_a_shared_formula_is_moved_and_a_saved_value_preferred(tmp_path):
    parts = documents.parts_in(path := documents.excel(tmp_path / "a.xlsx"))
    before, _, rest = parts[SHEET].decode().partition("<sheetData>")
    rows = (
        '<row r="1"><c r="B1"><f t="shared" si="0" ref="B1:B2">A1*2</f><v>8</v></c></row>'
        '<row r="2"><c r="B2"><f t="shared" si="0"/></c></row>'
    )
    parts[SHEET] = f"{before}<sheetData>{rows}{rest[rest.index('</sheetData>') :]}"
    assert "| 1 | 8 |\n| 2 | =A2*2 |" in read_document(documents.archive(path, parts)).text


@pytest.mark.parametrize(("is_calculated", "shown"), [(True, "| 0 |"), (False, "| =2*3 |")])
def test_a_zero_that_only_stands_in_for_a_result_is_not_given(tmp_path, book, is_calculated, shown):
    book.active["A1"], book.calculation.fullCalcOnLoad = "=2*3", not is_calculated
    book.save(path := tmp_path / "a.xlsx")
    parts = documents.parts_in(path)
    parts[SHEET] = re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", parts[SHEET])
    assert shown in read_document(documents.archive(path, parts)).text


def test_what_is_hidden_or_noted_in_a_workbook_is_marked(read, book):
    sheet = book.active
    for row in (["item", "cost"], ["tea", 2]):
        sheet.append(row)
    sheet.row_dimensions[2].hidden = sheet.column_dimensions["B"].hidden = True
    sheet["B2"].comment = Comment("Check", "Bob")
    book.create_sheet("Secret").sheet_state = "veryHidden"
    text = read(book)
    assert "| item | cost [Hidden column] |" in text
    assert "| [Hidden row] tea | 2 [Comment by Bob: Check] |" in text
    assert "# Secret [Hidden sheet]" in text


def test_cells_far_apart_cost_nothing_for_the_gap(read, book):
    book.active["A1"], book.active["XFD1048576"] = "first", "last"
    assert read(book) == "# Sheet\n| first |  |\n| --- | --- |\n|  | last |\n\f"


def test_a_chart_is_a_table_whose_gaps_stay_in_place(read, deck):
    data = CategoryChartData()
    data.categories = ["2022", "2023", "2024"]
    data.add_series("Sales", [None, 111, 222])
    deck.slides[0].shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, data)
    assert "|  | Sales |\n| --- | --- |\n| 2022 |  |\n| 2023 | 111 |\n| 2024 | 222 |" in read(deck)


def test_a_scatter_chart_gives_its_points(read, deck):
    data = XyChartData()
    data.add_series("Growth").add_data_point(1.5, 7)
    deck.slides[0].shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, 0, 0, 9, 9, data)
    assert "| 1.5 | 7 |" in read(deck)


def test_each_slide_is_a_page_with_its_marks(read, deck, picture):
    raised = deck.slides[0].shapes.title.text_frame.paragraphs[0].add_run()
    raised.text = "2"
    raised.font._element.set("baseline", "30000")
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_picture(picture, 0, 0)
    hidden = deck.slides.add_slide(deck.slide_layouts[5])
    hidden.shapes.title.text = "Spare"
    hidden.element.set("show", "0")
    assert [page.strip() for page in read(deck).split("\f")] == [
        "## Title²",
        "[Not read: picture, dot.png]",
        "[Hidden slide]\n\n## Spare",
        "",
    ]
