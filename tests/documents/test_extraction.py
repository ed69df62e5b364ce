"""Files to text, and long texts to parts and passages."""

import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inglenook.chat.attachments.passages import choose_passages
from inglenook.core.errors import EncodingError, UserError
from inglenook.core.events import PartsDone
from inglenook.core.messages import Attachment
from inglenook.documents.splitting import parts_of
from inglenook.processes.child import drain
from tests.support import documents
from tests.support.documents import read_document


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (
            lambda path: documents.pdf(path, "One", "", "Three"),
            "One\f[Not read: page without text, page 2]\fThree\f",
        ),
        (documents.word, "Before 茶\n\n| left | right |\n| --- | --- |\n\nAfter\n\n"),
        (
            documents.excel,
            "# Sheet\n| 茶 | 2.5 |\n| --- | --- |\n|  | x |\n\f# Second\n| y |\n| --- |\n\f",
        ),
        (documents.slides, "## Title 茶\n\nGrouped\n\n[Speaker notes]\n\n> Notes\n\n\f"),
        (lambda path: path.write_bytes("\ufeffa,茶\r\nb\r\n".encode()), "a,茶\nb\n"),
    ],
)
def test_each_kind_is_known_by_its_content(tmp_path, make, text):
    make(path := tmp_path / "文件.DAT")
    assert read_document(path) == Attachment("文件.DAT", text)


def zipped(path, size):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml" if size else "notes.txt", bytes(size))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n....", "a picture"),
        (b"\x7fELF\0\0\xff", "not text"),
        (b"one stray \0 byte", "not text"),
        (b" \n", "no text"),
        (b"%PDF-1.7 and no more", "damaged"),
        (b"\xd0\xcf\x11\xe0....", "encrypted"),
        (lambda path: path.write_bytes(b"a" * 5_000_001), "more than 5,000,000"),
        (lambda path: documents.pdf(path, "", ""), "OCR"),
        (documents.encrypted_pdf, "encrypted"),
        (lambda path: zipped(path, 0), "an archive"),
        (lambda path: zipped(path, 9), "damaged"),
        (lambda path: zipped(path, 201_000_000), "unpacks to more"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, content, cause):
    path = tmp_path / "file.docx"
    content(path) if callable(content) else path.write_bytes(content)
    with pytest.raises(UserError, match=cause):
        read_document(path)


@pytest.mark.parametrize(
    ("text", "encoding", "shown"),
    [
        ("姓名,价格\n张三,35\n", "gbk", "GB18030"),
        ("違約金為合同總額的百分之十", "big5", "Big5"),
        ("Café Müller, déjà vu à côté;3,50 €", "cp1252", "Windows-1252"),
        ("Say hello", "utf-16", "UTF-16"),
        ("绿茶 tea", "utf-16-le", "utf-16-le"),
        ("\x1b[31mred\x1b[0m", "ascii", ""),
        ("a" * 300_000 + "é", "utf-8", ""),
    ],
    ids=range(7),
)
def test_another_encoding_is_found_and_noted(tmp_path, text, encoding, shown):
    (path := tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_document(path) == Attachment("a.txt", text, shown)


def test_a_named_encoding_takes_the_place_of_a_guess(tmp_path):
    (path := tmp_path / "a.txt").write_text("绿茶 tea", "GB18030")
    for named, cause in (("utf-8", "not utf-8"), ("klingon", "not an encoding")):
        with pytest.raises(EncodingError, match=cause):
            read_document(path, named)
    assert read_document(path, "GB18030").text == "绿茶 tea"


@given(st.text("ab 茶。.\n😀"), st.integers(4, 30))
def test_parts_are_within_their_size_and_lose_nothing(text, size):
    parts = list(parts_of(text, size))
    assert "".join(parts) == text
    assert all(len(part.encode()) <= size for part in parts)


def test_parts_end_at_paragraphs_or_else_at_sentences():
    assert (
        next(parts_of("One is here. Two.\n\nThree. Four is long.", 30)) == "One is here. Two.\n\n"
    )
    assert next(parts_of("他说：“今天喝茶。”明天，再喝咖啡吧。", 42)) == "他说：“今天喝茶。”"


def test_chinese_is_cut_at_a_sentence_before_a_comma_and_keeps_its_indents():
    assert next(parts_of("喝茶。明天早上，我们再去喝咖啡吧，好不好呢。", 57)) == "喝茶。"
    assert list(parts_of("\u3000今天喝茶。\n\u3000明天喝水。", 27))[1] == "\u3000明天喝水。"


def test_a_correction_leaves_the_parts_of_an_answer_in_their_places():
    done = PartsDone(20, 12, 9, 0, ((10, 6), (20, 12)))
    corrected = done.after_edit("Onne\n\nTwoo. Th", "One\n\nSecond. Th")
    assert corrected == PartsDone(20, 13, 9, 0, ((10, 5), (20, 13)))


@pytest.mark.parametrize(
    ("question", "pages"),
    [
        ("When are the kettles boiled?", "2"),
        ("绿茶的价格是多少？", "3"),
        ("茶", "3"),
        ('What is "the" NEAR( zebra*', None),
    ],
)
def test_the_passages_that_match_are_named_by_page(question, pages):
    book = Attachment(
        "a.pdf",
        "The snow is what falls.\fThe kettle boils at six.\f绿茶价格为八元。\f这是咖啡的。\f",
    )
    passages, notes = drain(choose_passages([book], question, 4000))
    assert list(map(str, notes)) == [f"Read from a.pdf, pages: {pages}"] * bool(pages)
    assert [passage.name for passage in passages] == [f"a.pdf, page {pages}"] * bool(pages)
