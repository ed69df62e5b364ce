"""A PDF reads as a viewer shows it."""

import textwrap

import pytest

from inglenook.core.errors import UserError
from inglenook.documents.omissions import omissions
from tests.support import documents
from tests.support.documents import read_document

PICTURE = "q 99 0 0 99 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def words(text, x=50, y=700, size=10):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET "


def field(kind, value, x=150, y=696, width=99, name="a"):
    return f"/Subtype /Widget /FT /{kind} /T ({name}) {value} /Rect [{x} {y} {x + width} {y + 14}]"


@pytest.fixture
def read(tmp_path):
    return lambda *parts: read_document(documents.drawn_pdf(tmp_path / "a.pdf", *parts)).text[:-1]


def test_a_forms_values_stand_by_their_labels(read):
    labels = words("Name:") + words("Owed:", 300) + words("Street", y=650)
    fields = (
        field("Tx", "/V (4200)", 340, name="b"),
        field("Tx", "/V (Ada Lovelace)"),
        field("Tx", "/V (Mill Lane)", 50, 630, name="c"),
        field("Tx", "/V (stray)", 50, 300, name="d"),
        field("Tx", "/V (unseen) /F 2", 50, 200, name="e"),
    )
    assert read(labels, *fields).splitlines() == [
        "Name: Ada Lovelace Owed: 4200",
        "Street Mill Lane",
        "[Field d: stray]",
    ]


def test_boxes_and_lists_give_their_state(read):
    looks = "/AP << /N << /Yes 4 0 R /Off 4 0 R >> >>"
    fields = (
        field("Btn", f"/V /Off /AS /Off {looks}", 36, width=10),
        field("Btn", f"/V /Yes /AS /Yes {looks}", 96, width=10, name="b"),
        field("Ch", "/Ff 131072 /Opt [[(f) (France)] [(p) (Peru)]] /V (p)", y=666, name="c"),
    )
    labels = words("Yes") + words("No", 110) + words("Country", y=670)
    assert read(labels, *fields) == "☐ Yes ☒ No\nCountry Peru"


@pytest.mark.parametrize(
    ("annotation", "text"),
    [
        ("/Subtype /FreeText /Contents (950) /Rect [99 696 150 710]", "Rent 950"),
        (
            "/Subtype /Text /T (Ann) /Contents (High) /Rect [0 0 9 9]",
            "Rent\n[Comment by Ann: High]",
        ),
        (
            "/Subtype /Highlight /Contents (Why) /Rect [48 696 80 710]",
            "Rent\n[Comment on “Rent”: Why]",
        ),
        ("/Subtype /StrikeOut /Rect [48 696 80 710]", "Rent\n[Comment: ~~Rent~~]"),
    ],
)
def test_what_is_written_over_a_page_is_read(read, annotation, text):
    assert read(words("Rent"), annotation) == text


@pytest.mark.parametrize(
    ("drawing", "text"),
    [
        (words("10") + words("6", 61.2, 704, 7) + words("cells", 68), "10⁶ cells"),
        (words("H") + words("2", 57.3, 698, 7) + words("O", 61.2), "H₂O"),
        (words("10080") + "50 703 m 66.6 703 l S", "~~100~~80"),
        (words("underlined") + "50 698.5 m 96 698.5 l S", "underlined"),
        (words("on a grid") + "0 703 m 600 703 l S", "on a grid"),
        (words("Figure") + PICTURE, "Figure\n[Not read: picture]"),
    ],
)
def test_what_is_drawn_keeps_its_meaning(read, drawing, text):
    assert read(drawing) == text


def test_a_scan_is_refused(read):
    with pytest.raises(UserError, match="OCR"):
        read(PICTURE)


def test_the_user_is_told_of_pages_without_text(tmp_path):
    [note] = omissions(read_document(documents.pdf(tmp_path / "a.pdf", "One", "", "")))
    assert str(note).endswith(": 2–3")


@pytest.mark.parametrize("junk", [b"\n", b"\xef\xbb\xbf", b"HTTP/1.1 200 OK\r\n\r\n", b"x" * 5000])
def test_what_comes_before_the_header_is_passed_over(tmp_path, junk):
    path = documents.pdf(tmp_path / "download", "Invoice 12")
    path.write_bytes(junk + path.read_bytes())
    assert read_document(path).text == "Invoice 12\f"


def test_a_text_that_mentions_the_header_stays_text(tmp_path):
    (path := tmp_path / "a.py").write_text('MAGIC = "%PDF-1.4"')
    assert read_document(path).text == 'MAGIC = "%PDF-1.4"'


def column(name, x, count=4, pitch=12):
    lines = [f"the {name} column goes on in its line {number}" for number in range(count)]
    return lines, [words(line, x, 700 - pitch * number) for number, line in enumerate(lines)]


def by_rows(*columns):
    return "".join("".join(row) for row in zip(*columns, strict=True))


@pytest.mark.parametrize(
    "draw", [by_rows, lambda *sides: "".join(map("".join, sides[::-1]))], ids=["rows", "backwards"]
)
@pytest.mark.parametrize("places", [(50, 320), (30, 220, 410)])
def test_columns_are_read_in_order_however_they_are_drawn(read, draw, places):
    lines, drawings = zip(*(column("abc"[at], x) for at, x in enumerate(places)), strict=True)
    page = words("Title", y=750, size=18) + draw(*drawings) + words("Page 1", y=40)
    body = [line for side in lines for line in side]
    assert read(page).splitlines() == ["# Title", *body, "Page 1"]


@pytest.mark.parametrize(
    ("pitch", "rules"), [(30, ""), (12, "40 697.5 m 560 697.5 l S 40 685.5 m 560 685.5 l S")]
)
def test_a_table_is_read_across(read, pitch, rules):
    (left, one), (right, other) = column("left", 50, 4, pitch), column("next", 320, 4, pitch)
    assert read(by_rows(one, other) + rules).splitlines()[1] == f"{left[1]} {right[1]}"


@pytest.mark.parametrize("case", [str.capitalize, str.lower])
def test_a_tight_table_of_wordy_cells_is_read_across(read, case):
    rows = [
        ("payment of the monthly rent", "due on the first day"),
        ("repairs to the roof and the outer walls", "paid by the landlord within thirty days"),
        ("keeping of pets", "not without written consent"),
    ] * 3
    cells = (
        words(case(cell), x, 700 - 12 * number)
        for number, row in enumerate(rows)
        for cell, x in zip(row, (50, 310), strict=True)
    )
    assert read("".join(cells)).lower().splitlines() == list(map(" ".join, rows))


def test_ragged_columns_of_prose_are_read_in_order(read):
    prose = "The tenant shall keep the premises in good repair, and shall not sublet them. " * 9
    lines = textwrap.wrap(prose, 48)[:14]
    left, right = (
        [words(line, x, 700 - 12 * number) for number, line in enumerate(side)]
        for x, side in ((50, lines[:7]), (320, lines[7:]))
    )
    assert read(by_rows(left, right)).splitlines() == lines


def test_a_link_keeps_its_address(read):
    link = "/Subtype /Link /Rect [48 696 80 710] /A << /S /URI /URI (https://example.com/a) >>"
    assert read(words("Terms"), link) == "[Terms](https://example.com/a)"


def test_a_long_run_of_characters_without_text_leaves_the_rest_readable(tmp_path):
    unknown = "\\002" * 1500
    drawing = f"BT /F 1 Tf 20 700 Td ({unknown}) Tj /F 12 Tf 0 -40 Td (Green tea) Tj ET"
    assert "Green tea" in read_document(documents.drawn_pdf(tmp_path / "a.pdf", drawing)).text
