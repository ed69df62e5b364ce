"""Steering rules: the menu that adds one, and the chips that show those in force."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QWidget

from inglenook.core.settings.constraints import CONSTRAINT_SETTINGS
from inglenook.core.settings.kinds import Setting
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.typed.unsent import typed_in
from inglenook.gui.theme import theme
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, IconButton, add_action, popup_menu, set_tooltip
from inglenook.gui.widgets.flow import FlowLayout
from inglenook.gui.widgets.layouts import clear, frame, row
from inglenook.gui.widgets.pages import tab_after

_CHIP_WIDTH = 190


def fill_rule_menu(menu: QMenu, state: AppState, open_rule: Callable[[str], object]) -> None:
    menu.clear()
    menu.setToolTipsVisible(True)
    for rule in CONSTRAINT_SETTINGS:
        action = add_action(menu, say(rule.label), partial(open_rule, rule.key))
        set_tooltip(action, say(rule.help))
        action.setEnabled(state.models.supports(rule.key))


class RuleChips(QWidget):
    def __init__(self, state: AppState, open_rule: Callable[[str], object], field: QWidget) -> None:
        super().__init__()
        self._state, self._open_rule, self._field = state, open_rule, field
        self._shown: list[tuple[Setting, str]] = []
        self._flow = FlowLayout(self)
        state.chat.settings_changed.connect(self._update)
        state.models.changed.connect(self._update)
        self.hide()

    def show_menu(self) -> None:
        fill_rule_menu(menu := popup_menu(self._field), self._state, self._open_rule)
        corner = self._field.mapToGlobal(self._field.rect().topLeft())
        menu.popup(corner - QPoint(0, menu.sizeHint().height()))

    def _update(self) -> None:
        settings, supports = self._state.chat.settings, self._state.models.supports
        rules = [
            (rule, typed_in({rule.key: settings[rule.key]})[:400])
            for rule in CONSTRAINT_SETTINGS
            if settings.get(rule.key) and supports(rule.key)
        ]
        if rules == self._shown:
            return
        self._shown = rules
        clear(self._flow)
        stops = [button for rule in rules for button in self._add_chip(*rule)]
        if rules:
            stops.append(
                IconButton("add", self.tr("Add a steering rule…"), self.show_menu, size=26)
            )
            self._flow.addWidget(stops[-1])
            tab_after(self._field, stops)
        self.setVisible(bool(rules))

    def _add_chip(self, rule: Setting, value: str) -> list[QWidget]:
        name = say(rule.label)
        summary = " ".join(
            value.replace("\n", ", " if isinstance(rule.default, tuple) else " ").split()
        )
        text = self.tr("{rule}: {value}").format(rule=name, value=summary)
        shown = self.fontMetrics().elidedText(
            text, Qt.TextElideMode.ElideRight, theme().px(_CHIP_WIDTH)
        )
        edit = Button(shown, partial(self._open_rule, rule.key), "rule")
        edit.setAccessibleName(text)
        set_tooltip(edit, f"{say(rule.help)}\n\n{value}")
        reset = partial(self._remove, rule.key, name)
        remove = IconButton("close", self.tr("Remove {name}").format(name=name), reset, size=20)
        row(edit, remove, on=(chip := frame("rule")), gap=0, margins=(2, 1, 4, 1))
        self._flow.addWidget(chip)
        return [edit, remove]

    def _remove(self, key: str, name: str) -> None:
        self._field.setFocus()
        self._state.resets.reset([key], name)
