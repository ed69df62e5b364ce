"""Small questions, asked without a nested event loop."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QWidget

from inglenook.core.phrases import Phrase
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner, Offer
from inglenook.gui.widgets.basics import Button
from inglenook.gui.widgets.layouts import STRETCH, row
from inglenook.gui.widgets.sheet import Sheet
from inglenook.gui.widgets.text_input import line_input, text_reader

DISCARDED = Phrase("dialogs", "What you typed was discarded.")
_LINES_SHOWN = 5


def show_dialog(
    parent: QWidget,
    title: str,
    body: QWidget,
    offers: Sequence[Offer],
    *,
    safe_default: bool = False,
    size: QSize | None = None,
) -> QDialog:
    """The last offer is the default, unless `safe_default` makes Cancel that."""
    dialog = Sheet(parent, 400)
    way_out = Phrase("dialogs", "Cancel") if offers else Phrase("dialogs", "Close")
    buttons = [Button(say(way_out), dialog.reject)]
    for number, (text, act) in enumerate(offers, 1):
        buttons.append(Button(text, dialog.accept, "primary" if number == len(offers) else ""))
        buttons[-1].clicked.connect(lambda _checked=False, act=act: act())
    dialog.fill(title, body, 6, row(STRETCH, *buttons))
    default = buttons[0 if safe_default else -1]
    default.setDefault(True)
    (default if body.focusPolicy() == Qt.FocusPolicy.NoFocus else body).setFocus()
    if size:
        dialog.resize(size)
    dialog.open()
    return dialog


def tell_lines(banner: Banner, lines: list[str], *, problem: bool = False) -> None:
    """A report. Lines after the first tell what was left out, and so it waits to be read."""

    def show_all() -> None:
        title = say(Phrase("dialogs", "Report"))
        show_dialog(banner, title, text_reader(title, "\n\n".join(lines)), (), size=QSize(620, 420))

    offer = (say(Phrase("dialogs", "Show all")), show_all) if len(lines) > _LINES_SHOWN else None
    is_done = len(lines) == 1 and not problem
    banner.tell("\n".join(lines[:_LINES_SHOWN]), offer, problem=problem, done=is_done)


def ask_for_name(
    parent: QWidget,
    title: str,
    name: str,
    use: Callable[[str], object],
    offer_undo: Callable[[str, Callable[[], object]], object],
) -> None:
    def ask(shown: str) -> None:
        field = line_input(title, title)
        field.setMaxLength(100)
        field.setText(shown)
        field.selectAll()

        def save() -> None:
            if text := " ".join(field.text().split()):
                use(text)

        def on_cancelled() -> None:
            if (typed := field.text()).strip() not in ("", name):
                offer_undo(say(DISCARDED), lambda: ask(typed))

        dialog = show_dialog(parent, title, field, [(say(Phrase("dialogs", "Save")), save)])
        dialog.rejected.connect(on_cancelled)

    ask(name)
