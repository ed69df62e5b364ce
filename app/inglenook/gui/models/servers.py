"""Adds and removes the servers whose models can be used from here."""

from collections.abc import Callable
from functools import partial
from threading import Event as Cancel

from PySide6.QtWidgets import QLineEdit, QWidget

from inglenook.engines.remote.endpoint import Endpoint
from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, IconButton, label
from inglenook.gui.widgets.dialogs import DISCARDED
from inglenook.gui.widgets.layouts import STRETCH, clear, column, row
from inglenook.gui.widgets.pages import Elided, tab_before
from inglenook.gui.widgets.sheet import Sheet
from inglenook.gui.widgets.text_input import line_input


class ServersDialog(Sheet):
    def __init__(self, state: AppState, parent: QWidget) -> None:
        super().__init__(parent, 520)
        self._state = state
        self._servers = state.services.library.servers
        self._asking = Cancel()
        self._list = column(gap=4)
        self.address = line_input(self.tr("Server's address"), "http://192.168.1.20:8000/v1")
        self.key = line_input(self.tr("API key"), self.tr("API key, if it needs one"))
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.news = Banner(closable=False)
        add = Button(
            self.tr("Add"), lambda: self._ask(self.address.text(), self.key.text()), "primary"
        )
        lead = self.tr(
            "Use the models of vLLM, llama-server, Ollama or any server with OpenAI's API. A chat "
            "with one of them is sent to that server."
        )
        keys = self.tr(
            "A key is kept in the system's keyring. Write $NAME to read it from a variable."
        )
        self.fill(
            self.tr("Models on other servers"),
            label(lead, "muted", wrap=True),
            self._list,
            column(self.address, self.key, label(keys, "small", wrap=True), gap=6),
            self.news,
            STRETCH,
            row(STRETCH, Button(self.tr("Close"), self.reject), add),
        )
        add.setDefault(True)
        self.address.setFocus()
        self.finished.connect(lambda: self._asking.set())
        self.rejected.connect(self._offer_typing_back)
        self._read()

    def _offer_typing_back(self) -> None:
        """Offers to undo closing. The text is kept only in memory, since it may hold a secret."""
        state, window = self._state, self.main_window()
        address, key = self.address.text(), self.key.text()

        def open_again() -> None:
            dialog = ServersDialog(state, window)
            dialog.address.setText(address)
            dialog.key.setText(key)
            dialog.open()

        if address or key:
            state.undo.offer(say(DISCARDED), open_again)

    def _read(self) -> None:
        self._state.threads.call(self._servers.all, self.while_open(self._show))

    def _show(self, servers: dict[Endpoint, list[str]]) -> None:
        clear(self._list)
        buttons = []
        for endpoint, names in servers.items():
            again = self.tr("Ask {host} for its models again").format(host=endpoint.host)
            remove = self.tr("Remove {host}").format(host=endpoint.host)
            buttons += [
                IconButton("again", again, partial(self._ask, endpoint.address, "")),
                IconButton("close", remove, partial(self._remove, endpoint)),
            ]
            count = label(self.tr("Models: {count}").format(count=len(names)), "small")
            line = row(column(Elided(endpoint.address), count, gap=1), *buttons[-2:], gap=2, grow=0)
            self._list.addLayout(line)
        tab_before(self.address, buttons)

    def _ask(self, address: str, key: str) -> None:
        self._asking.set()
        self.news.tell(self.tr("Asking for its models…"))
        work = partial(self._servers.add, address, key.strip())
        self._asking = self._state.threads.query(work, self._on_added, self.news.tell_error)

    def _on_added(self, names: list[str]) -> None:
        self.address.clear()
        self.key.clear()
        self.news.tell(
            self.tr("Models added to your list: {count}").format(count=len(names)), done=True
        )
        self._state.installed_models.refresh()
        self._read()

    def _remove(self, endpoint: Endpoint) -> None:
        state = self._state
        for model in state.installed_models.all:
            if model.server and model.server[0] == endpoint:
                state.models.unload(model.path)
                state.models.deselect(model)

        def restore(undo: Callable[[], None]) -> None:
            state.threads.start(lambda *_: undo(), on_end=refresh)

        def offer(undo: Callable[[], None]) -> None:
            text = self.tr("{host} was removed.").format(host=endpoint.host)
            step = state.undo.record(text, partial(restore, undo))
            if not self.gone:
                self.news.tell(text, (self.tr("Undo"), partial(state.undo.undo, step)))

        read = self.while_open(lambda _: self._read())

        def refresh() -> None:
            state.installed_models.refresh()
            read(None)

        self.news.hide()
        state.threads.start(
            lambda *_: self._servers.remove(endpoint), on_result=offer, on_end=refresh
        )
