"""An export is valid, shows text as text, and says what it leaves out."""

import json
import re
import tracemalloc
from dataclasses import replace
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from inglenook.core.events import Usage
from inglenook.core.messages import Attachment, Reasoning, Text
from inglenook.core.phrases import Phrase
from inglenook.markup import formulas
from inglenook.markup.containment import contained
from inglenook.storage.exporters.export import FORMATS
from inglenook.storage.importers.importing import import_files
from inglenook.storage.records import Details
from tests.support.exports import own_chat
from tests.support.helpers import add_chat, inglenook
from tests.support.markdown_samples import LINES, RICH_ANSWER

VIEWER = MarkdownIt("commonmark").enable("table")
HOSTILE = [
    "<script>alert(1)</script>",
    "<!-- never closed",
    "<pre",
    "<?php",
    "a <img src=x onerror=y> b",
    "![a](https://example.org/a.png)",
    "[a](javascript:b)",
    "[a]: https://example.org",
    "```never closed",
    "~~~~\n~~~ tildes",
    "- ```sh some file\n  code",
    "a\r```\rb",
    "`a\n<script>`",
    "|a|b|\n|-|-|\n|`a|<b>`|",
    "## User",
    "- " * 30 + "<b>deep",
]


def exported(history, kind):
    return "".join(FORMATS[kind](history, history.chats.all()))


def change_answer(history, chat, **fields):
    history.messages.save(replace(history.messages.branch(chat.leaf_id)[1], **fields))


def as_viewed(history, kind):
    document = exported(history, kind)
    return VIEWER.render(document) if kind == "md" else document.partition("<body>")[2]


@pytest.mark.parametrize("kind", ["md", "html"])
@pytest.mark.parametrize("text", HOSTILE)
def test_markup_stays_text_inside_its_own_message(history, text, kind):
    chat = add_chat(history, text, text, "Last", title=text, settings={"system": text})
    details = Details(model_name=text, error=Phrase.verbatim(text))
    files = (Attachment(text, ""),)
    change_answer(history, chat, parts=(*files, Reasoning(text), Text(text)), details=details)
    page = as_viewed(history, kind)
    assert not re.search(r'<(script|!--|\?|img|b>|pre\s*<|a href="java)', page)
    speakers = re.findall("<h2>(\\w+)" if kind == "md" else '<p class="speaker">', page)
    assert len(speakers) == 4
    assert re.search(r"User</\w+>\n(<div[^>]*>)?<p[^>]*>Last</p>", page)
    assert unescape(page).count(re.findall(r"\w+", text)[-1]) >= 8


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*HOSTILE, *LINES, "`", "\\", "> ", "- "]), max_size=8), st.booleans()
)
def test_no_mixture_of_markup_reaches_the_next_message(pieces, on_lines):
    page = VIEWER.render(contained(("\n" * on_lines).join(pieces)) + "\n\n## Next\n\n[a] [ref]")
    assert page.endswith("<h2>Next</h2>\n<p>[a] [ref]</p>\n")
    assert not re.search(r"<(script|!--|\?|img|b>)", page)


def test_markdown_changes_no_code_and_nothing_harmless(history):
    code = "`<b>` and $a<b$, <https://example.org>\n\n- ```html\n  <script>\n  ```\n\n1. a\n2. b"
    add_chat(history, code, RICH_ANSWER, title="my_file & C# 1")
    document = exported(history, "md")
    assert document.startswith("# my_file & C# 1\n")
    assert code in document
    assert RICH_ANSWER in document.replace("&lt;", "<")


@pytest.mark.parametrize("kind", ["md", "html"])
def test_years_in_a_list_keep_their_numbers(history, kind):
    add_chat(history, "When?", "1066. Hastings\n1215. Magna Carta\n\n> 3. a\n> 1. b\n> 2. c")
    lists = re.findall(r'<ol(?: start="(\d+)")?', as_viewed(history, kind))
    assert [int(start or 1) for start in lists] == [1066, 1215, 3, 1]


@pytest.mark.parametrize("kind", ["md", "html"])
def test_what_a_readable_export_lacks_is_said(history, kind):
    chat = add_chat(history, "Tea?", "Green.")
    fields = {"details": Details(error=Phrase.verbatim("No memory"))}
    question = history.messages.add(chat.id, None, "user", [Attachment("a", "b")])
    history.messages.add(chat.id, question.id, "assistant", "Bl", **fields)
    document = exported(history, kind)
    assert "No memory" in document
    assert "Other versions of messages are only in the JSON export: 1" in document
    assert "The text of attached files is only in the JSON export" in document


def test_a_formula_that_is_nested_too_deeply_is_exported_as_its_source(history):
    add_chat(history, "?", "$$" + (latex := r"\frac{1}{" * 20 + "x" + "}" * 20) + "$$")
    page = exported(history, "html")
    assert latex in page
    assert "too large to draw" in page


# The interruption may land in a callback of the garbage collector's.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_formula_that_takes_too_long_is_exported_as_its_source(history, monkeypatch):
    monkeypatch.setattr(formulas, "MAX_SECONDS", 0.2)
    monkeypatch.setattr(formulas, "_SECONDS_AFTER_A_TIMEOUT", 60)
    add_chat(history, "?", "$$" + (latex := r"\left(" * 30 + "x" + r"\right)" * 30) + "$$ $y$")
    page = exported(history, "html")
    assert f"$${latex}$$" in page
    assert '<img alt="y"' in page


def test_stored_values_that_json_lacks_are_not_exported(history, tmp_path):
    chat = add_chat(history, "Tea?", "Green.", settings={"system": "Cut \ud83d"})
    details = Details("m", thought_s=float("inf"), usage=Usage(3, ttft_s=float("nan")))
    change_answer(history, chat, details=details)
    inglenook("export", "--format", "json", "-o", path := tmp_path / "all.json")
    (described,) = json.loads(path.read_text(encoding="utf-8"), parse_constant=pytest.fail)
    assert described["messages"][1]["details"]["usage"]["prompt_tokens"] == 3
    history.chats.purge([chat.id])
    assert import_files(history, [path], lambda _: None).messages == 2


def test_the_memory_for_an_export_of_siblings_is_linear(history, tmp_path):
    chat = own_chat("Tea?", "Green.")
    chat["messages"] += [chat["messages"][1] | {"id": f"other{n}"} for n in range(2000)]
    (path := tmp_path / "many.json").write_text(json.dumps(chat))
    import_files(history, [path], lambda _: None)
    tracemalloc.start()
    try:
        documents = {kind: exported(history, kind) for kind in FORMATS}
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert documents["json"].count("Green.") == 2001
    assert peak < 2000 * 5000
