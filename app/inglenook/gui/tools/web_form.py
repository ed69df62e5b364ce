"""Turns the web tool on, with its search provider and the private addresses that it may reach."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget
from shiboken6 import isValid

from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.dialogs import DISCARDED
from inglenook.gui.widgets.layouts import STRETCH, column, row
from inglenook.gui.widgets.pages import captioned, choice_box
from inglenook.gui.widgets.sheet import Sheet
from inglenook.gui.widgets.text_input import line_input
from inglenook.tools.choices import WebChoices
from inglenook.tools.web.providers import PROVIDERS


def show_web_form(
    state: AppState, parent: QWidget, then: Callable[[], object] = lambda: None
) -> None:
    state.threads.call(
        lambda: state.services.tools.choices.web(),
        lambda web: WebForm(state, parent, web, then).open() if isValid(parent) else None,
    )


class WebForm(Sheet):
    def __init__(
        self, state: AppState, parent: QWidget, web: WebChoices, then: Callable[[], object]
    ) -> None:
        super().__init__(parent, 480)
        self._state, self._then = state, then
        self._provider = choice_box(self.tr("Search with"))
        for key, provider in PROVIDERS.items():
            self._provider.addItem(say(provider.label), key)
        self._provider.setCurrentIndex(max(0, self._provider.findData(web.provider)))
        self._address = line_input(self.tr("Its address"), "https://search.example.org")
        self._address.setText(web.address)
        self._key = line_input(self.tr("API key"))
        self._key.setEchoMode(QLineEdit.EchoMode.Password)
        self._allowed = line_input(
            self.tr("Private addresses that it may reach"), "wiki.local:8080"
        )
        self._allowed.setText(", ".join(web.allowed))
        self._address_part, self._key_part = QWidget(), QWidget()
        column(captioned(self._address), on=self._address_part)
        kept = self.tr("It is kept in the system's keyring. Leave this empty to keep the last one.")
        column(captioned(self._key, kept), on=self._key_part)
        self._news = Banner(closable=False)
        lead = self.tr(
            "The model's searches go to this provider, and a site sees which of its pages are "
            "fetched. You are asked first."
        )
        private = self.tr(
            "This computer and your own network are out of its reach, except for these. "
            "Write host:port, with commas between."
        )
        save = Button(self.tr("Save") if web.on else self.tr("Turn on"), self._save, "primary")
        self.fill(
            self.tr("The web tool"),
            label(lead, "muted", wrap=True),
            captioned(self._provider),
            self._address_part,
            self._key_part,
            captioned(self._allowed, private),
            self._news,
            STRETCH,
            row(STRETCH, Button(self.tr("Cancel"), self.reject), save),
        )
        save.setDefault(True)
        self._provider.currentIndexChanged.connect(self._show_provider)
        self._show_provider()
        self._first = self._typed()
        self.rejected.connect(self._offer_typing_back)

    def _show_provider(self) -> None:
        provider = PROVIDERS[self._provider.currentData()]
        self._address_part.setHidden(bool(provider.address))
        self._key_part.setVisible(provider.needs_key)

    def _typed(self) -> WebChoices:
        allowed = tuple(self._allowed.text().replace("，", " ").replace(",", " ").split())
        address = "" if self._address_part.isHidden() else self._address.text().strip()
        return WebChoices(True, self._provider.currentData(), address, allowed)

    def _save(self) -> None:
        choices, web = self._state.services.tools.choices, self._typed()
        key = None if self._key_part.isHidden() else self._key.text().strip() or None
        self._state.tools.change(
            lambda: choices.set_web(web, key),
            self.while_open(self._on_saved),
            self.while_open(self._news.tell_error),
        )

    def _on_saved(self) -> None:
        self.accept()
        self._then()

    def _offer_typing_back(self) -> None:
        state, window, web, then = self._state, self.main_window(), self._typed(), self._then
        if (web.address, web.allowed) != (self._first.address, self._first.allowed):
            state.undo.offer(say(DISCARDED), lambda: WebForm(state, window, web, then).open())
