"""Has the model title the chats that were begun here, whenever nobody waits for it."""

from threading import Event as Cancel
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from inglenook.chat.services import Services
from inglenook.engines.capabilities import supports
from inglenook.gui.state.answers import Answers, LiveAnswer
from inglenook.gui.state.choices import Choices
from inglenook.gui.state.models import Models
from inglenook.gui.state.open_chat import OpenChat
from inglenook.gui.threads import Threads
from inglenook.library.local_model import LocalModel

if TYPE_CHECKING:
    from inglenook.chat.pipeline import Outcome


_AFTER_MS = 400  # A queued message goes first.


class Titles(QObject):
    def __init__(
        self,
        services: Services,
        threads: Threads,
        chat: OpenChat,
        answers: Answers,
        models: Models,
        choices: Choices,
    ) -> None:
        super().__init__(chat)
        self._services, self._threads, self._chat = services, threads, chat
        self._answers, self._models, self._choices = answers, models, choices
        self._untitled: dict[str, LocalModel] = {}
        self._running: tuple[LocalModel, Cancel] | None = None
        self._timer = QTimer(self, singleShot=True, interval=_AFTER_MS)
        self._timer.timeout.connect(self._write_next)
        answers.began.connect(self._cancel_if_busy)
        answers.ended.connect(self._on_ended)
        models.changed.connect(self._cancel_if_busy)

    def _is_free(self, model: LocalModel) -> bool:
        is_busy = self._answers.live or self._models.loading
        return not is_busy and self._models.loaded_for(model) is not None

    def _cancel_if_busy(self) -> None:
        """A preempted job would go on beside the user's, or load its model again."""
        if self._running and not self._is_free(self._running[0]):
            self._running[1].set()

    def _on_ended(self, live: LiveAnswer, _outcome: "Outcome") -> None:
        # Other engines would lose the chat's cache, or send a request that may cost money.
        is_cheap = supports(live.model.engine, "chat_cache")
        if self._choices["model_titles"] and is_cheap and live.turn.begins_a_stored_chat:
            self._untitled[live.turn.chat.id] = live.model
        if self._untitled:
            self._timer.start()

    def _write_next(self) -> None:
        from inglenook.chat.titling import write_title

        ready = (pair for pair in self._untitled.items() if self._is_free(pair[1]))
        if self._running or not (pair := next(ready, None)):
            return
        chat_id, model = pair

        def on_done(is_titled: object) -> None:
            self._untitled.pop(chat_id, None)
            if is_titled is True:
                self._chat.list_changed.emit()
                if chat_id == self._chat.id:
                    self._chat.reload()

        def on_end() -> None:
            self._running = None
            self._timer.start()

        cancel = self._threads.start(
            lambda _report, stop: write_title(self._services, model, chat_id, stop),
            on_result=on_done,
            on_error=on_done,  # The automatic title stays.
            on_end=on_end,
        )
        self._running = model, cancel
