"""One turn of a saved chat: the question is stored first, and the answer as it comes."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from threading import Event as Cancel

from inglenook.chat.recorder import Recorder
from inglenook.chat.scheduler import Load, Scheduler
from inglenook.chat.titles import title_for
from inglenook.core.errors import MessageRefusedError, UserError
from inglenook.core.events import Event, Finish, Piece, Started
from inglenook.core.messages import Message, Request, check_question
from inglenook.core.setting_types import Values
from inglenook.core.settings import CHAT_SETTINGS, resolve
from inglenook.library.installed import LocalModel
from inglenook.storage.history import History
from inglenook.storage.records import Chat, Details, StoredMessage


@dataclass(frozen=True)
class Turn:
    """`answer` is still empty. Only a question that `is_new` is withdrawn if it is refused."""

    chat: Chat
    question: StoredMessage
    answer: StoredMessage
    is_new: bool


@dataclass(frozen=True)
class Outcome:
    """`answer` is None if the question was withdrawn."""

    answer: StoredMessage | None
    finish: Finish


def ask(history: History, chat_id: str | None, text: str, settings: Values) -> Turn:
    """Save a question. Without `chat_id` it starts a chat that has `settings`."""
    check_question(text)
    with history.transaction(write=True):
        chat = history.chat(chat_id) if chat_id else history.create_chat(title_for(text), settings)
        question = history.add(chat.id, chat.leaf_id, "user", text)
        return replace(ask_again(history, question), is_new=True)


def ask_again(history: History, question: StoredMessage) -> Turn:
    """Make room for another answer beside those that the question has."""
    with history.transaction(write=True):
        answer = history.add(question.chat_id, question.id, "assistant", "")
        return Turn(history.chat(question.chat_id), question, answer, is_new=False)


def worth_sending(messages: list[StoredMessage]) -> list[StoredMessage]:
    """An answer that failed before its first word would only teach the model to say nothing."""
    return [message for message in messages if message.text]


def answer_turn(
    history: History,
    scheduler: Scheduler,
    turn: Turn,
    model: LocalModel,
    load: Load,
    overrides: Values,
    cancel: Cancel,
) -> Generator[Event, None, Outcome]:
    settings = resolve(CHAT_SETTINGS, turn.chat.settings, overrides)
    past = worth_sending(history.branch(turn.question.id))
    request = Request(tuple(Message(m.role, m.text) for m in past), settings)
    details = Details(model.id, model.name, {**settings, **load.settings})
    recorder = Recorder(history, replace(turn.answer, details=details))
    finish = Finish("cancelled")  # Stands if the caller walks away.
    try:
        with closing(scheduler.generate(load, request, cancel)) as events:
            for event in events:
                if isinstance(event, Finish):
                    finish = event
                    continue
                if isinstance(event, Piece):
                    recorder.add(event)
                elif isinstance(event, Started):
                    first_seen = past[event.omitted_messages].id if event.omitted_messages else None
                    details = replace(details, seed=event.seed, first_seen_id=first_seen)
                    recorder.answer = replace(turn.answer, details=details)
                yield event
    finally:
        outcome = _conclude(history, turn, recorder.stop(), finish)
    yield outcome.finish
    return outcome


def _conclude(history: History, turn: Turn, answer: StoredMessage, finish: Finish) -> Outcome:
    try:
        if turn.is_new and isinstance(finish.error, MessageRefusedError):
            history.withdraw(turn.question)
            return Outcome(None, finish)
        history.save(_ended(answer, finish))
    except UserError as error:
        finish = replace(finish, reason="error", error=error)
    return Outcome(_ended(answer, finish), finish)


def _ended(answer: StoredMessage, finish: Finish) -> StoredMessage:
    error = finish.error.phrase if finish.error else None
    details = replace(answer.details, usage=finish.usage, error=error)
    return replace(answer, ending=finish.reason, details=details)
