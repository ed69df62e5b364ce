"""Says so while the open chat is in the trash."""

from inglenook.gui.sidebar.filing import Filing
from inglenook.gui.state.answers import LiveAnswer
from inglenook.gui.state.app_state import AppState
from inglenook.gui.widgets.banner import Banner


class TrashNote(Banner):
    def __init__(self, state: AppState, filing: Filing) -> None:
        super().__init__(closable=False)
        self._chat, self._filing = state.chat, filing
        self._on_chat_page = True
        state.chat.changed.connect(self._update)
        state.answers.began.connect(self._on_began)

    def set_on_chat_page(self, on: bool) -> None:
        self._on_chat_page = on
        self._update()

    def _update(self) -> None:
        chat = self._chat.chat
        text = self.tr("This chat is in the trash. Writing in it brings it back.")
        applies = chat and chat.trashed and self._on_chat_page
        self.keep_telling(text if applies else "", (self.tr("Restore"), self._restore))

    def _restore(self) -> None:
        if chat := self._chat.chat:
            self._filing.change([chat], trashed=False)

    def _on_began(self, live: LiveAnswer) -> None:
        if live.turn.chat.trashed:
            self._filing.change([live.turn.chat], trashed=False)
