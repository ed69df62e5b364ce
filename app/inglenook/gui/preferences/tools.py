"""MCP servers, what the built-in tools may reach, and what runs unasked."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QApplication, QBoxLayout, QSpinBox, QWidget
from shiboken6 import isValid

from inglenook.gui.preferences.controls import toggle_line
from inglenook.gui.state.app_state import AppState
from inglenook.gui.tools.server_details import ServerDetails
from inglenook.gui.tools.server_form import ServerForm
from inglenook.gui.tools.web_form import show_web_form
from inglenook.gui.tools.wording import brief, show_state, target_of
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, IconButton, label
from inglenook.gui.widgets.file_dialogs import ask_for_folder
from inglenook.gui.widgets.layouts import STRETCH, clear, column, row
from inglenook.gui.widgets.pages import Elided, joined, tab_after, tab_stops
from inglenook.gui.widgets.sheet import control_line
from inglenook.tools.choices import MAX_STEPS, WebChoices
from inglenook.tools.source import Source
from inglenook.tools.web.providers import PROVIDERS


class _Shown(NamedTuple):
    servers: list[Source]
    folders: list[Path]
    web: WebChoices
    always: list[str]


class ToolsPage(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._shown: _Shown | None = None
        self._servers, self._folders, self._web, self._always = (column(gap=6) for _ in range(4))
        self._options = column(gap=12)
        self._add = Button(self.tr("Add a server…"), lambda: ServerForm(state, self).open())
        grant = Button(self.tr("Grant a folder…"), self._ask_for_folder)
        column(
            _section(self.tr("MCP servers"), self._servers, row(self._add, STRETCH)),
            _section(self.tr("Folders for the Files tool"), self._folders, row(grant, STRETCH)),
            _section(self.tr("The web tool"), self._web),
            _section(self.tr("Approval"), self._options, self._always),
            STRETCH,
            on=self,
            gap=22,
        )
        state.tools.changed.connect(self._read)
        state.tools.refresh()
        choices = state.services.tools.choices
        state.threads.call(
            lambda: (choices.asks_always(), choices.max_steps()),
            lambda values: self._show_options(*values) if isValid(self) else None,
        )

    def _read(self) -> None:
        choices = self._state.services.tools.choices
        servers = [source for source in self._state.tools.sources.values() if not source.built_in]
        self._state.threads.call(
            lambda: _Shown(servers, choices.folders(), choices.web(), choices.always()),
            lambda shown: self._show(shown) if isValid(self) else None,
        )

    def _show_options(self, asks_always: bool, max_steps: int) -> None:
        choices, call = self._state.services.tools.choices, self._state.threads.call
        steps = QSpinBox(minimum=1, maximum=MAX_STEPS, value=max_steps)
        steps.setKeyboardTracking(False)
        steps.valueChanged.connect(lambda count: call(partial(choices.set_max_steps, count)))
        self._options.addLayout(
            toggle_line(
                self.tr("Ask for tools that only read, too"),
                self.tr("Others ask anyway, until you allow them."),
                asks_always,
                lambda on: call(partial(choices.set_asks_always, on)),
            )
        )
        limit = self.tr("After that many, the model has to answer.")
        self._options.addLayout(
            control_line(steps, self.tr("Steps with tools in an answer"), limit)
        )
        self._order_tabs()

    def _show(self, shown: _Shown) -> None:
        if shown == self._shown:
            return
        self._shown, choices = shown, self._state.services.tools.choices
        focused = self.window().focusWidget() or QApplication.focusWidget()
        had_focus = focused.accessibleName() if focused and self.isAncestorOf(focused) else ""
        for lines in (self._servers, self._folders, self._web, self._always):
            clear(lines)
        for source in shown.servers:
            self._servers.addLayout(self._server_line(source))
        if not shown.servers:
            what = self.tr("They give models more tools, such as your calendar or a database.")
            self._servers.addWidget(label(what, "small", wrap=True))
        for folder in shown.folders:
            name = self.tr("Take back {name}").format(name=folder)
            self._folders.addLayout(
                self._granted(str(folder), name, partial(choices.revoke, folder))
            )
        self._web.addLayout(self._web_line(shown.web))
        if shown.always:
            self._always.addSpacing(6)
            self._always.addWidget(label(self.tr("Always allowed:"), "muted"))
        for key in shown.always:
            name = self.tr("Ask again for {name}").format(name=key)
            self._always.addLayout(self._granted(key, name, partial(choices.ask_again, key)))
        self._order_tabs()
        if had_focus:
            same = (stop for stop in tab_stops(self) if stop.accessibleName() == had_focus)
            next(same, self._add).setFocus()

    def _order_tabs(self) -> None:
        stops = tab_stops(self)
        tab_after(self._add, stops)  # Puts them all where it is, and then it among them.
        tab_after(stops[0], stops[1:])

    def _server_line(self, source: Source) -> QBoxLayout:
        show = Button(
            self.tr("Details…"), lambda: ServerDetails(self._state, self, source.name).open()
        )
        show.setAccessibleName(self.tr("Details of {name}").format(name=source.name))
        head = row(Elided(source.name), badge := label(), STRETCH)
        count = self.tr("Tools: {count:,}").format(count=len(source.tools)) if source.tools else ""
        about: QWidget = Elided(joined(count, target_of(source)), "small")
        if source.state == "failed" and source.problem:
            about = label(brief(say(source.problem)), "small", wrap=True)
        line = row(column(head, about, gap=1), show, gap=16, grow=0)
        badge.setParent(self)
        show_state(badge, source)
        return line

    def _web_line(self, web: WebChoices) -> QBoxLayout:
        state, provider = self._state, PROVIDERS.get(web.provider)
        change = Button(self.tr("Set up…"), lambda: show_web_form(state, self))
        if not web.on:
            return row(Elided(self.tr("It is off."), "muted"), change, grow=0)
        turn_off = partial(state.services.tools.choices.set_web, replace(web, on=False))
        text = self.tr("It searches with {name}.").format(
            name=say(provider.label) if provider else "?"
        )
        off = Button(self.tr("Turn off"), partial(state.tools.change, turn_off))
        return row(Elided(text), off, change, grow=0)

    def _granted(self, text: str, name: str, take_back: Callable[[], object]) -> QBoxLayout:
        act = partial(self._state.tools.change, take_back)
        return row(Elided(text), IconButton("close", name, act, size=28), grow=0)

    def _ask_for_folder(self) -> None:
        tools, choices = self._state.tools, self._state.services.tools.choices
        title = self.tr("Grant a folder")
        ask_for_folder(self, title, lambda path: tools.change(partial(choices.grant, path)))


def _section(title: str, *lines: QBoxLayout) -> QBoxLayout:
    return column(label(title, "section"), *lines, gap=6)
