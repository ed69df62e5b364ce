"""The Help menu's dialogs, and the one for an unexpected error."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from inglenook.chat.diagnostics import report
from inglenook.core.about import licences, versions
from inglenook.core.errors import UserError
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import logo, theme
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, copy_text, label
from inglenook.gui.widgets.layouts import STRETCH, column, row
from inglenook.gui.widgets.pages import joined
from inglenook.gui.widgets.sheet import Sheet
from inglenook.gui.widgets.text_input import text_reader


class AboutDialog(Sheet):
    def __init__(self, state: AppState, parent: QWidget) -> None:
        super().__init__(parent, 540)
        (mark := label()).setPixmap(logo().pixmap(64, 64))
        self.version = label("Inglenook", "title")
        self.parts = label(look="small", wrap=True)
        self.licences = text_reader(self.tr("Licences"))
        promise = label(self.tr("A private AI on your own computer."), "muted")
        close = Button(self.tr("Close"), self.reject)
        self.fill(
            self.tr("About Inglenook"),
            row(mark, column(self.version, promise, gap=0), STRETCH, gap=16),
            self.parts,
            self.licences,
            row(STRETCH, close),
        )
        self.resize(600, min(560, parent.window().height()))
        close.setFocus()
        state.threads.start(
            lambda *_: (versions(), licences()), on_result=self.while_open(self._show)
        )

    def _show(self, found: tuple[dict[str, str], str]) -> None:
        parts, text = found
        self.version.setText(f"Inglenook {parts.pop('Inglenook').split()[0]}")
        self.parts.setText(joined(*(f"{name}\N{NO-BREAK SPACE}{v}" for name, v in parts.items())))
        self.licences.setPlainText(text)


class BugDialog(Sheet):
    def __init__(self, parent: QWidget, error: UserError) -> None:
        super().__init__(parent, 560)
        self.details = text_reader(self.tr("Details"), getattr(error, "details", str(error)))
        self.details.setFont(theme().code_font())
        self._copy = Button(self.tr("Copy the details"), self._copy_details, "primary")
        text = self.tr(
            "Your chats are saved, and you can go on working. If it happens again, please report "
            "it with these details. Read them first: they may quote what you typed."
        )
        self.fill(
            self.tr("Inglenook met an unexpected error"),
            label(text, wrap=True),
            self.details,
            row(STRETCH, close := Button(self.tr("Close"), self.reject), self._copy),
        )
        close.setFocus()

    def _copy_details(self) -> None:
        parts = ", ".join(f"{name} {version}" for name, version in versions().items())
        copy_text(f"{self.details.toPlainText()}\n{parts}")
        self._copy.show_as(self.tr("Copied"))


class Diagnostics(QObject):
    def copy(self, state: AppState, banner: Banner) -> None:
        def on_ready(text: str) -> None:
            copy_text(text)
            banner.tell(
                self.tr("The diagnostics are copied. They hold nothing from your chats."), done=True
            )

        cancel = state.threads.start(
            lambda _, stop: report(state.services, stop), on_result=on_ready
        )
        banner.tell(self.tr("Collecting diagnostics…"), (self.tr("Cancel"), cancel.set))
