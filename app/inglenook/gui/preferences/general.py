"""The look, the language, the send key, the tray and updates."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QSystemTrayIcon, QWidget

from inglenook.core.network.hosts import without_password
from inglenook.core.phrases import Phrase
from inglenook.gui.preferences.controls import choice_line, toggle_line
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import ZOOM_RANGE, theme
from inglenook.gui.translation import LANGUAGES, is_in_use, say_in
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import key_text, label
from inglenook.gui.widgets.layouts import STRETCH, column
from inglenook.gui.widgets.text_input import TextInput
from inglenook.library.updates import releases_page

_RESTART = Phrase("preferences", "Restart now")
_AFTER_RESTART = Phrase(
    "preferences", "The language changes after a restart, which comes back to this chat and draft."
)
_TEMPORARY_ENDS = Phrase(
    "preferences", "The language changes after a restart, which ends this temporary chat."
)


class GeneralPage(QWidget):
    def __init__(self, state: AppState, restart: Callable[[], object]) -> None:
        super().__init__()
        self._state, self._restart = state, restart
        choices, system = state.choices, {"system": self.tr("Follow the system")}
        themes = system | {"light": self.tr("Light"), "dark": self.tr("Dark")}
        steps = sorted({*range(ZOOM_RANGE[0], ZOOM_RANGE[1] + 1, 10), theme().zoom})
        sizes = {percent: f"{percent}%" for percent in steps}
        keys = {key: key_text(key) for key in ("enter", "ctrl+enter")}
        has_tray = QSystemTrayIcon.isSystemTrayAvailable()
        tray = self.tr("Closing the window leaves Inglenook there, ready for a quick question.")
        shortcut = self.tr("To ask from anywhere, have a shortcut of your desktop run: {command}")
        hint = label(shortcut.format(command="inglenook --quick"), "small", wrap=True)
        page = without_password(releases_page()).partition("://")[2].partition("/")[0]
        asks = self.tr("Asks {page} for the latest version. Nothing is installed without you.")
        self._restart_offer = Banner(closable=False, look="card")
        column(
            choice_line(self.tr("Theme"), "", themes, theme().choice, choices.set_theme),
            choice_line(self.tr("Text size"), "", sizes, theme().zoom, choices.set_zoom),
            choice_line(
                self.tr("Language"), "", system | LANGUAGES, choices["language"], self._set_language
            ),
            self._restart_offer,
            choice_line(
                self.tr("Send with"),
                self.tr("Shift+Enter always breaks the line."),
                keys,
                choices["send_key"],
                self._set_send_key,
            ),
            toggle_line(
                self.tr("Stay in the tray"),
                tray if has_tray else self.tr("This desktop has no tray."),
                choices["tray"],
                partial(choices.set, "tray"),
                possible=has_tray,
            ),
            hint,
            toggle_line(
                self.tr("Check for updates daily"),
                asks.format(page=page) if page else self.tr("This copy has no releases page."),
                choices["check_for_updates"],
                partial(choices.set, "check_for_updates"),
                possible=bool(page),
            ),
            STRETCH,
            on=self,
            gap=18,
        )
        self._offer_restart()

    def _set_language(self, choice: str) -> None:
        self._state.choices.set("language", choice)
        self._offer_restart()

    def _offer_restart(self) -> None:
        if is_in_use(choice := self._state.choices["language"]):
            self._restart_offer.hide()
        else:
            text = say_in(choice, _TEMPORARY_ENDS if self._state.chat.temporary else _AFTER_RESTART)
            self._restart_offer.tell(text, (say_in(choice, _RESTART), self._restart))

    def _set_send_key(self, key: str) -> None:
        TextInput.enter_submits = key == "enter"
        self._state.choices.set("send_key", key)
