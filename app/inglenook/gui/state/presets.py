"""The presets on offer: the user's own, then the built-in ones."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from inglenook.chat.presets import Preset, built_in_presets, own_presets, put_presets
from inglenook.core.settings.kinds import Values
from inglenook.gui.state.typed.undo import Undo
from inglenook.gui.threads import Threads
from inglenook.gui.translation import say
from inglenook.storage.preferences import Preferences

if TYPE_CHECKING:
    from inglenook.chat.preset_files import PresetImport

_Changes = dict[str, Values | None]


class Presets(QObject):
    changed = Signal()
    renamed = Signal(str, str)

    def __init__(self, preferences: Preferences, threads: Threads, undo: Undo) -> None:
        super().__init__(threads)
        self._preferences = preferences
        self._threads = threads
        self._undo = undo
        self._built_in = built_in_presets(say)
        self.own: list[Preset] = []
        self.reload()

    def all(self) -> list[Preset]:
        """One of the user's takes the place of a built-in one of its name."""
        taken = {preset.key for preset in self.own}
        return [*self.own, *(p for p in self._built_in if taken.isdisjoint((p.key, say(p.name))))]

    def find(self, key: str) -> Preset | None:
        return next((preset for preset in (*self.own, *self._built_in) if preset.key == key), None)

    def save(self, preset: Preset, instead_of: str = "") -> None:
        """`instead_of` is its name so far, if it may have been renamed."""
        changes: _Changes = {preset.key: preset.to_stored()}
        if instead_of in ("", preset.key):
            self._put(changes, self.tr("The preset “{name}” was replaced.").format(name=preset.key))
            return
        text = self.tr("The preset “{name}” was renamed.").format(name=instead_of)
        self._put(
            changes | {instead_of: None}, text, lambda: self.renamed.emit(preset.key, instead_of)
        )
        self.renamed.emit(instead_of, preset.key)

    def delete(self, *names: str) -> None:
        text = self.tr("The preset “{name}” was deleted.").format(name=names[0])
        if len(names) > 1:
            text = self.tr("{count:,} presets were deleted.").format(count=len(names))
        self._put(dict.fromkeys(names), text)

    def import_files(self, paths: Sequence[Path], then: "Callable[[PresetImport], object]") -> None:
        def work(*_: object) -> "PresetImport":
            from inglenook.chat.preset_files import import_presets

            return import_presets(self._preferences, paths, say)

        def on_done(result: "PresetImport") -> None:
            self.reload()
            self._threads.after_calls(lambda: then(result))

        self._threads.start(work, on_result=on_done)

    def _put(
        self,
        changes: _Changes,
        text: str,
        on_undo: Callable[[], object] = lambda: None,
        unwanted: _Changes | None = None,
    ) -> None:
        """What this replaces can be restored by Undo, unless it is `unwanted`."""

        def offer(before: _Changes) -> None:
            def undo() -> None:
                again = self.tr("The preset “{name}” was replaced.").format(
                    name=next(iter(changes))
                )
                self._put(before, again, unwanted=changes)
                on_undo()

            known = (_canonical(other) for other in (changes, unwanted) if other)
            if any(old is not None for old in before.values()) and _canonical(before) not in known:
                self._undo.offer(text, undo)

        self._threads.call(lambda: put_presets(self._preferences, changes), offer)
        self.reload()

    def reload(self) -> None:
        self._threads.call(lambda: own_presets(self._preferences), self._show)

    def _show(self, presets: list[Preset]) -> None:
        if presets != self.own:
            self.own = presets
            self.changed.emit()


def _canonical(changes: _Changes) -> str:
    return json.dumps(changes, sort_keys=True)
