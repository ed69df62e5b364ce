"""Saves an answer while it grows."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from inglenook.core.answer import Answer
from inglenook.core.errors import UserError
from inglenook.core.events import Event, Note, PartsDone, Sources, Started
from inglenook.core.messages import Message, joined
from inglenook.core.tool_events import ResultsShortened, ToolFinished, ToolStarted
from inglenook.library.local_model import LocalModel
from inglenook.storage.history import History
from inglenook.storage.records import StoredMessage
from inglenook.storage.traces import Trace, pack

# Together they stay under the one second of text that a crash may cost.
_SAVE_EVERY_S, _WAIT_FOR_LOCK_S = 0.5, 0.1
_WAIT_BEFORE_A_CALL_S = 3


class Recorder:
    """Writes from its own thread: a slow disk never delays a token, nor a slow token a save."""

    def __init__(
        self,
        history: History,
        answer: StoredMessage,
        model: LocalModel,
        *,
        answer_now: bool,
        wait: Callable[[threading.Event, float], bool] = threading.Event.wait,
    ) -> None:
        self._history, self._wait = history, wait
        self.written = Answer(answer.details.thought_s)
        self._done, self._saving = threading.Event(), threading.Lock()
        self._changing = threading.Lock()  # The details count on the text that is saved with them.
        # Tokens can be inspected and steered from the last tool result on.
        self._last_step: tuple[Message, int] | None = None
        self._before, self._answer_now = answer, answer_now
        self._same_model = answer.details.model == model.id
        self._answer = answer
        self.note(model=model.id, model_name=model.name)
        self._thread = threading.Thread(target=self._keep_saving, daemon=True)
        self._thread.start()

    def take(self, event: Event) -> None:
        with self._changing:
            self._apply(event)
        if isinstance(event, ToolStarted):
            self._save(_WAIT_BEFORE_A_CALL_S)  # If this fails, the call doesn't run.
        elif isinstance(event, ToolFinished):
            self._last_step = (
                Message("assistant", self.snapshot().parts),
                len(self.written.logprobs),
            )
            with suppress(UserError):
                self._save(_WAIT_FOR_LOCK_S)

    def _apply(self, event: Event) -> None:
        details = self._answer.details
        self.written.add(event)
        if isinstance(event, Started):
            checksum = details.prompt_checksum or event.prompt_checksum
            self.note(
                seed=event.seed,
                context=event.context,
                first_seen_id=event.first_seen_id,
                prompt_checksum=checksum,
            )
        elif isinstance(event, Note) and event.phrase not in details.notes:
            self.note(notes=(*details.notes, event.phrase))
        elif isinstance(event, Sources) and event.given:
            self.note(given=event.given)
        elif isinstance(event, PartsDone):
            self.note(parts_done=event)
        elif isinstance(event, ResultsShortened):
            self._answer = replace(self._answer, parts=event.applied_to(self._answer.parts))
        elif isinstance(event, ToolFinished):
            self.note(prompt_checksum=None)

    def packed_trace(self) -> bytes:
        """A continued answer keeps its earlier tokens, if the new ones follow them directly."""
        before, answer = self._before, self.snapshot()
        if not (logprobs := tuple(self.written.logprobs)):
            return b""
        length = len(answer.text + answer.reasoning)
        if self._last_step:
            steps, skipped = self._last_step
            return pack(Trace(steps, False, logprobs[skipped:], length))
        follows_on = self._same_model and not self._answer_now
        earlier = self._history.traces.get(answer.id) if follows_on else None
        if earlier and earlier.length == len(before.text + before.reasoning):
            return pack(replace(earlier, logprobs=earlier.logprobs + logprobs, length=length))
        assistant_prefill = Message("assistant", before.parts)
        return pack(Trace(assistant_prefill, self._answer_now, logprobs, length))

    def note(self, **details: Any) -> None:
        self._answer = replace(self._answer, details=replace(self._answer.details, **details))

    def snapshot(self) -> StoredMessage:
        with self._changing:
            answer, written = self._answer, self.written
            tokens = (*answer.details.tokens, *written.tokens)
            return replace(
                answer,
                parts=joined(answer.parts, (*written.sources, *written.parts)),
                details=replace(answer.details, tokens=tokens, thought_s=written.thought_s),
            )

    def stop(self) -> StoredMessage:
        """Stops saving, and returns the whole answer for the caller to finish and store."""
        self._done.set()
        self._thread.join()
        return self.snapshot()

    def _save(self, wait_s: float) -> None:
        with self._saving:  # Or an older snapshot could be written last.
            self._history.messages.save_answer(self.snapshot(), wait_s=wait_s)

    def _keep_saving(self) -> None:
        saved = 0, self._before.details.parts_done
        while not self._wait(self._done, _SAVE_EVERY_S):
            # In Chinese, a part can end with no gap after it.
            if (state := (self.written.delta_count, self._answer.details.parts_done)) != saved:
                try:
                    self._save(_WAIT_FOR_LOCK_S)
                except UserError:
                    continue  # Space may come free; if not, the last save reports it.
                saved = state
