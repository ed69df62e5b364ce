"""One MCP server: its state, tools, log and command."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QStackedWidget, QWidget

from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.tools.consent import review_server
from inglenook.gui.tools.server_form import ServerForm
from inglenook.gui.tools.wording import effect_of, show_state
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.dialogs import show_dialog
from inglenook.gui.widgets.layouts import STRETCH, row
from inglenook.gui.widgets.pages import Elided, joined, tabs
from inglenook.gui.widgets.sheet import Sheet
from inglenook.gui.widgets.text_input import text_of, text_reader
from inglenook.tools.servers.config import ServerConfig

_LOG_EVERY_MS = 1000
_AT_WORK = ("starting", "signing_in", "ready")


class ServerDetails(Sheet):
    def __init__(self, state: AppState, parent: QWidget, name: str) -> None:
        super().__init__(parent, 520)
        self._state, self._name, self._toolbox = state, name, state.services.tools
        self._config: ServerConfig | None = None
        self._badge, self._problem = label(), Banner(closable=False)
        titles = self.tr("Tools"), self.tr("Log"), self.tr("Command")
        self._tools, self._log, self._command = readers = [text_reader(each) for each in titles]
        self._tools.setPlaceholderText(self.tr("Its tools show once it has started."))
        self._log.setPlaceholderText(self.tr("It has logged nothing."))
        pages = QStackedWidget()
        for reader in readers:
            pages.addWidget(reader)
        for reader in readers[1:]:
            reader.setFont(theme().code_font())
        self.tabs = tabs(self.tr("About the server"), titles, pages.setCurrentIndex)
        self._run = Button("", self._start_or_stop)
        self._sign_out = Button(self.tr("Sign out"), self._leave)
        edit, remove = (
            Button(self.tr("Edit…"), self._edit),
            Button(self.tr("Remove…"), self._remove),
        )
        close = Button(self.tr("Close"), self.reject)
        head = row(Elided(name, "strong"), self._badge, STRETCH, self._sign_out, self._run)
        head.setAlignment(self._badge, Qt.AlignmentFlag.AlignVCenter)
        buttons = row(edit, remove, STRETCH, close)
        self.fill(self.tr("MCP server"), head, self._problem, self.tabs, pages, buttons)
        close.setDefault(True)
        self.tabs.setFocus()
        self._sign_out.hide()
        self.prefer_size(600, 480)
        timer = QTimer(self, interval=_LOG_EVERY_MS)
        timer.timeout.connect(self._read)
        timer.start()
        state.tools.changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        if not (source := self._state.tools.sources.get(self._name)):
            self.reject()
            return
        show_state(self._badge, source)
        problem = say(source.problem) if source.problem and source.state != "unseen" else ""
        self._problem.keep_telling(problem, problem=source.state == "failed")
        self._run.show_as(self.tr("Stop") if source.state in _AT_WORK else self.tr("Start"))
        described = "\n\n".join(
            f"{joined(each.own_name, effect_of(each))}\n{each.tool.description.strip()}".strip()
            for each in source.tools
        )
        for reader, text in ((self._tools, described), (self._command, source.command)):
            if text != text_of(reader):
                reader.setPlainText(text)
        self._read()

    def _read(self) -> None:
        toolbox, name = self._toolbox, self._name
        self._state.threads.call(
            lambda: (toolbox.log(name), toolbox.servers.all().get(name)),
            self.while_open(self._show),
        )

    def _show(self, found: tuple[str, ServerConfig | None]) -> None:
        log, self._config = found
        self._sign_out.setVisible(bool(self._config and self._config.url))
        if log != self._log.property("shown") and not self._log.textCursor().hasSelection():
            bar = self._log.verticalScrollBar()
            place = None if bar.value() == bar.maximum() else bar.value()
            self._log.setProperty("shown", log)
            self._log.setPlainText(log)
            bar.setValue(bar.maximum() if place is None else place)

    def _start_or_stop(self) -> None:
        tools = self._state.tools
        if (now := tools.sources[self._name].state) == "unseen":
            review_server(self._state, self, self._name)
        else:
            (tools.stop if now in _AT_WORK else tools.start)(self._name)

    def _leave(self) -> None:
        self._state.tools.change(partial(self._toolbox.sign_out, self._name))

    def _edit(self) -> None:
        if self._config and (window := self.parentWidget()):
            self.reject()
            ServerForm(self._state, window, self._config).open()

    def _remove(self) -> None:
        text = self.tr("{name} is stopped, and its secrets and approvals are erased.")
        tools, name = self._state.tools, self._name
        remove = partial(
            tools.change, partial(self._toolbox.remove, name), partial(tools.replace_server, name)
        )
        body = label(text.format(name=self._name), wrap=True)
        offers = [(self.tr("Remove"), remove)]
        show_dialog(self, self.tr("Remove the server?"), body, offers, safe_default=True)
