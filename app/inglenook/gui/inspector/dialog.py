"""Look inside an answer: its confidence, its prompt, and how others would score."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from inglenook.core.events import TokenLogprob
from inglenook.engines.capabilities import supports
from inglenook.gui.inspector.confidence import ConfidencePage
from inglenook.gui.inspector.prompt_page import PromptPage
from inglenook.gui.inspector.score_page import ScorePage
from inglenook.gui.state.app_state import AppState
from inglenook.gui.widgets.basics import Button, label
from inglenook.gui.widgets.layouts import STRETCH, row
from inglenook.gui.widgets.pages import tabs
from inglenook.gui.widgets.sheet import Sheet
from inglenook.storage.records import StoredMessage
from inglenook.storage.traces import Trace


class Inspector(Sheet):
    def __init__(
        self, state: AppState, parent: QWidget, answer: StoredMessage, trace: Trace | None
    ) -> None:
        super().__init__(parent, 540)
        self._state, self._answer, self._trace = state, answer, trace
        self._model = state.chat_model.find(answer.details.model)
        self._stack, self.pages = QStackedWidget(), dict[int, QWidget]()
        self.tabs = tabs(
            self.tr("Views"),
            (self.tr("Confidence"), self.tr("Prompt"), self.tr("Score")),
            self._turn_to,
        )
        lines = self.fill(
            self.tr("Inside this answer"),
            self.tabs,
            self._stack,
            row(STRETCH, Button(self.tr("Close"), self.reject)),
        )
        lines.setStretchFactor(self._stack, 1)
        window = parent.window()
        self.resize(min(820, window.width()), min(600, window.height()))
        self._turn_to(0)
        self.pages[0].setFocus()

    def _turn_to(self, index: int) -> None:
        """A page is made when it is asked for, since two of them need the model."""
        if index not in self.pages:
            page = self.pages[index] = self._page(index)
            self._stack.addWidget(page)
            if isinstance(page, PromptPage | ScorePage):
                self.finished.connect(lambda: page.cancel.set())
        self._stack.setCurrentWidget(self.pages[index])

    def _page(self, index: int) -> QWidget:
        model, need = self._model, ("forced_tokens", "show_prompt", "score")[index]
        able = model and supports(model.engine, need) and self._answer.details.parts_done is None
        if index == 0 and self._trace and self._trace.logprobs:
            return ConfidencePage(
                self._trace, self._branch if able and not self._state.chat_actions.busy else None
            )
        if index == 0:
            reason = self.tr(
                "No probabilities were saved with this answer. Only GGUF models give them."
            )
        elif model and able:
            return (PromptPage if index == 1 else ScorePage)(self._state, self._answer, model)
        elif model:
            reason = self.tr("This isn't possible for this answer, or with its model's engine.")
        else:
            reason = self.tr(
                "This needs the model that wrote the answer, which isn't on this computer."
            )
        notice = label(reason, "muted", wrap=True)
        notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        return notice

    def _branch(self, place: int, instead: TokenLogprob) -> None:
        assert self._trace
        assert self._model
        self._state.chat_actions.branch_off(self._answer, self._model, self._trace, place, instead)
        self.accept()
