"""What an empty chat shows: a greeting, and presets to start from."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from inglenook.chat.presets import NEEDS_CHINESE, Preset
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import logo, theme
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, label, set_tooltip
from inglenook.gui.widgets.layouts import STRETCH, clear, column, row
from inglenook.library.catalog import catalog, entry_for
from inglenook.library.local_model import LocalModel

_MAX_PRESETS = 6
_OFFLINE_TOOLS = ("python", "files")
_ROOMY_HEIGHT, _GREETING_HEIGHT = 330, 100


class Welcome(QWidget):
    more_wanted = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._shown: tuple[list[Preset], bool] | None = None
        self._buttons: list[tuple[Button, Preset]] = []
        self._mark = label()
        self._mark.setPixmap(logo().pixmap(52, 52))
        title = label(self.tr("What's on your mind?"), "title", wrap=True)
        self._promise = promise = label(look="muted", wrap=True)
        self.show_destination("")
        for widget in (self._mark, title, promise):
            widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._presets = QWidget()
        self._lines = column(on=self._presets)
        column(STRETCH, self._mark, 4, title, promise, 16, self._presets, STRETCH, on=self)
        self.setMinimumHeight(1)
        state.models.changed.connect(self._show_presets)
        state.chat_preset.changed.connect(self._show_presets)
        self._show_presets()

    def show_destination(self, host: str) -> None:
        if host:
            text = self.tr("This model runs on a server, which sees what you say.")
        elif any(name.partition("/")[0] not in _OFFLINE_TOOLS for name in self._state.chat.tools):
            text = self.tr("The model runs on this computer, but its tools can send data out.")
        else:
            text = self.tr("Everything you say stays on this computer.")
        self._promise.setText(text)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        self._mark.setVisible(self.height() > theme().px(_ROOMY_HEIGHT))
        self._presets.setVisible(
            self.height() > self._presets.sizeHint().height() + theme().px(_GREETING_HEIGHT)
        )

    def _offered(self) -> list[Preset]:
        state = self._state
        lacks_chinese = (model := state.models.current) and _lacks_chinese(model)
        return [p for p in state.presets.all() if not (lacks_chinese and p.key == NEEDS_CHINESE)]

    def _show_presets(self) -> None:
        offered, chosen = self._offered(), self._state.chat_preset.preset
        has_more = len(offered) > _MAX_PRESETS
        shown = offered[: _MAX_PRESETS - has_more]
        if chosen and chosen not in shown:
            shown = [chosen, *shown[: _MAX_PRESETS - has_more - 1]]
        if (shown, has_more) != self._shown:
            self._shown = shown, has_more
            clear(self._lines)
            self._buttons = [(self._chip(preset), preset) for preset in shown]
            buttons = [button for button, _preset in self._buttons]
            if has_more:
                buttons.append(Button(self.tr("More presets…"), self.more_wanted.emit, "chip"))
            for first in range(0, len(buttons), 2):
                self._lines.addLayout(row(STRETCH, *buttons[first : first + 2], STRETCH))
        for button, preset in self._buttons:
            button.setChecked(preset == chosen)

    def _chip(self, preset: Preset) -> Button:
        room = theme().px(190)
        name = self.fontMetrics().elidedText(say(preset.name), Qt.TextElideMode.ElideRight, room)
        button = Button(name, partial(self._toggle, preset), "chip")
        button.setCheckable(True)
        set_tooltip(button, preset.system[:400] or say(preset.name))
        return button

    def _toggle(self, preset: Preset) -> None:
        own = self._state.chat_preset
        own.choose(None if preset == own.preset else preset)


def _lacks_chinese(model: LocalModel) -> bool:
    """As far as the catalog knows it, or others of its family."""

    def family(name: str) -> list[str]:
        return name.casefold().split()[:1]

    own = entry_for(model)
    entries = [own] if own else [e for e in catalog() if family(e.name) == family(model.name)]
    return bool(entries) and not any(entry.merit.get("zh") for entry in entries)
