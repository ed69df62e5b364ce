import json

import pytest
from PySide6.QtWidgets import QPlainTextEdit

from tests.support import documents, exports
from tests.support.helpers import add_chat
from tests.support.systems import text_of_pdf


@pytest.mark.slow
def test_a_pdf_cuts_nothing_off(app, history, tmp_path):
    heads = [f"Heading{column:02}" for column in range(24)]
    cells = [f"Value{column:02}" for column in range(23)] + ["Start" + "w" * 150 + "End"]
    table = "\n".join("|".join(["", *row, ""]) for row in (heads, ["-"] * 24, cells))
    formula = "+".join(f"a_{{{number}}}" for number in range(50))
    formula = rf"\left({formula}\right)"  # Inside brackets it can't be broken into lines.
    years = "1066. Hastings\n1215. Magna Carta\n123456789. Later\n\n007) Bond"
    answer = f"{table}\n\n{years}\n\n$${formula}$$\n\n{'> ' * 19}Deep"
    add_chat(history, "Question", answer)
    app.open_chat("A chat")
    app.keys("Ctrl+E")
    app.click("PDF", app.dialog())
    app.give_file(tmp_path / "out")
    text = text_of_pdf(tmp_path / "out.pdf", "-raw")
    wanted = [
        *heads,
        *cells,
        "1066.",
        "1215.",
        "123456789.",
        "007)",
        formula,
        "toolargetodraw",
        "Deep",
    ]
    assert set(heads[:-1]) <= set(text.split())
    assert [words for words in wanted if words not in "".join(text.split())] == []


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["pdf", "html"])
def test_a_cancelled_export_leaves_the_old_file_and_nothing_beside_it(kind, app, history, tmp_path):
    table = "|Tea|Cups|\n|-|-|\n" + "|Green|Two|\n" * 8000
    add_chat(history, *["Tea?", table] * 30)  # So long that Cancel has to kill the process.
    (folder := tmp_path / "out").mkdir()
    (out := folder / f"out.{kind}").write_text("old")
    app.ui.transfers.export(history.chats.all(), kind, out)
    app.wait(lambda: len(list(folder.iterdir())) > 1)
    app.click("Cancel", app.ui.transfers)
    app.wait(lambda: not app.ui.transfers.running)
    assert list(folder.iterdir()) == [out]
    assert out.read_text() == "old"


@pytest.mark.slow
def test_an_import_reads_the_documents_in_its_zip_and_names_every_problem(app, history, tmp_path):
    chat = exports.chatgpt_chat()
    chat["mapping"]["q"]["message"]["metadata"] = {
        "attachments": [{"id": "file-1", "name": "a.pdf"}]
    }
    files = {
        "conversations.json": json.dumps([chat, *[{"mapping": 1}] * 9]).encode(),
        "file-1-a.pdf": documents.pdf(tmp_path / "a.pdf", "Rent is 950").read_bytes(),
    }
    (path := tmp_path / "export.zip").write_bytes(exports.zipped(files))
    app.keys("Ctrl+I")
    app.give_file(path)
    question = history.messages.tree(history.chats.all()[0].id)[0]
    assert "Rent is 950" in question.attachments[0].text
    app.click("Show all", app.ui.transfers)
    assert "Chat 10" in app.dialog().findChild(QPlainTextEdit).toPlainText()
