"""What the user can do in the open chat."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from inglenook.chat import turns
from inglenook.core.errors import UserError
from inglenook.core.events import TokenLogprob
from inglenook.core.messages import Reading
from inglenook.core.phrases import Phrase
from inglenook.core.settings.table import CHAT_SETTINGS
from inglenook.gui.state.answers import Answers, LiveAnswer
from inglenook.gui.state.models import Models
from inglenook.gui.state.open_chat import OpenChat
from inglenook.gui.state.typed.edits import Edits, Files, files_among
from inglenook.gui.threads import Threads
from inglenook.library.local_model import LocalModel
from inglenook.storage.history import History
from inglenook.storage.records import InContext, StoredMessage
from inglenook.storage.traces import Trace

if TYPE_CHECKING:
    from inglenook.chat.pipeline import Outcome


_INVALID_SETTING = Phrase(
    "errors", "“{label}” in this chat's settings can't be used as it is. Correct it, or reset it."
)
_GiveBack = Callable[[UserError | None], object]


class ChatActions(QObject):
    # A question that wasn't taken: the id of its chat or None, its text, and the error or None.
    returned = Signal(object, str, object)
    # Emitted just before `returned`: its attachments, and the chat's id.
    files_returned = Signal(object, object)
    refused = Signal(object)  # The error, when no question returns to the composer.
    needs_model = Signal()
    busy_changed = Signal()
    next_models_changed = Signal()
    asked = Signal()  # A question was sent, from the composer or from an editor.
    version_shown = Signal(int, int)  # The id of the message, and of the version in its place.

    def __init__(
        self,
        history: History,
        threads: Threads,
        chat: OpenChat,
        answers: Answers,
        models: Models,
        edits: Edits,
    ) -> None:
        super().__init__(threads)
        self._history = history
        self._threads = threads
        self._chat = chat
        self._answers = answers
        self._models = models
        self._edits = edits
        self._rephrased: dict[int, StoredMessage] = {}  # By the id of the new version.
        # The chats whose turn is still being stored, and whether Stop was pressed meanwhile.
        self._starting: dict[str | None, bool] = {}
        self.next_models: tuple[LocalModel, ...] = ()
        answers.ended.connect(self._on_ended)
        chat.switched.connect(lambda: self.ask_next(()))

    @property
    def busy(self) -> bool:
        """Whether the open chat is answering. Other chats don't count."""
        return self._chat.id in self._starting or bool(self._chat.live)

    @property
    def can_continue(self) -> bool:
        """OpenAI's API has no way to go on with an answer."""
        return self._models.supports("continue")

    def ask_next(self, models: Sequence[LocalModel]) -> None:
        """The next message goes to all of these at once. Without any, it goes to the chosen one."""
        self.next_models = tuple(models)
        self.next_models_changed.emit()

    def send(
        self, text: str, files: Files = (), reading: Reading = "", *, unattended: bool = False
    ) -> None:
        """An `unattended` one goes by itself, and leaves the focus and the view where they are."""
        chat, chat_id, history, models = (
            self._chat,
            self._chat.id,
            self._chat.history,
            self.next_models,
        )
        self.ask_next(())
        self._begin(
            # A message can be sent before the new chat's stored settings have been read.
            lambda: turns.ask(
                history, chat_id, text, chat.new_settings, files, reading, chat.new_details
            ),
            partial(self._give_back, chat_id, text, files),
            models=models,
            unattended=unattended,
        )

    def send_in(
        self, chat_id: str, model: LocalModel, text: str, files: Files, reading: Reading
    ) -> None:
        """For a chat that isn't the open one."""
        self._starting[chat_id] = False
        ask = partial(turns.ask, self._history.of(chat_id), chat_id, text, {}, files, reading)
        self._store_and_answer(
            chat_id, ask, [model], partial(self._give_back, chat_id, text, files)
        )

    def rephrase(self, question: StoredMessage, text: str, files: Files) -> None:
        """The new version gets an answer of its own."""

        def on_stored(turn: turns.Turn) -> None:
            self._rephrased[turn.question.id] = question
            self._edits.on_stored(question)

        self._begin(
            partial(turns.rephrase, self._chat.history, question, text, files),
            partial(self._give_edit_back, question, text, files),
            on_stored,
        )

    def edit(
        self, message: StoredMessage, text: str, files: Files, *, and_continue: bool = False
    ) -> None:
        """The new version takes the message's place, and what follows stays."""

        def on_stored(edited: StoredMessage) -> None:
            self._edits.on_stored(message)
            self._chat.list_changed.emit()
            if and_continue and message.chat_id == self._chat.id:
                self.resume(edited)

        if text == message.text and tuple(files) == files_among(message.parts):
            on_stored(message)
            return
        self._chat.adopt_preview()
        store = partial(turns.edit, self._chat.history, message, text, files)
        self._threads.call(store, on_stored, partial(self._give_edit_back, message, text, files))
        self._chat.reload()

    def mark(self, message: StoredMessage, in_context: InContext) -> None:
        """Pins a message or excludes it, or undoes that if it is so already."""
        use = "" if message.details.in_context == in_context else in_context
        self._threads.call(partial(self._chat.history.messages.note, message.id, in_context=use))
        self._chat.reload()

    def regenerate(self, message: StoredMessage, model: LocalModel | None = None) -> None:
        """`message` is an answer, or a question that has none."""
        if model:
            self._models.use(model)
        self._begin(lambda: self._ask_again(message))

    def answer_several(self, answer: StoredMessage, count: int) -> None:
        history = self._chat.history
        self._begin(lambda: turns.with_others(history, self._ask_again(answer), count - 1))

    def answer_with(self, answer: StoredMessage, models: Sequence[LocalModel]) -> None:
        self._begin(lambda: self._ask_again(answer), models=models)

    def answer_from(self, answer: StoredMessage, start: str, then: Callable[[], object]) -> None:
        """Asks again with `start` as the assistant prefill. Calls `then` once that is stored."""
        history = self._chat.history
        self._begin(
            lambda: turns.with_prefill(history, self._ask_again(answer), start),
            on_stored=lambda _turn: then(),
        )

    def branch_off(
        self,
        answer: StoredMessage,
        model: LocalModel,
        trace: Trace,
        place: int,
        instead: TokenLogprob,
    ) -> None:
        """Uses the answer's own model, since token ids mean nothing to another."""
        history = self._chat.history
        self._models.use(model)
        self._begin(
            lambda: turns.branch_off(history, self._question_of(answer), trace, place, instead)
        )

    def may_resume(self, message: StoredMessage) -> bool:
        has_begun = message.role == "assistant" and bool(message.text or message.reasoning)
        is_ours = not message.unfinished and message.parent_id is not None
        return has_begun and is_ours and self.can_continue and not self.busy

    def resume(self, answer: StoredMessage) -> None:
        history = self._chat.history
        self._begin(lambda: turns.resume(history, self._question_of(answer), answer))

    def show_version(self, message: StoredMessage, version_id: int) -> None:
        shown = [version_id]
        self._chat.adopt_preview()
        self._threads.call(partial(self._chat.history.revisions.step_to, version_id), shown.append)
        self._chat.read_whole(lambda: self.version_shown.emit(message.id, shown[-1]))

    def step_version(self, message: StoredMessage, direction: int) -> None:
        place = message.versions.index(message.id) + direction
        if 0 <= place < len(message.versions) and not self.busy:
            self.show_version(message, message.versions[place])

    def fork(self, message: StoredMessage) -> None:
        if (chat := self._chat.chat) and not self._chat.temporary:
            title = self.tr("{title} (fork)").format(title=chat.title)
            self._threads.call(
                lambda: self._history.messages.fork(message, title),
                lambda fork: self._chat.open(fork.id, self._chat.list_changed.emit),
            )

    def stop(self) -> None:
        self.stop_in(self._chat.id)

    def stop_in(self, chat_id: str | None) -> None:
        if chat_id in self._starting:
            self._starting[chat_id] = True
        self._answers.stop(chat_id or "")
        if chat_id == self._chat.id:
            self._models.stop_loading()

    def answer_now(self) -> None:
        if live := self._chat.live:
            live.answer_now.set()

    def _question_of(self, message: StoredMessage) -> StoredMessage:
        if message.role == "user":
            return message
        return self._history.of(message.chat_id).messages.branch(message.parent_id, limit=1)[0]

    def _ask_again(self, message: StoredMessage) -> turns.Turn:
        return turns.ask_again(self._history.of(message.chat_id), self._question_of(message))

    def _give_back(
        self, chat_id: str | None, text: str, files: Files, error: UserError | None
    ) -> None:
        self.files_returned.emit(files, chat_id)
        self.returned.emit(chat_id, text, error)

    def _give_edit_back(
        self, message: StoredMessage, text: str, files: Files, error: UserError | None
    ) -> None:
        self._edits.give_back(message, text, files)
        self._refuse(error)

    def _refuse(self, error: UserError | None) -> None:
        if error:
            self.refused.emit(error)

    def _invalid_setting(self) -> UserError | None:
        """Refuses to answer with a setting's last valid value, which its box no longer shows."""
        keys = filter(self._models.supports, self._chat.invalid_settings)
        labels = (row.label for key in keys for row in CHAT_SETTINGS if row.key == key)
        return next((UserError(_INVALID_SETTING, label=label) for label in labels), None)

    def _begin(
        self,
        start_turn: Callable[[], turns.Turn],
        give_back: _GiveBack | None = None,
        on_stored: Callable[[turns.Turn], object] | None = None,
        models: Sequence[LocalModel] = (),
        *,
        unattended: bool = False,
    ) -> None:
        """Only a turn with a new question has something to `give_back`."""
        self._chat.committing.emit()
        chat_id, refuse = self._chat.id, give_back or self._refuse

        def on_model_known() -> None:
            if error := self._invalid_setting():
                # Once the composer is empty.
                self._threads.after_calls(lambda: self._fail(chat_id, refuse, error))
            elif model := self._models.current:
                if chat_id == self._chat.id:
                    self._chat.adopt_preview()
                self._models.make_usual()
                self._store_and_answer(chat_id, start_turn, models or [model], refuse, on_stored)
            else:
                self._fail(chat_id, refuse, None)
                self.needs_model.emit()

        if self.busy:
            refuse(None)
            return
        self._starting[chat_id] = False
        self.busy_changed.emit()
        if give_back and not unattended:
            self.asked.emit()
        self._chat.backlog.retry()
        if self._models.current and self._chat.settings_known:
            on_model_known()
        else:  # The list of models, an opened file or the chat itself may be ahead in the queue.
            self._threads.after_calls(on_model_known)

    def _store_and_answer(
        self,
        chat_id: str | None,
        start_turn: Callable[[], turns.Turn],
        models: Sequence[LocalModel],
        refuse: _GiveBack,
        on_stored: Callable[[turns.Turn], object] | None = None,
    ) -> None:
        history = self._history.of(chat_id)

        def store() -> turns.Turn:
            with history.transaction(write=True) if len(models) > 1 else nullcontext():
                return turns.with_others(history, start_turn(), len(models) - 1)

        def on_saved(turn: turns.Turn) -> None:
            self._starting[turn.chat.id] = self._starting.pop(chat_id)
            if chat_id is None:
                self._chat.become(turn.chat)
            if on_stored:
                on_stored(turn)
            if models[0] == self._models.current:
                self._models.ensure_loading()
            self._answers.write(turn, *models)
            if self._starting.pop(turn.chat.id):
                self.stop_in(turn.chat.id)
            self.busy_changed.emit()

        self._threads.call(store, on_saved, partial(self._fail, chat_id, refuse))

    def _fail(self, chat_id: str | None, refuse: _GiveBack, error: UserError | None) -> None:
        del self._starting[chat_id]
        self.busy_changed.emit()
        refuse(error)

    def _on_ended(self, live: LiveAnswer, outcome: "Outcome") -> None:
        self._models.check_loaded()
        self.busy_changed.emit()
        question, error = live.turn.question, outcome.finish.error
        original, files = self._rephrased.pop(question.id, None), files_among(question.parts)
        if outcome.answer:
            return
        if original:
            self._give_edit_back(original, question.text, files, error)
        else:
            chat_id = None if live.turn.begins_a_stored_chat else live.turn.chat.id
            self._give_back(chat_id, question.text, files, error)
