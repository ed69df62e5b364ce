"""Run by `test_bad_files` in a process of its own, so that the memory cap is the window's alone."""

import time

from PySide6.QtCore import QMimeData

from tests.gui.conftest import app, launch  # noqa: F401
from tests.support import bad_files
from tests.support.helpers import add_chat

ANSWERS = {
    ">" * 20_000 + " end": "nested too deeply",
    "- " * 20_000 + "end": "nested too deeply",
    "$" + "x^{" * 20_000 + "end$": "longer than 2,000 characters",
    "$$" + "{" * 900 + "}" * 900 + "$$ end": "too large to draw",
}


def causes(driver, history, folder, model):
    """Does each bad thing, and yields what must then be said."""
    for path, cause in (*bad_files.bad_models(folder, model), *bad_files.bad_exports(folder)):
        yield lambda path=path: driver.ui.open_files([path]), cause
    for path, cause in bad_files.bad_documents(folder):
        yield lambda path=path: driver.page.chips.attach([path]), cause
    (paste := QMimeData()).setText("x" * 50_000_000)
    yield lambda: driver.field.insertFromMimeData(paste), "2,000,000 characters"
    for path, cause in bad_files.bad_templates(folder):
        driver.ui.open_files([path])
        yield lambda: (driver.settle(), driver.send("Hi")), cause
    for number, (answer, cause) in enumerate(ANSWERS.items()):
        add_chat(history, "?", answer, title=str(number))
        yield lambda number=number: driver.open_chat(str(number)), cause
        assert "end" in driver.texts[1]


def test_each_is_refused_by_cause(app, history, hello_model, tmp_path):  # noqa: F811
    slowest = 0
    for act, cause in causes(app, history, tmp_path, hello_model):
        began = time.perf_counter()
        act()
        app.wait(lambda cause=cause: app.says(cause))
        slowest = max(slowest, time.perf_counter() - began)
    app.ui.open_files([hello_model])
    app.settle()
    app.send("Hi")
    assert app.texts[-1] == "Hello there."
    print(f"\nslowest: {slowest}")
