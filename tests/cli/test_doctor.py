"""What a user attaches to a bug must tell much of the computer, and nothing of their chats."""

import logging
import os
from contextlib import closing

from inglenook.core.errors import as_user_error
from inglenook.core.logs import MAX_BYTES, start_log
from tests.support.helpers import inglenook
from tests.support.systems import LACKS_CHATGLM


def test_the_report_has_the_engines_and_no_secret(hello_model, monkeypatch, services, user_home):
    monkeypatch.setenv("HF_TOKEN", "hf_confidential")
    inglenook("run", hello_model, "A confidential question", "--chat", "new")
    services.preferences.set("models_folder", str(user_home / "unplugged"))
    report = inglenook("doctor").stdout
    assert report.count(": works") == 3 - LACKS_CHATGLM
    assert "Chats: 1" in report
    assert "HF_TOKEN" in report
    assert f"~{os.sep}unplugged: not there" in report
    assert "confidential" not in report
    assert "Hello" not in report


def test_an_unusable_database_is_reported_and_the_rest_too(home):
    (home / "chats.sqlite").mkdir(parents=True)
    report = inglenook("doctor").stdout
    assert report.count("PROBLEM") == 1
    assert "engine.log" in report


def test_the_log_rotates_and_keeps_no_errors_text(home):
    with closing(start_log("app.log")):
        for _ in range(50):
            logging.warning("x" * (MAX_BYTES // 10))
        try:
            int("confi" + "dential")
        except ValueError as error:
            as_user_error(error)
    logging.basicConfig(handlers=[], force=True)
    logs = sorted(home.glob("logs/*"))
    assert len(logs) == 3
    assert max(log.stat().st_size for log in logs) <= MAX_BYTES
    newest = logs[0].read_text()
    assert "ValueError" in newest
    assert __file__ in newest
    assert "confidential" not in newest
