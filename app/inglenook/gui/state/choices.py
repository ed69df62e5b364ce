"""The preferences that the window acts on, held in memory so that they apply at once."""

from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from inglenook.gui.state.typed.backlog import Backlog
from inglenook.gui.theme import theme
from inglenook.gui.threads import Threads
from inglenook.gui.throttle import Throttle
from inglenook.storage.preferences import Preferences

DEFAULTS: dict[str, Any] = {
    "check_for_updates": False,
    "default_model": "",
    "default_preset": "",
    "default_tools": [],
    "language": "system",
    "model_titles": True,
    "send_key": "enter",
    "standing_instructions": "",
    "stop_loops": True,
    "tray": False,
    "user_name": "",
}
_SAVE_TYPING_AFTER_MS = 500


class Choices(QObject):
    changed = Signal()

    def __init__(self, preferences: Preferences, threads: Threads, backlog: Backlog) -> None:
        super().__init__(threads)
        self._preferences, self._backlog = preferences, backlog
        self._values = dict(DEFAULTS)
        self._waiting = set[str]()
        self._timer = Throttle(self, _SAVE_TYPING_AFTER_MS, self.save)
        self.is_loaded = False
        threads.call(lambda: {k: preferences.get(k, v) for k, v in DEFAULTS.items()}, self._on_read)

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def set(self, key: str, value: object, *, typing: bool = False) -> None:
        if value != self._values[key]:
            self._values[key] = value
            self._waiting.add(key)
            if typing:
                self._timer.request()
            else:
                self.save()
            self.changed.emit()

    def set_theme(self, choice: str) -> None:
        theme().change_to(choice)
        self._store("theme", choice)

    def set_zoom(self, percent: int) -> None:
        theme().change_to(theme().choice, percent)
        self._store("zoom", theme().zoom)

    def save(self) -> None:
        self._timer.stop()
        while self._waiting:
            self._store(key := self._waiting.pop(), self._values[key])

    def _store(self, key: str, value: Any) -> None:
        typed = value if key == "standing_instructions" else ""
        self._backlog.write(
            ("preference", key), partial(self._preferences.set, key, value), typed, None
        )

    def _on_read(self, values: dict[str, Any]) -> None:
        self._values, self.is_loaded = values, True
        self.changed.emit()
