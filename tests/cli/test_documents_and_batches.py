"""Attachments, several answers, constraint files and batches, from the command line."""

import argparse
import json
import subprocess

import pytest

from inglenook.cli.setting_flags import add_setting_flags
from inglenook.core.settings.table import CHAT_SETTINGS
from tests.support import documents
from tests.support.helpers import INGLENOOK, inglenook, json_lines, shown_texts, wait_until
from tests.support.parts import PNG
from tests.support.seeing_models import seeing_model

LONG = "".join(f"Paragraph {number} is about the kettle{number}.\n\n" for number in range(40))


def test_an_attachment_is_given_saved_exported_and_missed_aloud(hello_model, tmp_path, history):
    paper = documents.pdf(tmp_path / "paper.pdf", "Tea " * 30)
    asked = ("run", hello_model, "Why?", "--attach", paper, "--json")
    assert (
        "[File: paper.pdf]\nTea Tea"
        in json.loads(inglenook(*asked, "--show-prompt").stdout)["text"]
    )
    chat = json_lines(inglenook(*asked, "--chat", "new").stdout)[-1]["chat"]
    inglenook("export", "--format", "json", "-o", tmp_path / "all.json")
    assert (
        "no longer sees paper.pdf"
        in inglenook("run", hello_model, "x" * 80, "--chat", chat, "--context", 256).stderr
    )
    history.chats.purge([chat])
    inglenook("import", tmp_path / "all.json")
    assert history.messages.tree(chat)[0].attachments[0].text.startswith("Tea Tea")


def test_a_long_text_is_refused_searched_or_worked_through(hello_model, tmp_path):
    (notes := tmp_path / "notes.txt").write_text(LONG, "utf-16-le")
    flags = ("--attach", notes, "--context", 512)
    assert "--encoding" in inglenook("run", hello_model, "?", *flags, status=1).stderr  # Its guess.

    def run(text, *more, status=0):
        return inglenook(
            "run", hello_model, text, *flags, "--encoding", "utf-16-le", *more, status=status
        )

    assert "--long parts" in run("?", status=1).stderr
    found = run("kettle17", "--long", "passages", "--show-prompt")
    assert "Paragraph 17" in found.stdout
    assert "Paragraph 3 " not in found.stdout
    assert "passages from lines: 3" in found.stderr
    assert "No passage" in run("zebra", "--long", "passages", status=1).stderr
    # Kept from its script, the model never ends a part.
    steering = ("--include", "tea", "--avoid", "there", "--max-tokens", 12)
    parts = run("Translate", "--long", "parts", *steering, status=1).stdout
    assert parts.count("tea") == 1
    assert "there" not in parts
    assert parts.count("\n\nHello") >= 8


def test_a_part_whose_answer_loops_is_cut_off_and_the_next_begins(ticking_model, tmp_path):
    (notes := tmp_path / "notes.txt").write_text(" ".join(f"{n**7:x}" for n in range(1000, 1100)))
    done = inglenook("run", ticking_model, "Go", "--attach", notes, "--long", "parts", status=1)
    assert done.stderr.count("kept repeating") == 2
    assert len(done.stdout) >= 6000


@pytest.mark.slow
def test_work_in_parts_resumes_after_a_kill(ticking_model, tmp_path, history):
    (notes := tmp_path / "notes.txt").write_text(LONG * 5)
    flags = ("--context", 512, "--stop", ".")
    asked = ("run", ticking_model, "Go", "--attach", notes, "--long", "parts", *flags)
    whole = inglenook(*asked).stdout.strip()
    with subprocess.Popen(
        [*INGLENOOK, *map(str, asked), "--chat", "new"], stdout=subprocess.DEVNULL
    ) as process:
        (chat,) = wait_until(history.chats.all)
        wait_until(lambda: shown_texts(history, chat.id)[-1])
        process.kill()
    assert len(shown_texts(history, chat.id)[-1]) < len(whole)
    inglenook("run", ticking_model, "--chat", chat.id, "--resume", "--context", 512)
    assert shown_texts(history, chat.id) == ["Go", whole]


def test_several_answers_a_written_start_and_a_grammar_file(hello_model, tmp_path, history):
    events = json_lines(
        inglenook("run", hello_model, "Hi", "--answers", 3, "--chat", "new", "--json").stdout
    )
    assert [e["index"] for e in events if e["type"] == "finish"] == [0, 1, 2]
    assert [m.text for m in history.messages.tree(events[-1]["chat"])] == [
        "Hi",
        *["Hello there."] * 3,
    ]
    assert (
        inglenook("run", hello_model, "Hi", "--begin", "Hello", "--answers", 2).stdout
        == " there.\n\n---\n\n there.\n"
    )
    (schema := tmp_path / "schema.json").write_text('{"const":\r\n7}', "utf-8-sig")
    assert inglenook("run", hello_model, "Hi", "--json-schema", schema).stdout == "7\n"
    assert (
        "not found"
        in inglenook("run", hello_model, "Hi", "--grammar", tmp_path / "no", status=1).stderr
    )


def test_lines_have_their_own_constraints_and_a_bad_one_costs_only_itself(hello_model, tmp_path):
    lines = [
        {"prompt": "Hi", "include": "tea", "mine": [1, {"a": None}]},
        {"prompt": "Hi", "include": ["a"], "avoid": ["a"]},
        {"prompt": "Hi", "json_schema": {"const": True}},
    ]
    (file := tmp_path / "in.jsonl").write_bytes(
        "\n".join(map(json.dumps, lines)).encode() + b"\n\xff\n" + b"x" * 9_000_000
    )
    tea, refused, true, *bad = json_lines(
        inglenook("batch", hello_model, file, "--max-tokens", 20).stdout
    )
    assert "tea" in tea["output"]
    assert tea["mine"] == [1, {"a": None}]
    assert true["output"] == "true"
    assert [(line["line"], line["output"]) for line in (refused, *bad)] == [
        (2, ""),
        (4, ""),
        (5, ""),
    ]


@pytest.mark.slow
def test_an_interrupted_batch_resumes_and_a_finished_one_starts_anew(ticking_model, tmp_path):
    (file := tmp_path / "in.TXT").write_text(
        "".join(f"Line {n}\r\n\r\n" for n in range(100)), "utf-8-sig"
    )
    out, flags = tmp_path / "out.jsonl", ("--max-tokens", "6")
    command = ("batch", str(ticking_model), str(file), "-o", str(out), *flags)
    with subprocess.Popen([*INGLENOOK, *command]) as process:
        wait_until(lambda: out.exists() and out.read_bytes().count(b"\n") >= 2)
        process.kill()
    out.write_bytes(out.read_bytes().replace(b"tick", b"kept", 1)[:-9])
    assert "Resuming" in inglenook(*command).stderr
    results = json_lines(out.read_text())
    assert [r["prompt"] for r in results] == [f"Line {n}" for n in range(100)]
    assert results[0]["output"][:4] == "kept"
    assert sorted(path.name for path in tmp_path.glob("*out*")) == ["out.jsonl"]


def test_plain_lines_may_end_in_any_way(hello_model, tmp_path):
    (lines := tmp_path / "lines.txt").write_bytes(b"a\rb\r\n\nc\n")
    results = json_lines(inglenook("batch", hello_model, lines).stdout)
    assert [result["prompt"] for result in results] == ["a", "b", "c"]


def test_a_stop_string_may_hold_a_line_break():
    add_setting_flags(parser := argparse.ArgumentParser(), CHAT_SETTINGS)
    assert parser.parse_args(["--stop", r"a\nb"]).stop == ["a\nb"]


def test_a_picture_needs_a_model_that_sees_and_is_stored_only_with_a_chat(
    hello_model, tmp_path, history
):
    (picture := tmp_path / "dot.png").write_bytes(PNG)
    refusal = inglenook("run", hello_model, "?", "--attach", picture, status=1).stderr
    assert "dot.png" in refusal
    assert "can't see pictures" in refusal
    model, projector = seeing_model(tmp_path / "seer")
    asked = ("run", model, "?", "--attach", picture, "--projector", projector, "--json")
    inglenook(*asked, "--max-tokens", 1)
    assert not history.blobs.folder.exists()
    chat = json_lines(inglenook(*asked, "--max-tokens", 1, "--chat", "new").stdout)[-1]["chat"]
    assert history.blobs.get(history.messages.tree(chat)[0].images[0].sha256)
