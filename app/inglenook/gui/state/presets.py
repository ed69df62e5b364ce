"""The presets on offer: the user's own, then the built-in ones."""

from PySide6.QtCore import QObject, Signal

from inglenook.chat.presets import BUILT_IN, Preset, delete_preset, own_presets, save_preset
from inglenook.core.setting_types import Values
from inglenook.gui.workers import Workers
from inglenook.storage.preferences import Preferences


class Presets(QObject):
    changed = Signal()

    def __init__(self, preferences: Preferences, workers: Workers) -> None:
        super().__init__(workers)
        self._preferences = preferences
        self._workers = workers
        self.own: list[Preset] = []
        self._refresh()

    def all(self) -> list[Preset]:
        return [*self.own, *BUILT_IN]

    def save(self, name: str, settings: Values) -> None:
        self._workers.call(lambda: save_preset(self._preferences, name, settings))
        self._refresh()

    def delete(self, name: str) -> None:
        self._workers.call(lambda: delete_preset(self._preferences, name))
        self._refresh()

    def _refresh(self) -> None:
        self._workers.call(lambda: own_presets(self._preferences), self._show)

    def _show(self, presets: list[Preset]) -> None:
        if presets != self.own:
            self.own = presets
            self.changed.emit()
