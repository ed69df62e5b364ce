"""Names, titles and results are shown as they are: never as HTML, and nothing in them is loaded."""

import re
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QImage, QTextDocumentFragment
from PySide6.QtWidgets import QLabel, QListWidget, QTextEdit, QWidget

import inglenook.gui
from inglenook.core.messages import Attachment, Citation, Text, ToolCall, ToolResult
from inglenook.gui.state.downloads import Task
from inglenook.gui.transcript.text_view import TextView

MARKUP = "<h1>x[*]"


def tooltips(window):
    tips = [widget.toolTip() for widget in window.findChildren(QWidget)]
    for box in window.findChildren(QListWidget):
        tips += [box.item(number).toolTip() for number in range(box.count())]
    return {QTextDocumentFragment.fromHtml(tip).toPlainText() for tip in tips if "h1" in tip}


def test_markup_in_names_titles_and_results_is_shown_as_typed(launch, history):
    chat = history.chats.create(f"{MARKUP} title", {})
    file = Attachment(f"{MARKUP} file", MARKUP)
    asked = history.messages.add(chat.id, None, "user", [file, Text(MARKUP)])
    parts = [
        Citation(1, f"{MARKUP} source", f"{MARKUP} passage"),
        ToolCall("1", f"{MARKUP} tool", f'{{"a": "{MARKUP}"}}'),
        ToolResult("1", f"{MARKUP} result"),
        Text(f"{MARKUP} answer [1]"),
    ]
    history.messages.add(chat.id, asked.id, "assistant", parts)
    project = history.projects.create(f"{MARKUP} project", paths=(f"{MARKUP} path",), paused=True)
    app = launch()
    app.state.downloads.add(Task(f"{MARKUP} download", state="paused"))
    app.ui.projects.show(project)
    app.open_chat(chat.title)
    app.state.attachments.add([file], chat.id)
    app.click(f"Tool call: {MARKUP} tool")
    app.click(file.name)
    assert app.dialog().windowHandle().title() == file.name

    tips = "\n".join(tooltips(app.window))
    for kind in ("title", "file", "source", "passage", "path", "download"):
        assert f"{MARKUP} {kind}" in tips
    assert all("<h1>" in tip for tip in tooltips(app.window))
    labels = [label for label in app.window.findChildren(QLabel) if MARKUP in label.text()]
    assert {label.textFormat().name for label in labels} == {"PlainText"}
    texts = "\n".join(box.toPlainText() for box in app.window.findChildren(QTextEdit))
    assert f"{MARKUP} result" in texts
    assert f"{MARKUP} answer" in texts


def test_a_text_view_loads_no_file(qtbot, tmp_path):
    (picture := QImage(10, 300, QImage.Format.Format_RGB32)).fill(0)
    path = str(tmp_path / "tall.png")
    assert picture.save(path)
    qtbot.addWidget(view := TextView("Text"))
    view.show()
    for source in (path, QUrl.fromLocalFile(path).toString()):
        view.setHtml(f'<img src="{source}">')
        assert view.document().size().height() < picture.height()


def test_only_these_files_hand_text_to_what_would_read_it_as_html():
    """Elsewhere, use `label` and `set_tooltip`."""
    root = Path(inglenook.gui.__file__).parent
    risky = re.compile(r"\bQLabel\(|QMessageBox\(|\.(setToolTip|setHtml|setMarkdown|showText)\(")
    files = [path for path in root.rglob("*.py") if risky.search(path.read_text("utf-8"))]
    assert {path.relative_to(root).as_posix() for path in files} == {
        *("widgets/basics.py", "app/bugs.py", "app/tray.py"),
        *("transcript/sources.py", "transcript/markdown_view.py"),  # By `tip_for`.
        *("app/pdf.py", "dialogs/manual.py", "models/repository.py"),  # Our own HTML.
        *("transcript/block_tools.py", "transcript/footer.py", "transcript/text_view.py"),  # Copy.
    }
