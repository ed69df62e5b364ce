"""What can be done, in one click, about a failure of the hub."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QUrl
from PySide6.QtWidgets import QLineEdit, QWidget

from inglenook.core.errors import HubUnreachableError, TokenNeededError, UserError
from inglenook.core.network.hosts import without_password
from inglenook.gui.app.desktop import open_outside
from inglenook.gui.state.app_state import AppState
from inglenook.gui.widgets.banner import Offer
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.dialogs import show_dialog
from inglenook.gui.widgets.layouts import STRETCH, column, row
from inglenook.gui.widgets.text_input import line_input
from inglenook.library.hub.queries import save_token
from inglenook.library.hub.references import host_of, hub_address, mirror_address


class Remedies(QObject):
    def __init__(self, state: AppState, owner: QWidget) -> None:
        super().__init__(owner)
        self._state = state
        self._owner = owner

    def offer_for(self, error: UserError, retry: Callable[[], object]) -> Offer | None:
        downloads = self._state.downloads
        wanted = not downloads.mirror

        def switch() -> None:
            downloads.use_mirror(wanted)
            retry()

        if isinstance(error, HubUnreachableError):
            if downloads.mirror:
                return self.tr("Stop using the mirror"), switch
            return self.tr("Use {mirror}").format(mirror=host_of(mirror_address())), switch
        if isinstance(error, TokenNeededError) or error.phrase.values.get("status") == 401:
            repo = str(error.phrase.values.get("repo", ""))
            return self.tr("Enter a token…"), lambda: self._ask_for_token(repo, retry)
        return None

    def _ask_for_token(self, repo: str, retry: Callable[[], object]) -> None:
        field = line_input(self.tr("Access token"), "hf_…")
        field.setEchoMode(QLineEdit.EchoMode.Password)
        links = row(
            Button(self.tr("1. Accept the model's terms"), lambda: _visit(repo)),
            Button(self.tr("2. Create a token"), lambda: _visit("settings/tokens")),
            STRETCH,
        )
        promise = self.tr(
            "A token that can only read is enough. It is kept in Hugging Face's folder on this "
            "computer, and sent to {host} alone."
        ).format(host=host_of(hub_address()))
        body = QWidget()
        column(links, field, label(promise, "small", wrap=True), on=body, gap=10)

        def save() -> None:
            token = field.text().strip()
            self._state.threads.start(
                lambda _report, cancel: save_token(token, cancel), on_result=lambda _: retry()
            )

        show_dialog(
            self._owner, self.tr("Your Hugging Face token"), body, [(self.tr("Save"), save)]
        )
        field.setFocus()


def _visit(page: str) -> None:
    open_outside(QUrl(f"{without_password(hub_address())}/{page}"))
