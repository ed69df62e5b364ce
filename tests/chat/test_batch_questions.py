"""However a batch file was saved, it asks the same questions."""

import json
from contextlib import closing
from threading import Event as Cancel

import pytest

from inglenook.chat.batch.files import run_batch
from inglenook.chat.batch.lines import Batch
from inglenook.chat.batch.questions import Questions
from inglenook.core.errors import UserError

PROMPTS = ["你好，请介绍一下绿茶", 'Say "a, b; c"']
LINES = "".join(json.dumps({"prompt": text}, ensure_ascii=False) + "\r\n" for text in PROMPTS)
QUOTED = '"Say ""a, b; c"""'


def asked(tmp_path, name, data):
    (path := tmp_path / name).write_bytes(data)
    with path.open("rb") as file:
        questions = Questions(file, path, "", plain=False)
        return [json.loads(q) if isinstance(q, str) else str(q) for _, q in questions]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.jsonl", LINES, "utf-16"),
        ("a.txt", LINES, "utf-8-sig"),
        ("a.txt", "\r\n\r\n".join(PROMPTS), "utf-16"),
        ("a.txt", "\n".join(PROMPTS), "gbk"),
        ("a.json", json.dumps([{"prompt": PROMPTS[0]}, PROMPTS[1]], indent=2), "utf-8-sig"),
        ("a.csv", "prompt\n" + "\n".join(PROMPTS), "utf-8"),
        ("a.CSV", f"sep=;\nMy questions;\n Prompt ;\n{PROMPTS[0]};\n;\n{QUOTED};", "gbk"),
        ("a.tsv", f"seed\tprompt\n\t{PROMPTS[0]}\n\t{QUOTED}\n", "utf-16"),
    ],
    ids=range(8),
)
def test_the_same_questions_are_asked(tmp_path, name, text, encoding):
    assert asked(tmp_path, name, text.encode(encoding)) == [{"prompt": text} for text in PROMPTS]


def test_a_table_keeps_its_other_columns_and_a_row_that_slipped_fails_alone(tmp_path):
    slipped, whole = asked(tmp_path, "a.csv", b'id,prompt\n1,Tea, please\n2,"Two\nlines"\n')
    assert "more cells than the header" in slipped
    assert whole == {"id": "2", "prompt": "Two\nlines"}


def test_a_tables_settings_are_read_as_a_spreadsheet_writes_them(tmp_path):
    table = b"Prompt;Temperature;Max tokens;SAMPLING;Price\nTea?;0,5;1,000;FALSE;0,5\n"
    settings = {"temperature": "0.5", "max_tokens": "1,000", "sampling": False}
    assert asked(tmp_path, "a.csv", table) == [{"prompt": "Tea?", **settings, "Price": "0,5"}]


def test_a_table_without_prompts_is_refused(tmp_path):
    with pytest.raises(UserError, match="no column called"):
        asked(tmp_path, "a.csv", b"question\nTea?\n")


def test_the_numbers_of_a_list_stay_as_they_were_written(tmp_path):
    item = '{"prompt": "Tea?", "version": 1.10, "amount": 12345678901234567.89}'
    (path := tmp_path / "a.json").write_text(f"[{item}]")
    with path.open("rb") as file:
        questions = Questions(file, path, "", plain=False)
        assert list(questions) == [(1, item)]


def test_a_guessed_encoding_is_named_before_the_model_loads(services, hello_model, tmp_path):
    (path := tmp_path / "a.txt").write_bytes("\n".join(PROMPTS).encode("gbk"))
    batch = Batch(services, services.library.find(str(hello_model)), {})
    with closing(run_batch(batch, path, print, Cancel())) as events:
        assert "a.txt was read as" in str(getattr(next(events), "phrase", ""))


def test_a_column_that_is_taken_for_a_setting_is_named(services, hello_model, tmp_path):
    (path := tmp_path / "a.csv").write_text("City,Prompt,Temperature\nOslo,Coat?,1.5\n")
    batch = Batch(services, services.library.find(str(hello_model)), {})
    with closing(run_batch(batch, path, print, Cancel())) as events:
        assert "“Temperature” sets the model's setting" in str(next(events).phrase)


def test_an_unclosed_quotation_mark_is_named_as_the_cause(tmp_path):
    with pytest.raises(UserError, match="quotation mark"):
        asked(tmp_path, "a.csv", b'id,prompt\n1,"Tea\n2,Coffee\n')
