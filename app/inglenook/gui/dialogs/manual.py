"""The manual, which comes with the app and so needs no connection."""

import re

from markdown_it import MarkdownIt
from PySide6.QtCore import QLocale, Qt, QUrl
from PySide6.QtGui import QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import QListWidget, QTextBrowser, QWidget

from inglenook.core.files.folders import bundled
from inglenook.gui.app.desktop import open_outside
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.widgets.basics import Button, set_look
from inglenook.gui.widgets.layouts import STRETCH, column, row
from inglenook.gui.widgets.sheet import Sheet
from inglenook.gui.widgets.text_input import line_input
from inglenook.markup.parser import is_safe_link

_CHINESE_GUIDE = "guide.zh_CN.md"
_FIRST = (
    *("window.md", "writing.md", "reading.md", "presets.md", "models.md"),
    *("documents.md", "pictures.md", "projects.md", "tools.md"),
)
_FOR_DEVELOPERS = ("architecture.md", "contributing.md", "glossary.md", "performance.md")


def _read_pages() -> dict[str, str]:
    first = (*[_CHINESE_GUIDE] * QLocale().name().startswith("zh"), *_FIRST)
    paths = sorted(
        bundled("docs").glob("*.md"),
        key=lambda path: (first.index(path.name) if path.name in first else len(first), path.name),
    )
    return {path.name: path.read_text(encoding="utf-8") for path in paths}


class Manual(Sheet):
    def __init__(self, state: AppState, parent: QWidget) -> None:
        super().__init__(parent, 560)
        self._pages: dict[str, str] = {}
        self._listed: list[str] = []
        self._name = ""
        self.search = line_input(self.tr("Search the manual"), self.tr("Search the manual"))
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.list.setTextElideMode(Qt.TextElideMode.ElideNone)
        set_look(self.list, "plain")
        self.list.setAccessibleName(self.tr("Pages"))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for widget in (self.search, self.list):
            widget.setFixedWidth(theme().px(230))
        self.text = QTextBrowser(openLinks=False, searchPaths=[str(bundled("docs"))])
        self.text.setAccessibleName(self.tr("Manual"))
        close = Button(self.tr("Close"), self.reject)
        close.setAutoDefault(False)  # Enter goes to the next match.
        body = row(column(self.search, self.list), self.text, gap=18)
        self.fill(self.tr("Manual"), body, row(STRETCH, close)).setStretchFactor(body, 1)
        self.prefer_size(970, 680)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        self.search.textChanged.connect(self._list_pages)
        self.search.returnPressed.connect(self._find_next)
        self.list.currentRowChanged.connect(self._on_chosen)
        self.text.anchorClicked.connect(self._follow)
        self.search.setFocus()
        state.threads.start(lambda *_: _read_pages(), on_result=self.while_open(self._on_read))

    def _on_read(self, pages: dict[str, str]) -> None:
        self._pages = pages
        self._list_pages()

    def _list_pages(self) -> None:
        query = self.search.text().strip().casefold()
        self._listed = [
            name
            for name, text in self._pages.items()
            if name not in _FOR_DEVELOPERS and query in text.casefold()
        ]
        self.list.blockSignals(True)
        self.list.clear()
        self.list.addItems(
            [self._pages[name].partition("\n")[0].lstrip("# ") for name in self._listed]
        )
        self.list.blockSignals(False)
        self.list.setCurrentRow(self._listed.index(self._name) if self._name in self._listed else 0)
        if not self._listed:
            self._name = ""
            self.text.setPlainText(self.tr("Nothing found"))

    def _on_chosen(self, number: int) -> None:
        if number >= 0:
            self._show(self._listed[number])
            self.text.moveCursor(QTextCursor.MoveOperation.Start)
            self._find_next()

    def _find_next(self) -> None:
        if (query := self.search.text().strip()) and not self.text.find(query):
            self.text.moveCursor(QTextCursor.MoveOperation.Start)
            self.text.find(query)

    def _show(self, name: str) -> None:
        if name == self._name:
            return
        self._name, colours, document = name, theme().colours, self.text.document()
        document.setDefaultStyleSheet(
            "h1 { font-size: x-large } h2 { font-size: large; margin-top: 22px }"
            "h3 { font-size: medium } pre { white-space: pre-wrap } p, li { line-height: 125% }"
            "table { border-collapse: collapse } th { text-align: left }"
            f"td, th {{ padding: 5px 8px; border-bottom: 1px solid {colours['line']} }}"
        )
        markdown = MarkdownIt("js-default")
        markdown.add_render_rule("image", lambda *_: "")  # The reader has the window itself.
        self.text.setHtml(markdown.render(self._pages[name]))

    def _follow(self, url: QUrl) -> None:
        name = url.fileName() or self._name
        if is_safe_link(url.toString()) and url.scheme():
            open_outside(url)
        elif name in self._pages:
            if name in self._listed:
                self.list.setCurrentRow(self._listed.index(name))
            self._show(name)
            self._scroll_to(url.fragment())

    def _scroll_to(self, anchor: str) -> None:
        document = self.text.document()
        block = document.begin()
        while block.isValid():
            words = re.sub(r"[^\w\- ]", "", block.text().lower()).replace(" ", "-")
            if block.blockFormat().headingLevel() and words == anchor:
                top = document.documentLayout().blockBoundingRect(block).top()
                self.text.verticalScrollBar().setValue(int(top))
            block = block.next()
