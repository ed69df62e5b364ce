"""Asks which models are to answer at once."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QPushButton, QScrollArea, QWidget

from inglenook.chat.completion import MAX_ANSWERS
from inglenook.core.phrases import Phrase
from inglenook.gui.models.wording import name_with_host
from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import label, literal
from inglenook.gui.widgets.dialogs import show_dialog
from inglenook.gui.widgets.layouts import STRETCH, column, scrolling
from inglenook.library.local_model import LocalModel

_MOST_HEIGHT = 260
_TITLE = Phrase("ModelChoice", "Ask several models")
_HINT = Phrase(
    "ModelChoice",
    "Choose 2 to {most}. Their answers stand side by side, and you go on with one. Models that "
    "don't fit in memory together take turns.",
).fill(most=MAX_ANSWERS)


def choose_models(
    state: AppState, parent: QWidget, use: Callable[[list[LocalModel]], object]
) -> None:
    chosen = state.chat_actions.next_models or (state.models.current,)
    models = sorted(state.installed_models.usable, key=lambda model: model not in chosen)
    boxes = [QCheckBox(literal(name_with_host(model))) for model in models]
    column(*boxes, STRETCH, on=(content := QWidget()), gap=8, margins=2)
    area = scrolling(QScrollArea(), content)
    column(label(say(_HINT), "small", wrap=True), area, on=(body := QWidget()), gap=10)

    def ticked() -> list[LocalModel]:
        return [model for model, box in zip(models, boxes, strict=True) if box.isChecked()]

    go = say(Phrase("ModelChoice", "Use these")), lambda: use(ticked())
    area.setFixedHeight(min(_MOST_HEIGHT, content.sizeHint().height()))
    button = show_dialog(parent, say(_TITLE), body, [go]).findChildren(QPushButton)[-1]
    button.setEnabled(False)
    for model, box in zip(models, boxes, strict=True):
        box.setAccessibleName(name_with_host(model))
        box.toggled.connect(lambda: button.setEnabled(2 <= len(ticked()) <= MAX_ANSWERS))
        box.setChecked(model in chosen)
    boxes[0].setFocus()
