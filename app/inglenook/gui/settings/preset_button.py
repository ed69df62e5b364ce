"""Names the open chat's preset, with a menu of what can be done about it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy

from inglenook.chat.presets import Preset
from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, add_action, set_tooltip

_MOST_IN_MENU = 10


class PresetButton(Button):
    def __init__(
        self, state: AppState, find: Callable[[], object], manage: Callable[[], object]
    ) -> None:
        super().__init__("", look="choice")
        self._state, self._find, self._manage = state, find, manage
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._fill_menu)
        self.setMenu(self._menu)
        state.chat_preset.changed.connect(self._show_name)
        state.choices.changed.connect(self._show_name)
        self._show_name()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_name()

    def _show_name(self) -> None:
        own = self._state.chat_preset
        name = say(preset.name) if (preset := own.preset) else own.name
        form = self.tr("{name} (changed)") if preset and own.is_changed else "{name}"
        metrics, name = self.fontMetrics(), name or self.tr("No preset")
        room = self.width() - 44 - metrics.horizontalAdvance(form.format(name=""))
        shown = form.format(name=metrics.elidedText(name, Qt.TextElideMode.ElideRight, room))
        self.show_as(f"   {shown}")  # Qt leaves out the padding of a button that has a menu.
        self.setAccessibleName(self.tr("Preset: {name}").format(name=form.format(name=name)))
        set_tooltip(self, self.accessibleName())

    def _fill_menu(self) -> None:
        menu, presets, own = self._menu, self._state.presets, self._state.chat_preset
        menu.clear()
        current, everything = own.preset, presets.all()
        shown = everything[:_MOST_IN_MENU]
        if current and current not in shown:
            shown = [current, *shown[:-1]]
        for preset in shown:
            add_action(
                menu, self._short(preset), partial(own.choose, preset), checked=preset == current
            )
        find = self.tr("Find among all {count:,}…").format(count=len(everything))
        if len(everything) > _MOST_IN_MENU:
            add_action(menu, find, self._find)
        menu.addSeparator()
        if current in presets.own and current:
            name = self._short(current)
            if own.is_changed:
                update = self.tr("Update “{name}” with these settings").format(name=name)
                add_action(menu, update, lambda: presets.save(own.as_preset()))
            add_action(
                menu,
                self.tr("Rename or edit “{name}”…").format(name=name),
                partial(self._edit, current),
            )
            delete = self.tr("Delete the preset “{name}”").format(name=name)
            add_action(menu, delete, partial(presets.delete, current.key))
        add_action(menu, self.tr("Save these settings as a preset…"), self._save_as)
        add_action(menu, self.tr("Manage, import and export…"), self._manage)

    def _save_as(self) -> None:
        from inglenook.gui.settings.preset_form import save_chat_as_preset

        save_chat_as_preset(self._state, self)

    def _edit(self, preset: Preset) -> None:
        from inglenook.gui.settings.preset_form import PresetForm

        PresetForm(self._state, self, preset, instead_of=preset.key).open()

    def _short(self, preset: Preset) -> str:
        return self.fontMetrics().elidedText(say(preset.name), Qt.TextElideMode.ElideRight, 320)
