"""The answers that are being written, in whichever chats. Each turn has a thread of its own."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from threading import Event as Cancel
from threading import Event as Flag
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from inglenook.chat.services import Services
from inglenook.chat.turns import Turn
from inglenook.core.answer import Answer
from inglenook.core.errors import UserError
from inglenook.core.events import Finish, Notice, PartsDone, Progress, Started
from inglenook.core.jobs import Envelope
from inglenook.core.messages import joined
from inglenook.core.tool_events import ToolStarted
from inglenook.engines.capabilities import supports
from inglenook.gui.state.choices import Choices
from inglenook.gui.threads import Threads
from inglenook.library.local_model import LocalModel
from inglenook.processes.child import drain
from inglenook.storage.records import StoredMessage

if TYPE_CHECKING:
    from inglenook.chat.agent import ToolUse
    from inglenook.chat.pipeline import Outcome
    from inglenook.tools.approval import Decision, Question

_LOOK_FOR_STOP_S = 0.05


@dataclass(eq=False)
class PendingApproval:
    """A call that waits for the user's approval."""

    question: "Question"
    decision: "Decision" = "decline"
    decided: Flag = field(default_factory=Flag)


@dataclass
class LiveAnswer:
    turn: Turn
    model: LocalModel
    written: Answer  # The first, if the turn has several.
    cancel: Cancel = field(default_factory=Cancel)
    answer_now: Cancel = field(default_factory=Cancel)
    progress: Progress | None = None
    parts_done: PartsDone | None = None
    other_models: tuple[LocalModel, ...] = ()  # Those of the other answers, unless it writes all.
    # Several answers may ask at once.
    questions: list[PendingApproval] = field(default_factory=list)
    running: dict[str, float] = field(default_factory=dict)  # When each call began, by its id.

    @property
    def asking(self) -> PendingApproval | None:
        return self.questions[0] if self.questions else None

    @property
    def models(self) -> tuple[LocalModel, ...]:
        """One for each answer."""
        return self.model, *(self.other_models or [self.model] * len(self.turn.others))

    @property
    def can_answer_now(self) -> bool:
        return not self.turn.others and supports(self.model.engine, "continue")

    @property
    def started(self) -> Started | None:
        return self.written.started

    @property
    def tokens(self) -> int:
        return len(self.written.tokens)

    def message(self) -> StoredMessage:
        answer = self.turn.answer
        if self.parts_done:
            answer = replace(answer, details=replace(answer.details, parts_done=self.parts_done))
        written = *self.written.sources, *self.written.parts
        return replace(answer, parts=joined(answer.parts, written))


class Answers(QObject):
    began = Signal(object)
    advanced = Signal(object, object)  # The LiveAnswer, and an Envelope.
    noticed = Signal(object, object)  # A Notice, and the model that it is about.
    ended = Signal(object, object)  # The LiveAnswer, and its Outcome.
    asked = Signal()  # A call began or ceased to wait for approval.

    def __init__(self, services: Services, threads: Threads, choices: Choices) -> None:
        super().__init__(threads)
        self._services = services
        self._threads = threads
        self._choices = choices
        self.live: dict[str, LiveAnswer] = {}

    def write(self, turn: Turn, model: LocalModel, *others: LocalModel) -> None:
        live = LiveAnswer(turn, model, Answer(turn.answer.details.thought_s), other_models=others)
        self.live[turn.chat.id] = live
        deliver = self._threads.on_gui_thread(partial(self._on_envelope, live))

        def answer(_report: object, stop: Cancel) -> "Outcome":
            from inglenook.chat.pipeline import answer_turn
            from inglenook.chat.several_models import answer_with_each

            write = partial(
                answer_turn,
                self._services,
                overrides={},
                cancel=stop,
                answer_now=live.answer_now,
                stops_loops=self._choices["stop_loops"],
                tool_use=self._tool_use(live) if turn.chat.details.get("tools") else None,
            )
            if others:
                return answer_with_each(turn, live.models, write, deliver)
            return drain(write(turn, model), deliver)

        live.cancel = self._threads.start(
            answer,
            on_result=partial(self._on_outcome, live),
            on_error=partial(self._on_failure, live),
        )
        self.began.emit(live)

    def decide(self, asking: PendingApproval, decision: "Decision") -> None:
        if not asking.decided.is_set():
            asking.decision = decision
            asking.decided.set()

    def stop(self, chat_id: str) -> None:
        if live := self.live.get(chat_id):
            live.cancel.set()

    def stop_those_of(self, path: Path | None) -> None:
        """Stops the answers of one model, or of all."""
        for chat_id, live in self.live.items():
            if path in (None, *(model.path for model in live.models)):
                self.stop(chat_id)

    def is_using(self, path: Path) -> bool:
        """Whether an answer that hasn't been stopped needs this model."""
        going = (live for live in self.live.values() if not live.cancel.is_set())
        return any(model.path == path for live in going for model in live.models)

    def _tool_use(self, live: LiveAnswer) -> "ToolUse":
        from inglenook.chat.agent import ToolUse

        return ToolUse(ask=partial(self._ask, live))

    def _ask(self, live: LiveAnswer, question: "Question", cancel: Cancel) -> "Decision":
        """On the answer's thread."""
        asking = PendingApproval(question)

        @self._threads.on_gui_thread
        def tell(change: Callable[[PendingApproval], None]) -> None:
            change(asking)
            self.asked.emit()

        tell(live.questions.append)
        while not asking.decided.wait(_LOOK_FOR_STOP_S) and not cancel.is_set():
            pass
        tell(live.questions.remove)
        return asking.decision

    def _on_envelope(self, live: LiveAnswer, envelope: Envelope) -> None:
        if not envelope.index:
            live.written.add(event := envelope.event)
            if isinstance(event, Notice):
                self.noticed.emit(event, live.model)
            elif isinstance(event, ToolStarted):
                live.running[event.call_id] = time.monotonic()
            elif isinstance(event, PartsDone):
                live.parts_done = event
            elif isinstance(event, Progress | Started):
                live.progress = event if isinstance(event, Progress) else None
        self.advanced.emit(live, envelope)

    def _on_outcome(self, live: LiveAnswer, outcome: "Outcome") -> None:
        del self.live[live.turn.chat.id]
        self.ended.emit(live, outcome)

    def _on_failure(self, live: LiveAnswer, error: UserError) -> None:
        """The pipeline itself failed, and so stored no ending. The chat must not stay busy."""
        from inglenook.chat.pipeline import Outcome

        answer = replace(live.message(), ending="error")
        self._on_outcome(live, Outcome(answer, Finish("error", error=error)))
        self._threads.failed.emit(error)
