"""A Word file reads as Word shows it."""

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tests.support import documents
from tests.support.documents import read_document

WHO = 'w:id="1" w:author="Ann"'
RAISED = '<w:vertAlign w:val="superscript"/>'


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(runs)}</w:p>"


def row(*cells, properties=""):
    return f"<w:tr><w:trPr>{properties}</w:trPr>{''.join(cells)}</w:tr>"


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(run(text))}</w:tc>"


def field(code, *result, data=""):
    begin = f'<w:r><w:fldChar w:fldCharType="begin">{data}</w:fldChar></w:r>'
    middle, end = (f'<w:r><w:fldChar w:fldCharType="{k}"/></w:r>' for k in ("separate", "end"))
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{middle}{''.join(result)}{end}"


def control(content):
    return f"<w:sdt><w:sdtPr/><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def maths(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


@pytest.fixture
def read(tmp_path):
    return lambda *parts: read_document(documents.word_of(tmp_path / "a.docx", *parts)).text.strip()


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (run("shall ") + f"<w:ins {WHO}>{run('not ')}</w:ins>" + run("let"), "shall not let"),
        (
            f"<w:del {WHO}><w:r><w:delText>800</w:delText></w:r></w:del>{run('950')}",
            "950\n\n[Not read: tracked deletions]",
        ),
        (
            f"<w:moveFrom {WHO}>{run('b')}</w:moveFrom>{run('a')}"
            f"<w:moveTo {WHO}>{run('b')}</w:moveTo>",
            "ab",
        ),
        (run("10") + run("-", RAISED) + run("6", RAISED), "10⁻⁶"),
        (run("x") + run("n+1", RAISED), "x^(n+1)"),
        (run("H") + run("2", '<w:vertAlign w:val="subscript"/>') + run("O"), "H₂O"),
        (run("10") + run("6", '<w:position w:val="8"/>'), "10⁶"),
        (run("100", "<w:strike/>") + run("80"), "~~100~~80"),
        (run("100", "<w:dstrike/>") + run("80"), "~~100~~80"),
        (run("a") + run("b", "<w:vanish/>"), "a\n\n[Not read: hidden text]"),
        (run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "5 μg"),
        (run("a") + '<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r>' + run("b"), "a≤b"),
        ("<w:r><w:noBreakHyphen/><w:t>5</w:t><w:tab/><w:t>6</w:t></w:r>", "-5\t6"),
        (
            f"<m:oMath><m:f><m:num>{maths(1)}</m:num><m:den>{maths('y')}</m:den></m:f></m:oMath>",
            r"$\frac{1}{y}$",
        ),
        (f'<w:fldSimple w:instr="REF a">{run("Table 3")}</w:fldSimple>', "Table 3"),
        (field("CITATION a", run("(Smith, 2020)")), "(Smith, 2020)"),
        (field('HYPERLINK "https://a.example/"', run("site")), "[site](https://a.example/)"),
        (f'<w:smartTag w:element="city">{run("Boston")}</w:smartTag>', "Boston"),
        (f'<w:dir w:val="ltr">{run("one")}</w:dir><w:bdo>{run(" two")}</w:bdo>', "one two"),
        (control(run("Ada")), "Ada"),
        (
            field("FORMCHECKBOX", data="<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>")
            + run(" Agreed"),
            "☒ Agreed",
        ),
        (
            run("See")
            + "<w:r><w:pict><v:shape><v:textbox><w:txbxContent>"
            + paragraph(run("Boxed"))
            + "</w:txbxContent></v:textbox></v:shape></w:pict></w:r>"
            + run(" this"),
            "See this\n\n[Text box: Boxed]",
        ),
        (run("a_b * [c] #1"), "a_b * [c] #1"),
    ],
)
def test_what_is_inside_a_paragraph(read, content, text):
    assert read(paragraph(content)) == text


def test_a_merged_cell_is_given_once_and_a_deleted_row_not_at_all(read):
    rows = (
        row(cell("Total", '<w:gridSpan w:val="2"/>')),
        row(cell("Group", '<w:vMerge w:val="restart"/>'), cell("a|b")),
        control(row(cell("", "<w:vMerge/>"), cell("c"))),
        row(cell("old"), cell("old"), properties=f"<w:del {WHO}/>"),
    )
    assert read(f"<w:tbl>{''.join(rows)}</w:tbl>").splitlines() == [
        "| Total |  |",
        "| --- | --- |",
        r"| Group | a\|b |",
        "|  | c |",
        "",
        "[Not read: tracked deletions]",
    ]


def test_a_merged_column_of_many_rows_is_read(read):
    first = row(cell("Group", '<w:vMerge w:val="restart"/>'), cell("x"))
    text = read(f"<w:tbl>{first}{row(cell('', '<w:vMerge/>'), cell('x')) * 4999}</w:tbl>")
    assert text.count("| x |") == 5000
    assert text.count("Group") == 1


def numbered(text, level=0, key=90, properties=""):
    numbering = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{key}"/></w:numPr>'
    return paragraph(run(text) if text else "", properties=numbering + properties)


def define_list(*levels):
    def change(document):
        written = "".join(
            f'<w:lvl w:ilvl="{index}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/>'
            f'<w:lvlText w:val="{text}"/></w:lvl>'
            for index, (kind, text) in enumerate(levels)
        )
        link = '<w:abstractNumId w:val="90"/>'
        restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
        source = (
            f'<w:abstractNum w:abstractNumId="90">{written}</w:abstractNum>'
            f'<w:num w:numId="90">{link}</w:num><w:num w:numId="91">{link}</w:num>'
            f'<w:num w:numId="92">{link}{restart}</w:num>'
        )
        definitions = parse_xml(f"<w:numbering {nsdecls('w')}>{source}</w:numbering>")
        document.part.numbering_part.element.extend(list(definitions))

    return change


def test_lists_count_on_over_other_text_and_start_again_where_told(read):
    body = (
        *(numbered("Pay"), numbered("Monthly", 1), numbered("Cash", 2), paragraph(run("Note"))),
        *(numbered("Tidy"), numbered("Quiet", key=91)),
        numbered("Pets", key=92),
    )
    change = define_list(("decimal", "%1."), ("decimal", "%1.%2"), ("lowerRoman", "(%3)"))
    lines = [line.strip() for line in read("".join(body), change).splitlines() if line]
    assert lines == ["1. Pay", "1.1 Monthly", "(i) Cash", "Note", "2. Tidy", "3. Quiet", "7. Pets"]


def test_a_deleted_item_takes_no_number(read):
    deleted = numbered("", properties=f"<w:rPr><w:del {WHO}/></w:rPr>")
    text = read(numbered("Pay") + deleted + numbered("Quiet"), define_list(("decimal", "%1.")))
    assert "2. Quiet" in text


@pytest.mark.parametrize(
    ("kind", "pattern", "label"),
    [
        ("chineseCounting", "第%1条", "第十一条"),
        ("russianLower", "%1)", "л)"),
        ("upperLetter", "%1)", "K)"),
        ("decimalEnclosedCircle", "%1", "⑪"),
        ("upperRoman", "Article %1", "Article XI"),
    ],
)
def test_numbers_are_written_in_their_own_style(read, kind, pattern, label):
    assert read(numbered("x") * 11, define_list((kind, pattern))).endswith(f"\n{label} x")


def test_what_stands_around_the_text_is_marked_as_what_it_is(tmp_path, picture):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.sections[0].footer.paragraphs[0].text = "Acme"
    document.add_comment(document.add_paragraph("Rent").runs, "Too high", author="Ann")
    document.add_picture(picture)
    document.save(path := tmp_path / "a.docx")
    assert read_document(path).text.strip().split("\n\n") == [
        "[Header: Draft]",
        "Rent",
        "[Comment by Ann on “Rent”: Too high]",
        "[Not read: picture]",
        "[Footer: Acme]",
    ]


def test_a_footnote_follows_the_text(tmp_path):
    body = paragraph(run("500"), '<w:r><w:footnoteReference w:id="2"/></w:r>')
    parts = documents.parts_in(path := documents.word_of(tmp_path / "a.docx", body))
    note = f'<w:footnote w:id="2">{paragraph(run("m"), run("2", RAISED))}</w:footnote>'
    parts["word/footnotes.xml"] = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>"
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/footnotes"
    link = f'<Relationship Id="n" Type="{kind}" Target="footnotes.xml"/></Relationships>'
    links = "word/_rels/document.xml.rels"
    parts[links] = parts[links].replace(b"</Relationships>", link.encode())
    assert (
        read_document(documents.archive(path, parts)).text == "500[^1]\n\n[^1]: (footnote) m²\n\n"
    )


@pytest.mark.parametrize("kind", [b"wordprocessingml.template.main", b"document.macroEnabled.main"])
def test_templates_and_files_with_macros_are_read(tmp_path, kind):
    parts = documents.parts_in(path := documents.word(tmp_path / "a.dotx"))
    types = "[Content_Types].xml"
    parts[types] = parts[types].replace(b"wordprocessingml.document.main", kind)
    assert read_document(documents.archive(path, parts)).text.startswith("Before 茶")
