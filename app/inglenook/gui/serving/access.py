"""Where the server listens, who gets in, and when it runs."""

import secrets
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QSpinBox, QSystemTrayIcon, QWidget

from inglenook.gui.preferences.controls import toggle_line
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.widgets.basics import Button, IconButton, copy_text, label
from inglenook.gui.widgets.layouts import STRETCH, clear, column, row
from inglenook.gui.widgets.pages import Elided, tab_after
from inglenook.gui.widgets.sheet import control_line
from inglenook.gui.widgets.switch import Switch
from inglenook.gui.widgets.text_input import line_input
from inglenook.server.defaults import KEY_VARIABLE

WhileOpen = Callable[[Callable[..., object]], Callable[..., object]]


class AccessTab(QWidget):
    def __init__(self, state: AppState, while_open: WhileOpen) -> None:
        super().__init__()
        self._serving = serving = state.serving
        self._stored_key = ""
        self._shown_origins: list[str] = []
        self.port = QSpinBox()
        self.port.setRange(0, 2**16 - 1)
        self.port.setSpecialValueText(self.tr("Any free one"))
        self.port.setValue(serving.port)
        self.port.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.port.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.key = line_input(self.tr("API key"), self.tr("None"))
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.key.setFixedWidth(theme().px(190))
        if serving.key_from_environment:
            self.key.setPlaceholderText(self.tr("Set by {variable}").format(variable=KEY_VARIABLE))
        else:
            serving.read_key(while_open(self._show_key))
        key_help = self.tr(
            "Without a key, only programs that run under your account get in. With one, every "
            "program must send it, and may run under any account."
        )
        self._make_key = Button(self.tr("Make one"), self._fill_key)
        self._make_key.setAccessibleName(self.tr("Make a key"))
        self._copy_key = IconButton(
            "copy", self.tr("Copy the key"), lambda: copy_text(self.key.text())
        )
        key_line = control_line(self.key, self.tr("API key"), key_help)
        key_line.addWidget(self._make_key)
        key_line.addWidget(self._copy_key)
        self.key.textChanged.connect(self._show_state)
        self.network = Switch()
        self.network.setChecked(serving.on_network)
        self.network.clicked.connect(serving.open_to_network)
        network_help = self.tr("Needs a key. What is sent is not encrypted, so trust the network.")
        self._locked = label(self.tr("Turn the server off to change these three."), "small")
        self.origin = line_input(self.tr("Origin to allow"), self.tr("Such as app://obsidian.md"))
        self._origins, self._add = column(gap=0), Button(self.tr("Allow"), self._allow)
        # So that Enter in the field allows its origin.
        self.origin.textChanged.connect(lambda text: self._add.setDefault(bool(text)))
        origins_help = self.tr("Web pages and plug-ins are kept out, but for those allowed here.")
        has_tray = QSystemTrayIcon.isSystemTrayAvailable()
        tray_help = self.tr("The server then goes on when you close the window.")
        column(
            control_line(self.port, self.tr("Port"), ""),
            key_line,
            control_line(self.network, self.tr("Let in the local network"), network_help),
            self._locked,
            column(
                label(self.tr("Allowed origins")),
                label(origins_help, "small", wrap=True),
                row(self.origin, self._add),
                self._origins,
                gap=4,
            ),
            toggle_line(
                self.tr("Start with the app"),
                self.tr("If the server is on when you quit, it is on again the next time."),
                serving.with_app,
                serving.start_with_app,
            ),
            toggle_line(
                self.tr("Stay in the tray"),
                tray_help if has_tray else self.tr("This desktop has no tray."),
                state.choices["tray"],
                partial(state.choices.set, "tray"),
                possible=has_tray,
            ),
            STRETCH,
            on=self,
            gap=12,
            margins=(0, 2, 8, 0),
        )
        serving.changed.connect(self._show_state)
        self._show_state()

    def new_key(self) -> str | None:
        key = self.key.text().strip()
        return key if key != self._stored_key or self.key.isModified() else None

    def keep_typed(self) -> None:
        if (key := self.new_key()) is not None:
            self._serving.keep_key(key)
        if self.port.value() != self._serving.port:
            self._serving.keep_port(self.port.value())

    def _show_key(self, key: str) -> None:
        if not self.key.isModified():
            self.key.setText(key)
        self._stored_key = key

    def _fill_key(self) -> None:
        self.key.setText(secrets.token_urlsafe(24))
        self.key.setModified(True)
        self._copy_key.setFocus()

    def _allow(self) -> None:
        if self.origin.text().strip() and self._serving.allow(self.origin.text()):
            self.origin.clear()

    def _show_state(self) -> None:
        serving = self._serving
        self.port.setEnabled(not serving.wanted)
        self.network.setEnabled(not serving.wanted)
        self.key.setEnabled(not serving.wanted and not serving.key_from_environment)
        self._make_key.setVisible(self.key.isEnabled() and not self.key.text())
        self._copy_key.setVisible(bool(self.key.text()))
        self._locked.setVisible(serving.wanted)
        if serving.origins == self._shown_origins:
            return
        self._shown_origins, buttons = list(serving.origins), []
        clear(self._origins)
        for origin in serving.origins:
            name = self.tr("Stop allowing {origin}").format(origin=origin)
            buttons.append(IconButton("close", name, partial(serving.disallow, origin)))
            line = row(Elided(origin), buttons[-1], margins=(8, 0, 0, 0), grow=0)
            self._origins.addLayout(line)
        tab_after(self._add, buttons)
