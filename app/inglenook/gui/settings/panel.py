"""The settings panel, generated from the settings table. All but the simplest are folded."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QAbstractSpinBox, QMenu, QScrollArea, QWidget

from inglenook.core.settings.kinds import Group, Setting, Values
from inglenook.core.settings.model import MODEL_SETTINGS
from inglenook.core.settings.table import CHAT_SETTINGS, SETTINGS, changed, tolerant
from inglenook.engines.capabilities import SERVER_DEFAULTS
from inglenook.gui.settings.editors import Editor, TextEditor, editor_for
from inglenook.gui.settings.fold import Fold
from inglenook.gui.settings.preset_button import PresetButton
from inglenook.gui.settings.rules import fill_rule_menu
from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, IconButton, label
from inglenook.gui.widgets.dialogs import show_dialog
from inglenook.gui.widgets.layouts import STRETCH, column, row, scrolling
from inglenook.gui.widgets.pages import tab_after, tab_stops
from inglenook.gui.widgets.text_input import text_area, text_of
from inglenook.library.catalog import recommended_sampling

# Each change of a model's setting reloads it, so a run of key presses counts as one.
_RELOAD_AFTER_MS = 500
_FIRST = ("system", "temperature", "max_tokens")
_ROWS = {setting.key: setting for setting in SETTINGS}


def _rows_of(group: Group) -> list[Setting]:
    return [each for each in CHAT_SETTINGS if each.group is group and each.key not in _FIRST]


class SettingsPanel(QWidget):
    def __init__(
        self, state: AppState, open_load_settings: Callable[[], None], presets: PresetButton
    ) -> None:
        super().__init__()
        self._state = state
        self.editors: dict[str, Editor] = {}
        self._model_edits: dict[str, Any] = {}
        self._open_rules = set[str]()  # They stay in view while they are empty.
        self._reload = QTimer(self, singleShot=True, interval=_RELOAD_AFTER_MS)
        self._reload.timeout.connect(self._apply_model_edits)
        self.reset = Button(self.tr("Reset"), lambda: state.chat_preset.choose(None), "quiet")
        self.presets = presets
        self._folds: dict[Fold, list[Setting]] = {}
        self._fold(self.tr("Word choice"), _rows_of(Group.BASIC))
        self._steering = self._fold(self.tr("Steering"), _rows_of(Group.CONSTRAINTS))
        self._fold(self.tr("Advanced"), _rows_of(Group.ADVANCED))
        self._model_fold = self._fold(self.tr("This model"), [s for s in SETTINGS if s.in_panel])
        self.add_rule = Button(self.tr("Add a rule"), icon="add")
        menu = QMenu(self)
        menu.aboutToShow.connect(partial(fill_rule_menu, menu, state, self.reveal))
        self.add_rule.setMenu(menu)
        self._steering.lines.addWidget(self.add_rule)
        self._model_fold.lines.addWidget(Button(self.tr("GPU and memory…"), open_load_settings))
        everywhere = self.tr("These hold for the model in every chat, and reload it.")
        self._model_fold.lines.addWidget(label(everywhere, "small", wrap=True))
        note = self.tr("The server uses its own temperature and top-p until you change them here.")
        self.server_note = label(note, "small", wrap=True)
        first = [self._editor(_ROWS[key]) for key in _FIRST]
        enlarge = self.tr("Edit the system prompt in a larger box")
        first[0].top.addWidget(IconButton("enlarge", enlarge, self.enlarge_system_prompt, size=24))
        content = QWidget()
        folds = column(*self._folds, gap=0)
        column(
            presets,
            *first,
            self.server_note,
            4,
            folds,
            STRETCH,
            on=content,
            gap=10,
            margins=(12, 2, 14, 16),
        )
        top = row(
            label(self.tr("Chat settings"), "strong"), STRETCH, self.reset, margins=(12, 14, 10, 8)
        )
        self._area = scrolling(QScrollArea(), content)
        column(top, self._area, on=self, gap=2)
        tab_after(self.reset, tab_stops(content))
        self._model_shown: object = None
        state.models.changed.connect(self._follow_model)
        for signal in (state.chat_preset.changed, state.choices.changed):
            signal.connect(self._show_values)
        state.chat.switched.connect(self._open_rules.clear)
        state.chat.committing.connect(self._commit)
        state.chat.settings_changed.connect(self._unfold_invalid)
        self._show_values()
        self._unfold_invalid()

    def reveal(self, key: str) -> Editor:
        """Brings a setting's control into view, with the focus."""
        self._open_rules.add(key)
        for fold, rows in self._folds.items():
            if _ROWS[key] in rows:
                fold.unfold()
        editor = self.editors[key]
        editor.control.setFocus()
        QTimer.singleShot(0, editor, partial(self._area.ensureWidgetVisible, editor))
        return editor

    def enlarge_system_prompt(self) -> None:
        """The large box writes through to the small one, so that no way out loses text."""
        small = self.editors["system"]
        assert isinstance(small, TextEditor)
        name = say(small.setting.label)
        box = text_area(name, small.text())
        box.textChanged.connect(lambda: small.take_text(text_of(box)))
        show_dialog(self, name, box, (), size=self.window().size() * 0.75)

    def _fold(self, name: str, rows: list[Setting]) -> Fold:
        fold = Fold(name, partial(self._reset, rows, name))
        fold.unfolded.connect(partial(self._fill, fold))
        self._folds[fold] = rows
        return fold

    def _fill(self, fold: Fold) -> None:
        if self._folds[fold][0].key not in self.editors:
            for place, setting in enumerate(self._folds[fold]):
                fold.lines.insertWidget(place, self._editor(setting))
            tab_after(fold.reset, tab_stops(fold.body))
        self._show_values()

    def _unfold_invalid(self) -> None:
        """Text that keeps the chat from answering must not be hidden."""
        invalid = self._state.chat.invalid_settings
        for fold, rows in self._folds.items():
            if fold.body.isHidden() and any(setting.key in invalid for setting in rows):
                fold.unfold()

    def _editor(self, setting: Setting) -> Editor:
        editor = self.editors[setting.key] = editor_for(setting)
        editor.edited.connect(self._on_edited)
        if not setting.in_panel:
            editor.on_reset = partial(self._reset, [setting], say(setting.label))
            editor.refused.connect(self._on_refused)
        return editor

    def _reset(self, rows: Sequence[Setting], name: str) -> None:
        state, keys = self._state, [setting.key for setting in rows]
        state.chat.committing.emit()
        self._open_rules.difference_update(keys)
        if not rows[0].in_panel:
            state.resets.reset(keys, name)
        elif model := state.models.current:
            before = state.models.settings
            state.models.change_settings(model, {k: v for k, v in before.items() if k not in keys})
            text = self.tr("“{name}” was reset.").format(name=name)
            state.undo.offer(text, partial(state.models.change_settings, model, before))

    def _follow_model(self) -> None:
        """The models also report each answer's start and end, which change nothing here."""
        if self._model_state() != self._model_shown:
            self._show_values()

    def _model_state(self) -> object:
        model, settings = self._state.models.current, self._state.models.settings
        return model, model and model.facts, dict(settings), dict(self._model_edits)

    def _show_values(self) -> None:
        state, self._model_shown = self._state, self._model_state()
        recommended = recommended_sampling(state.models.current, state.chat.settings)
        values = tolerant(CHAT_SETTINGS, recommended, state.chat.settings)
        values |= tolerant(MODEL_SETTINGS, recommended, state.models.settings, self._model_edits)
        ignored = {row.key: row.default for row in SETTINGS if not state.models.supports(row.key)}
        own, invalid = state.chat.settings, state.chat.invalid_settings
        is_remote = bool(state.models.current and state.models.current.server)
        self.server_note.setVisible(is_remote and any(k not in own for k in SERVER_DEFAULTS))
        for key, editor in self.editors.items():
            editor.default = recommended.get(key, editor.setting.default)
            if is_remote and key in SERVER_DEFAULTS and key in own:
                editor.default = None  # Even our default stays a choice, until it is reset.
            if key in invalid and isinstance(editor, TextEditor):
                editor.show_text(invalid[key])
            else:
                editor.show_value(values[key])
            editor.show_supported(supported := state.models.supports(key))
            is_rule = editor.setting.group is Group.CONSTRAINTS
            applies = supported and editor.setting.applies(values | ignored)
            editor.setEnabled(applies or key in invalid or bool(is_rule and values[key]))
            if is_rule:
                editor.setVisible(bool(values[key]) or key in invalid or key in self._open_rules)
        self._model_fold.setEnabled(state.models.current is not None)
        self.reset.setEnabled(
            bool(state.chat_preset.name or state.chat_preset.is_changed or invalid)
        )
        self._show_counts(values, ignored, recommended)

    def _show_counts(self, values: Values, ignored: Values, recommended: Values) -> None:
        invalid, effective = self._state.chat.invalid_settings, {**values, **ignored}
        usual = tolerant(SETTINGS, recommended)
        for fold, rows in self._folds.items():
            own = [
                each for each in rows if values[each.key] != usual[each.key] or each.key in invalid
            ]
            in_force = sum(each.key not in ignored and each.applies(effective) for each in own)
            fold.show_count(in_force, can_reset=bool(own))

    def _on_edited(self, key: str, value: object) -> None:
        self._open_rules.add(key)
        if self.editors[key].setting.in_panel:
            self._model_edits[key] = value
            self._reload.start()
            self._show_values()
        else:
            chat = self._state.chat
            # Only this value is compared with its default, since defaults differ between models.
            others = {name: old for name, old in chat.settings.items() if name != key}
            own = {} if value == self.editors[key].default else {key: value}
            chat.keep_invalid(chat.invalid_settings | {key: ""})
            chat.change_settings(others | own)

    def _on_refused(self, key: str) -> None:
        if isinstance(editor := self.editors[key], TextEditor):
            chat = self._state.chat
            chat.keep_invalid(chat.invalid_settings | {key: editor.text()})
            self._show_values()

    def _commit(self) -> None:
        """A number being typed counts only once the focus leaves, which a click may skip."""
        if isinstance(box := self.focusWidget(), QAbstractSpinBox) and box.hasFocus():
            box.interpretText()
        if self._reload.isActive():
            self._reload.stop()
            self._apply_model_edits()

    def _apply_model_edits(self) -> None:
        models, edits, self._model_edits = self._state.models, self._model_edits, {}
        if models.current:
            values = changed(MODEL_SETTINGS, {**models.settings, **edits})
            models.change_settings(models.current, values)
