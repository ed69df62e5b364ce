"""The switch for the server and its addresses, above a tab for each of its other parts."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QScrollArea, QStackedWidget, QWidget

from inglenook.gui.serving.access import AccessTab
from inglenook.gui.serving.clients import ClientsTab
from inglenook.gui.serving.requests import RequestsTab
from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, IconButton, copy_text, label
from inglenook.gui.widgets.layouts import STRETCH, column, frame, row, scrolling
from inglenook.gui.widgets.pages import tabs
from inglenook.gui.widgets.sheet import Sheet, control_line
from inglenook.gui.widgets.switch import Switch


class ServingDialog(Sheet):
    def __init__(self, state: AppState, parent: QWidget) -> None:
        super().__init__(parent, 620)
        self._serving = serving = state.serving
        self.switch = Switch()
        self.address, self.root = label(look="strong"), label(look="strong")
        self.load = label(look="small", wrap=True)
        self._card = frame("card")
        addresses = row(
            self._copyable(self.address, "OpenAI", self.tr("Copy the address")),
            self._copyable(
                self.root,
                "Anthropic, Ollama",
                self.tr("Copy the address for Anthropic's and Ollama's clients"),
            ),
            gap=20,
        )
        column(addresses, self.load, on=self._card, gap=6, margins=12)
        self.problem = Banner(closable=False)
        self.access = AccessTab(state, self.while_open)
        self.clients = ClientsTab(state, self.while_open)
        self.requests = RequestsTab(serving)
        pages = QStackedWidget()
        for page in (self.access, self.clients, self.requests):
            pages.addWidget(scrolling(QScrollArea(), page))
        titles = self.tr("Access"), self.tr("Models and set-up"), self.tr("Requests")
        self.tabs = tabs(self.tr("Parts of the server's page"), titles, pages.setCurrentIndex)
        explanation = self.tr(
            "Other programs can then use your models through OpenAI's, Anthropic's or Ollama's "
            "API. Your own messages go first."
        )
        close = Button(self.tr("Close"), self.reject)
        self.fill(
            self.tr("Server for other apps"),
            control_line(self.switch, self.tr("Run the server"), explanation),
            self._card,
            self.problem,
            self.tabs,
            pages,
            row(STRETCH, close),
        ).setStretchFactor(pages, 1)
        self.prefer_size(640, 720)
        self.switch.clicked.connect(self._on_switched)
        self.finished.connect(self.access.keep_typed)
        serving.changed.connect(self._show_state)
        self._show_state()

    def _copyable(self, address: QLabel, dialects: str, action: str) -> QWidget:
        address.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        copy = IconButton("copy", action, lambda: copy_text(address.text()))
        named = column(label(dialects, "small"), address, gap=0)
        row(named, copy, STRETCH, on=(both := QWidget()))
        return both

    def _on_switched(self, on: bool) -> None:
        self._serving.switch(on, self.access.port.value(), self.access.new_key())

    def _show_state(self) -> None:
        serving, (active, waiting) = self._serving, self._serving.counts
        self.switch.setChecked(serving.wanted)
        self._card.setVisible(bool(serving.address))
        self.address.setText(serving.address)
        self.root.setText(serving.address.removesuffix("/v1"))
        lines = [
            self.tr("{active} active, {waiting} waiting").format(active=active, waiting=waiting)
        ]
        if serving.network_addresses:
            others = ", ".join(serving.network_addresses)
            lines.append(self.tr("From other computers: {addresses}").format(addresses=others))
        self.load.setText("\n".join(lines))
        self.problem.keep_telling(say(serving.error.phrase) if serving.error else "", problem=True)
