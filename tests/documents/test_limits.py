"""Whatever is attached has a deadline and a size. Pipes are read whole, and encodings kept."""

import json
import os
import sys
import zlib
from contextlib import closing
from pathlib import Path
from threading import Event as Cancel

import psutil
import pytest

from inglenook.core.errors import CancelledError, UserError
from inglenook.documents import reader_pool, streams
from inglenook.documents.limits import Budget
from tests.support import documents
from tests.support.documents import read_document
from tests.support.helpers import child_processes, inglenook

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs devices and named pipes")


def read_attachment(path, encoding, cancel):
    with closing(reader_pool.DocumentReaders()) as readers:
        return readers.read(path, encoding, cancel)


def pdf_drawing(path, drawing):
    stream = zlib.compress(drawing).decode("latin-1")
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 9 9] /Contents 4 0 R "
        "/Resources << /XObject << /X 5 0 R >> >> >>",
        "<< /Length 60000 >>\nstream\n" + "/X Do " * 10_000 + "\nendstream",
        "<< /Subtype /Form /BBox [0 0 9 9] /Filter /FlateDecode "
        f"/Length {len(stream)} >>\nstream\n{stream}\nendstream",
    ]
    return documents.pdf_of(path, objects)


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        (
            "a.docx",
            lambda path: documents.word_of(path, " " * 101_000_000),
            "unpacks to more than 100 MB",
        ),
        (
            "a.docx",
            lambda path: documents.word_of(path, "<w:p/>" * 2_000_001),
            "more than 2,000,000",
        ),
        (
            "a.docx",
            lambda path: documents.word_of(
                path, f"<w:p><w:r><w:t>{'a' * 11_000_000}</w:t></w:r></w:p>"
            ),
            "more than 5,000,000 characters",
        ),
        (
            "a.docx",
            lambda path: documents.word_of(path, "<w:p>" * 9999 + "</w:p>" * 9999),
            "too deeply",
        ),
        ("a.html", lambda path: path.write_text("<div>" * 9999 + "text"), "too deeply"),
        ("a.rtf", lambda path: path.write_text("{\\rtf1" + "{" * 9999), "too deeply"),
        ("a.ipynb", lambda path: path.write_text("[" * 99_999), "too deeply"),
        ("a.pdf", lambda path: documents.pdf(path, *["a"] * 10_001), "more than 10,000 pages"),
    ],
)
def test_a_file_over_a_limit_is_refused_by_that_limit(tmp_path, name, make, cause):
    make(path := tmp_path / name)
    with pytest.raises(UserError, match=cause):
        read_document(path)


def test_pictures_do_not_count_as_unpacked(tmp_path):
    parts = documents.parts_in(path := documents.word(tmp_path / "a.docx"))
    documents.archive(path, parts | {"word/media/photo.bmp": bytes(101_000_000)})
    assert read_document(path).text.startswith("Before")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("drawing", "cause"),
    [(b"q Q ", "longer than its limit of 2 s"), (b"0 0 1 1 re f ", "1,500 MB|limit of 2 s")],
)
def test_a_small_file_that_takes_without_end_is_given_up(tmp_path, drawing, cause):
    with pytest.raises(UserError, match=cause):
        read_attachment(pdf_drawing(tmp_path / "a.pdf", drawing * 200_000), "", Cancel())


def test_one_process_reads_file_after_file_until_one_is_refused(services, tmp_path):
    others, good = set(child_processes()), documents.word(tmp_path / "a.docx")
    (bad := tmp_path / "b.pdf").write_bytes(b"%PDF-1.7 broken")
    first = services.documents.read(good, "", Cancel())
    (reader,) = set(child_processes()) - others
    assert services.documents.read(good, "", Cancel()) == first
    assert set(child_processes()) - others == {reader}
    with pytest.raises(UserError):
        services.documents.read(bad, "", Cancel())
    assert set(child_processes()) <= others
    assert services.documents.read(good, "", Cancel()) == first


def test_a_file_is_read_again_if_its_reader_is_killed(services, tmp_path, monkeypatch):
    killed, fresh = (services.documents._take() for _ in range(2))
    psutil.Process(killed._process.pid).kill()
    monkeypatch.setattr(services.documents, "_take", iter((killed, fresh)).__next__)
    file = services.documents.read(documents.word(tmp_path / "a.docx"), "", Cancel())
    assert file.text.startswith("Before")


def test_reading_has_a_deadline_on_the_clock_too(tmp_path, monkeypatch):
    monkeypatch.setattr(reader_pool, "MAX_SECONDS", 0)
    endless = pdf_drawing(tmp_path / "a.pdf", b"q Q " * 200_000)
    with pytest.raises(UserError, match="longer than its limit of 0 s"):
        read_attachment(endless, "", Cancel())


@posix
def test_a_device_without_end_is_refused():
    with pytest.raises(UserError, match="larger than 100 MB"):
        read_attachment(Path("/dev/zero"), "", Cancel())


@pytest.fixture
def silent_pipe():
    reading, writing = os.pipe()
    yield Path(f"/dev/fd/{reading}")
    os.close(writing)
    os.close(reading)


@posix
@pytest.mark.parametrize("limit", ["MAX_SILENCE_S", "MAX_SECONDS"])
def test_a_pipe_that_does_not_end_is_given_up(silent_pipe, monkeypatch, limit):
    monkeypatch.setattr(streams, limit, 0.1)
    with pytest.raises(UserError, match="didn't end"):
        read_attachment(silent_pipe, "", Cancel())


@posix
def test_waiting_for_a_pipe_can_be_cancelled(silent_pipe):
    (cancel := Cancel()).set()
    with pytest.raises(CancelledError):
        read_attachment(silent_pipe, "", cancel)


@posix
def test_a_piped_text_is_attached_whole(hello_model):
    text = " ".join(map(str, range(1300)))
    flags = ("--attach", "/dev/stdin", "--show-prompt", "--context", 8192)
    done = inglenook("run", hello_model, "Why?", *flags, stdin=text.encode())
    assert f"[File: stdin]\n{text}\n[End of file]" in json.loads(done.stdout)["text"]


def test_a_piped_document_is_read_and_its_gaps_are_told(hello_model, tmp_path):
    paper = documents.pdf(tmp_path / "a.pdf", "Tea", "").read_bytes()
    done = inglenook("run", hello_model, "Why?", "--attach", "-", stdin=paper)
    assert "Pages of stdin that hold no text" in done.stderr


def test_standard_input_is_not_both_prompt_and_attachment(hello_model):
    assert "read once" in inglenook("run", hello_model, "--attach", "-", status=2).stderr


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("绿茶 é", own) for own in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        ("tea!", "ascii"),
        ('<?xml version="1.0" encoding="GBK"?><a>绿茶</a>', "gbk"),
        ('<head><meta charset="shift_jis">緑茶', "shift_jis"),
        ("#!/bin/python\n# coding: koi8-r\nчай", "koi8-r"),
    ],
)
@pytest.mark.parametrize("named", ["", "cp1252", "utf-16-le"])
def test_a_file_that_declares_its_encoding_keeps_it(tmp_path, text, encoding, named):
    (path := tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_document(path, named).text == text


def test_a_long_pdf_is_refused_from_a_sample_of_its_pages(tmp_path, monkeypatch):
    monkeypatch.delattr("inglenook.documents.pdf.pages._page")
    with pytest.raises(UserError, match="more than 5,000,000"):
        read_document(documents.pdf(tmp_path / "a.pdf", *["tea " * 250] * 6000))


def test_padding_earns_a_file_little_time():
    (budget := Budget(Path("a.pdf"))).file_bytes = 10**9
    assert budget._seconds() < 5
