"""Adds MCP servers by a form, from an mcp.json, or from other apps. The form also edits one."""

import re
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QScrollArea, QSpinBox, QStackedWidget, QWidget

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.tools.consent import ConsentDialog
from inglenook.gui.tools.wording import brief
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.dialogs import DISCARDED
from inglenook.gui.widgets.layouts import STRETCH, clear, column, row, scrolling
from inglenook.gui.widgets.pages import Elided, captioned, tabs
from inglenook.gui.widgets.sheet import Sheet, control_line
from inglenook.gui.widgets.text_input import TextInput, line_input, text_area, text_of
from inglenook.tools.servers import mcp_json, other_apps
from inglenook.tools.servers.config import ServerConfig, join_command, split_command

_EXAMPLE = '{"mcpServers": {"time": {"command": "uvx", "args": ["mcp-server-time"]}}}'
_PAIR = re.compile(r"\s*([^\s=:]+)\s*[=:]\s*(.*?)\s*")


class ServerForm(Sheet):
    def __init__(self, state: AppState, parent: QWidget, old: ServerConfig | None = None) -> None:
        super().__init__(parent, 520)
        self._state, self._old = state, old
        self._name = line_input(self.tr("Name"), "time")
        self._target = line_input(self.tr("Command or address"), "uvx mcp-server-time")
        self._pairs = TextInput(self.tr("Environment variables or headers"), (2, 5))
        self._pairs.setPlaceholderText("API_KEY=…")
        self._folder = line_input(self.tr("Folder to run in"), self.tr("Optional"))
        self._timeout = QSpinBox(minimum=1, maximum=86_400, value=60)
        self._pasted = text_area(self.tr("The text of an mcp.json"))
        self._pasted.setPlaceholderText(_EXAMPLE)
        self._pasted.setFont(theme().code_font())
        self._found = column(label(self.tr("Looking…"), "muted"), gap=14)
        self._news = Banner(closable=False)
        self._pages = QStackedWidget()
        column(self._found, STRETCH, on=(found := QWidget()), margins=(0, 6, 0, 0))
        for page in (self._form(), self._pasted, found):
            self._pages.addWidget(page)
        titles = self.tr("Form"), self.tr("Paste JSON"), self.tr("From other apps")
        self.tabs = tabs(self.tr("Ways to add a server"), titles, self._show_page)
        self._next = Button(self.tr("Review…"), self._review, "primary")
        buttons = row(STRETCH, Button(self.tr("Cancel"), self.reject), self._next)
        title = self.tr("Edit the server") if old else self.tr("Add an MCP server")
        self.fill(title, self.tabs, self._pages, self._news, buttons)
        self.tabs.setHidden(bool(old))
        self._next.setDefault(True)
        self.prefer_size(560, 500)
        self._name.setFocus()
        if old:
            self._timeout.setValue(round(old.timeout_s))
            pairs = "\n".join(
                f"{name}={value}" for name, value in {**old.env, **old.headers}.items()
            )
            target = old.url or join_command([old.command, *old.args])
            self._set_typed([old.name, target, pairs, old.cwd, ""])
        self._first = self._typed()
        self.rejected.connect(self._offer_typing_back)

    def _form(self) -> QWidget:
        target = self.tr("A program with its arguments, or an address that begins with https://.")
        pairs = self.tr("One NAME=value a line. Secrets are moved to the system's keyring.")
        column(
            captioned(self._name),
            captioned(self._target, target),
            captioned(self._pairs, pairs),
            captioned(self._folder),
            control_line(self._timeout, self.tr("Seconds to wait for a call"), ""),
            STRETCH,
            on=(form := QWidget()),
            gap=12,
            margins=(0, 4, 4, 0),
        )
        return scrolling(QScrollArea(), form)

    def _typed(self) -> list[str]:
        pairs, pasted = text_of(self._pairs), text_of(self._pasted)
        return [text_of(self._name), text_of(self._target), pairs, text_of(self._folder), pasted]

    def _set_typed(self, texts: list[str]) -> None:
        self._name.setText(texts[0])
        self._target.setText(texts[1])
        self._pairs.set_text(texts[2])
        self._folder.setText(texts[3])
        self._pasted.setPlainText(texts[4])

    def _offer_typing_back(self) -> None:
        """The text is kept only in memory, since it may hold a secret."""
        state, window, old = self._state, self.main_window(), self._old
        typed, page = self._typed(), self.tabs.currentIndex()

        def open_again() -> None:
            form = ServerForm(state, window, old)
            form._set_typed(typed)
            form.tabs.setCurrentIndex(page)
            form.open()

        if typed != self._first:
            state.undo.offer(say(DISCARDED), open_again)

    def _show_page(self, number: int) -> None:
        self._pages.setCurrentIndex(number)
        self._news.hide()
        self._next.setVisible(number < 2)
        if number == 2:
            self._state.threads.call(other_apps.found, self.while_open(self._show_found))

    def _show_found(self, apps: list[other_apps.Found]) -> None:
        clear(self._found)
        if not apps:
            none = self.tr("No servers of Claude Desktop, Cursor or LM Studio were found.")
            self._found.addWidget(label(none, "muted", wrap=True))
        for app in apps:
            names = brief(", ".join(server.name for server in app.servers))
            about = label(say(app.problem) if app.problem else names, "small", wrap=True)
            take = Button(self.tr("Review…"), partial(self._ask, list(app.servers)))
            take.setAccessibleName(self.tr("Review the servers of {app}").format(app=app.app))
            take.setEnabled(bool(app.servers))
            line = row(
                column(Elided(app.app), about, Elided(str(app.path), "small"), gap=1), take, grow=0
            )
            self._found.addLayout(line)

    def _review(self) -> None:
        self._news.hide()
        if self._pages.currentIndex():
            read = partial(mcp_json.parse, text_of(self._pasted))
        else:
            read = partial(self._read_form, self._typed(), self._timeout.value())
        self._state.threads.call(
            read, self.while_open(self._ask), self.while_open(self._news.tell_error)
        )

    def _read_form(self, typed: list[str], timeout_s: int) -> list[ServerConfig]:
        name, target, lines, folder, _ = (text.strip() for text in typed)
        if not name or not target:
            raise UserError(
                Phrase("errors", "Give the server a name, and a command or an address.")
            )
        pairs = {}
        for number, line in enumerate(lines.split("\n"), 1):
            if pair := _PAIR.fullmatch(line):
                pairs[pair[1]] = pair[2]
            elif line.strip():
                phrase = Phrase("errors", "Line {number} has no “=”. Write it as NAME=value.")
                raise UserError(phrase, number=number)
        if target.lower().startswith(("http://", "https://")):
            server = ServerConfig(
                name, url=target, headers=pairs, sse=bool(self._old and self._old.sse)
            )
        else:
            command, *arguments = split_command(target)
            server = ServerConfig(name, command, tuple(arguments), pairs, folder)
        server.check()
        return [replace(server, timeout_s=timeout_s)]

    def _ask(self, servers: list[ServerConfig]) -> None:
        taken = self._state.tools.sources.keys() - {self._old.name if self._old else ""}
        ConsentDialog(self, servers, self._add, taken).open()

    def _add(self, servers: list[ServerConfig]) -> None:
        tools, toolbox = self._state.tools, self._state.services.tools
        replaces = self._old.name if self._old else ""

        def store() -> None:
            for server in servers:
                toolbox.servers.put(server, seen=True, replaces=replaces)
            if replaces:
                toolbox.stop(replaces)

        def start() -> None:
            if replaces:
                tools.replace_server(replaces, servers[0].name)
            for server in servers:
                tools.start(server.name)
            if not self.gone:
                self.accept()

        tools.change(store, start, self.while_open(self._news.tell_error))
