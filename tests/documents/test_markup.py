"""RTF, web pages, notebooks, EPUB and OpenDocument give their text, and not their markup."""

import json

import pytest

from inglenook.core.errors import UserError
from tests.support import documents
from tests.support.documents import read_document

FONTS = r"{\fonttbl{\f0 SimSun;}{\f1\fcharset2 Symbol;}}"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in [
        *((n, n) for n in ("office", "text", "table", "style")),
        ("draw", "drawing"),
    ]
)


@pytest.fixture
def read(tmp_path):
    def read(name, source):
        (path := tmp_path / name).write_text(source, "utf-8")
        return read_document(path).text.replace("[Not read: page source]", "").strip()

    return read


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"\f0 \'c4\'e3\'ba\'c3 Caf\u233?\par", "你好 Café"),
        (r"10{\super 6} H\sub 2\nosupersub O {\strike 100}80", "10⁶ H₂O ~~100~~80"),
        (r"{\deleted 800}{\revised 950}", "950\n\n[Not read: tracked deletions]"),
        (r"a\v b\v0 c", "ac\n\n[Not read: hidden text]"),
        (r"{\header Draft\par}{\footer\par}Text", "[Header: Draft]\n\nText"),
        (r"Rent{\*\atnauthor Ann}\chatn{\*\annotation High}", "Rent [Comment by Ann: High]"),
        (r"a{\*\shppict{\pict\bin2 }}}}{\nonshppict{\pict 00}}b", "a[Not read: picture]b"),
        (r"{\shp{\*\shpinst{\sp{\sn x}{\sv 1}}{\shptxt Box}}{\shprslt Box}}", "[Text box: Box]"),
        (r"5 {\f1 m}g", "5 μg"),
        (r"\f0 " + r"\b \b0 " * 40 + "Many switches", "Many switches"),
        (r"{\listtext 2.\tab}Quiet\par", "2. Quiet"),
        (r"a{\super\chftn}{\footnote\pard\plain Note}", "a[^1]\n\n[^1]: (footnote) Note"),
    ],
)
def test_rtf(read, source, text):
    assert read("a.doc", rf"{{\rtf1\ansi\ansicpg936{FONTS}{source}}}") == text


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<style>p{color:red}</style><script>var a</script><p>Caf&eacute;", "Café"),
        ("<title>T</title><h2>Head</h2>a\n  b<br>c<div>d</div>", "T\n\n## Head\n\na b\nc\n\nd"),
        ("10<sup>6</sup> <del>100</del>80", "10⁶ ~~100~~80"),
        ("<style>.c1{vertical-align:super}</style>10<span class=c1>6</span>", "10⁶"),
        ("<ol start=3><li>a<ul><li>b</ul><li value=9>c</ol>", "3. a\n   - b\n9. c"),
        ("<ul>stray<div><li>item</div></ul>", "stray\n\n- item"),
        ("<pre>if a:\n    b\n\n\nc</pre>", "```\nif a:\n    b\n\n\nc\n```"),
        (
            "<table><caption>Cap</caption><tr><td rowspan=2>a<td>b<tr><td>c</table>",
            "Cap\n\n| a | b |\n| --- | --- |\n| | c |",
        ),
        ("Name<input value=Ada><input type=checkbox checked>", "Name Ada ☒"),
        ("<math><mfrac><mn>1</mn><mi>y</mi></mfrac></math>", r"$\frac{1}{y}$"),
        pytest.param("<math>" + "<mrow>" * 300 + "<mi>y</mi></math>", "$y$", id="deep formula"),
        ('<a href="https://a.example/">site</a>', "[site](https://a.example/)"),
        ("See <img src=a.png alt='a cat'>", "See [Not read: picture, a cat]"),
        ("a<p hidden>b</p>", "a\n\n[Not read: hidden text]"),
        ("<html><body>before</body></html><p>after", "before\n\nafter"),
    ],
)
def test_a_web_page(read, source, text):
    assert read("a.html", source) == text


@pytest.mark.parametrize("name", ["a.html.txt", "a.php", "a.vue"])
def test_markup_under_the_name_of_code_stays_as_it_is(read, name):
    assert read(name, "<html><script>var a</script>") == "<html><script>var a</script>"


def test_a_web_page_exported_as_a_workbook_is_read_as_a_page(read):
    assert read("a.xls", "<!DOCTYPE html><p>Total") == "Total"


def test_a_notebook_gives_its_cells_and_their_text_output(read):
    outputs = [
        {"output_type": "stream", "text": ["10%\r", "done\n"]},
        {"output_type": "execute_result", "data": {"text/plain": ["42"]}},
        {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": "<Figure>"}},
        {"output_type": "error", "ename": "KeyError", "traceback": ["\x1b[31mKeyError\x1b[0m"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Tea\n", "Notes"]},
        {"cell_type": "code", "source": "brew()", "outputs": outputs},
    ]
    notebook = {"cells": cells, "metadata": {"language_info": {"name": "python"}}}
    assert read("a.ipynb", json.dumps(notebook)).split("\n\n") == [
        "# Tea\nNotes",
        "```python\nbrew()\n```",
        "[Output]\n```\ndone\n```",
        "[Output]\n```\n42\n```",
        "[Output]\n[Not read: picture]",
        "[Output]\n```\nKeyError\n```",
    ]


@pytest.mark.parametrize(
    ("name", "source"), [("a.rtf", r"{\rtf1 Cut {short}"), ("a.ipynb", '{"cells": [{"sou')]
)
def test_a_file_that_breaks_off_is_refused(read, name, source):
    with pytest.raises(UserError, match="damaged"):
        read(name, source)


def book(path, **more):
    items = '<item id="a" href="a.html"/><item id="b" href="b%20c.html"/>'
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="x/book.opf"/></container>',
        "x/book.opf": f'<package>{items}<itemref idref="b"/><itemref idref="a"/></package>',
        "x/a.html": "<p>Second</p>",
        "x/b c.html": '<?xml version="1.0"?><html><head><title/></head><body>First</body></html>',
    }
    return documents.archive(path, parts | more)


def test_a_book_is_read_in_the_order_of_its_chapters(tmp_path):
    assert read_document(book(tmp_path / "a.epub")).text == "First\n\nSecond\n\n"


def test_a_copy_protected_book_is_refused(tmp_path):
    lock = {"META-INF/encryption.xml": '<a><CipherReference URI="x/a.html"/></a>'}
    with pytest.raises(UserError, match="copy-protected"):
        read_document(book(tmp_path / "a.epub", **lock))


def open_document(path, kind, body, **more):
    styles = (
        '<style:style style:name="up"><style:text-properties style:text-position="super 58%"/>'
        '</style:style><style:style style:name="off">'
        '<style:table-properties table:display="false"/></style:style>'
    )
    content = (
        f"<office:document-content {NAMESPACES} xmlns:xlink='http://www.w3.org/1999/xlink'>"
        f"<office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
        "</office:document-content>"
    )
    parts = {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content}
    return read_document(documents.archive(path, parts | more)).text


def test_an_open_document_text(tmp_path):
    body = (
        '<text:p>10<text:span text:style-name="up">6</text:span>'
        "<office:annotation><text:p>Why</text:p></office:annotation></text:p>"
        '<text:p><draw:frame><draw:object xlink:href="./Object 1"/></draw:frame></text:p>'
    )
    header = "<style:header><text:p>Draft</text:p></style:header>"
    more = {
        "styles.xml": f"<a {NAMESPACES}><style:master-page>{header}</style:master-page></a>",
        "Object 1/content.xml": '<math xmlns="http://www.w3.org/1998/Math/MathML">'
        "<msup><mi>x</mi><mn>2</mn></msup></math>",
    }
    assert open_document(tmp_path / "a.odt", "text", body, **more).strip().split("\n\n") == [
        "[Header: Draft]",
        "10⁶ [Comment: Why]",
        "$x^{2}$",
    ]


def test_an_open_document_spreadsheet(tmp_path):
    body = (
        '<table:table table:name="Rates" table:style-name="off"><table:table-row>'
        '<table:table-cell office:value-type="percentage" office:value="0.075">'
        '<text:p>7,5 %</text:p></table:table-cell><table:table-cell table:formula="of:=[.A1]*2"/>'
        '</table:table-row><table:table-row table:number-rows-repeated="1048575">'
        '<table:table-cell table:number-columns-repeated="16384"/></table:table-row></table:table>'
    )
    text = open_document(tmp_path / "a.ods", "spreadsheet", body)
    assert text == "# Rates [Hidden sheet]\n\n| 7,5 % | =[.A1]*2 |\n| --- | --- |\n\n\f"


def test_an_open_document_presentation(tmp_path):
    box = "<draw:text-box><text:p>{}</text:p></draw:text-box>"
    page = f"<draw:page><draw:frame>{box}</draw:frame></draw:page>"
    text = open_document(tmp_path / "a.odp", "presentation", page.format("A") + page.format("B"))
    assert text == "A\n\n\fB\n\n\f"
