"""The Sampling panel, generated from the settings table."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMenu, QScrollArea, QWidget

from inglenook.core.errors import SettingError
from inglenook.core.setting_types import Group, Setting, Values
from inglenook.core.settings import CHAT_SETTINGS, MODEL_SETTINGS, SETTINGS
from inglenook.gui.settings.editors import Editor, editor_for
from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import STRETCH, Button, add_action, column, label, row, scrolling
from inglenook.gui.widgets.dialogs import ask_for_name

# Each change of a model's setting reloads it, so a run of key presses counts as one.
_RELOAD_AFTER_MS = 500


class SettingsPanel(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self.editors: dict[str, Editor] = {}
        self._model_edits: dict[str, Any] = {}
        self._reload = QTimer(self, singleShot=True, interval=_RELOAD_AFTER_MS)
        self._reload.timeout.connect(self._apply_model_edits)
        self.reset = Button(self.tr("Reset"), lambda: state.chat.replace_settings({}), "quiet")
        self.presets = Button("")
        self._preset_menu = QMenu(self)
        self._preset_menu.aboutToShow.connect(self._fill_preset_menu)
        self.presets.setMenu(self._preset_menu)
        self.unfold = Button(self.tr("Advanced"), self._toggle_advanced, "quiet", "chevron-right")
        self._advanced: QWidget | None = None
        self._model_group = self._group(Group.MODEL)
        content = QWidget()
        self._column = column(
            self.presets,
            self._group(Group.BASIC),
            10,
            label(self.tr("For this model, in every chat"), "section"),
            self._model_group,
            6,
            self.unfold,
            STRETCH,
            on=content,
            margins=(16, 2, 14, 16),
        )
        top = row(
            label(self.tr("Chat settings"), "strong"), STRETCH, self.reset, margins=(16, 14, 10, 8)
        )
        column(top, scrolling(QScrollArea(), content), on=self, gap=2)
        for signal in (state.chat.settings_changed, state.models.changed, state.presets.changed):
            signal.connect(self._show_values)
        self._show_values()

    def _group(self, group: Group) -> QWidget:
        box = QWidget()
        lines = column(on=box, gap=7)
        for setting in SETTINGS:
            if setting.group is group:
                editor = self.editors[setting.key] = editor_for(setting)
                editor.edited.connect(self._on_edited)
                lines.addWidget(editor)
        return box

    def _toggle_advanced(self) -> None:
        unfold = not self._advanced or self._advanced.isHidden()
        if not self._advanced:
            self._advanced = self._group(Group.ADVANCED)
            self._column.insertWidget(self._column.indexOf(self.unfold) + 1, self._advanced)
            self._show_values()
        self._advanced.setVisible(unfold)
        self.unfold.show_as(self.tr("Advanced"), "chevron-down" if unfold else "chevron-right")

    def _show_values(self) -> None:
        state = self._state
        values = _shown(CHAT_SETTINGS, state.chat.settings)
        values |= _shown(MODEL_SETTINGS, {**state.models.settings, **self._model_edits})
        for key, editor in self.editors.items():
            editor.show_value(values[key])
            editor.setEnabled(editor.setting.applies(values))
        self._model_group.setEnabled(state.models.current is not None)
        self.reset.setEnabled(bool(state.chat.settings))
        chosen = next((p for p in state.presets.all() if p.matches(state.chat.settings)), None)
        name = say(chosen.name) if chosen else self.tr("Presets")
        self.presets.show_as(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 210))

    def _on_edited(self, key: str, value: object) -> None:
        if self.editors[key].setting.group is Group.MODEL:
            self._model_edits[key] = value
            self._reload.start()
            self._show_values()
        else:
            chat = self._state.chat
            chat.change_settings(_changed(CHAT_SETTINGS, {**chat.settings, key: value}))

    def _apply_model_edits(self) -> None:
        models, edits, self._model_edits = self._state.models, self._model_edits, {}
        models.change_settings(_changed(MODEL_SETTINGS, {**models.settings, **edits}))

    def _fill_preset_menu(self) -> None:
        menu, presets, chat = self._preset_menu, self._state.presets, self._state.chat
        menu.clear()
        for preset in presets.all():
            add_action(menu, say(preset.name), partial(chat.replace_settings, preset.settings))
        menu.addSeparator()
        add_action(menu, self.tr("Save these settings as a preset…"), self._save_preset)
        for preset in presets.own:
            if preset.matches(chat.settings):
                name = say(preset.name)
                text = self.tr("Delete the preset “{name}”").format(name=name)
                add_action(menu, text, partial(presets.delete, name))

    def _save_preset(self) -> None:
        settings, presets = self._state.chat.settings, self._state.presets
        ask_for_name(
            self, self.tr("Name the preset"), "", lambda name: presets.save(name, settings)
        )


def _shown(rows: tuple[Setting, ...], saved: Values) -> dict[str, Any]:
    """A value spoilt by hand shows as its default; using it reports the cause."""
    values = {}
    for setting in rows:
        try:
            values[setting.key] = setting.parse(saved.get(setting.key, setting.default))
        except SettingError:
            values[setting.key] = setting.default
    return values


def _changed(rows: tuple[Setting, ...], values: Values) -> dict[str, Any]:
    shown = _shown(rows, values)
    return {row.key: shown[row.key] for row in rows if shown[row.key] != row.default}
