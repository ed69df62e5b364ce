"""The ways to start a turn. Each stores what the user wrote before any model is asked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from inglenook.core.errors import UserError
from inglenook.core.events import Chance
from inglenook.core.messages import Attachment, Reading, check_question
from inglenook.core.phrases import Phrase
from inglenook.core.setting_types import Values
from inglenook.core.titles import title_for
from inglenook.storage.history import History
from inglenook.storage.records import Chat, Details, StoredMessage
from inglenook.storage.traces import Trace


@dataclass(frozen=True)
class Turn:
    """`answer` is unfinished. Only a question that `is_new` is withdrawn if it is refused."""

    chat: Chat
    question: StoredMessage
    answer: StoredMessage
    is_new: bool = False
    leaf_before: int | None = None
    answer_now: bool = False
    opening: tuple[Chance, ...] = ()
    # More answers to the same question, which are written together with it.
    others: tuple[StoredMessage, ...] = ()


def unsaved_question(
    text: str, attachments: Sequence[Attachment] = (), reading: Reading = ""
) -> StoredMessage:
    details = Details(reading=reading)
    return StoredMessage(
        0, "", None, "user", text, 0, details=details, attachments=tuple(attachments)
    )


def ask(
    history: History,
    chat_id: str | None,
    text: str,
    settings: Values,
    attachments: Sequence[Attachment] = (),
    reading: Reading = "",
) -> Turn:
    """Without `chat_id` this starts a chat that has `settings`."""
    summary = text if text.strip() or reading or not attachments else attachments[0].name
    check_question(summary)
    with history.transaction(write=True):
        chats = history.chats
        chat = chats.get(chat_id) if chat_id else chats.create(title_for(summary), settings)
        return _ask_below(history, chat, chat.leaf_id, unsaved_question(text, attachments, reading))


def rephrase(history: History, question: StoredMessage, text: str) -> Turn:
    check_question(text)
    with history.transaction(write=True):
        chat = history.chats.get(question.chat_id)
        return _ask_below(history, chat, question.parent_id, replace(question, text=text))


def ask_again(history: History, question: StoredMessage) -> Turn:
    """Make room for another answer beside those that the question has."""
    with history.transaction(write=True):
        answer = history.messages.add(question.chat_id, question.id, "assistant", "")
        return Turn(history.chats.get(question.chat_id), question, answer)


def begun_with(history: History, turn: Turn, text: str, reasoning: str = "") -> Turn:
    answer = replace(turn.answer, text=text, reasoning=reasoning)
    if text or reasoning:
        history.messages.save(answer)
    return replace(turn, answer=answer)


def with_others(history: History, turn: Turn, count: int) -> Turn:
    if not count:
        return turn
    with history.transaction(write=True):
        more = (
            begun_with(history, ask_again(history, turn.question), turn.answer.text)
            for _ in range(count)
        )
        turn = replace(turn, others=tuple(other.answer for other in more))
        history.chats.change(turn.chat.id, leaf_id=turn.answer.id)
    return turn


def branch_off(
    history: History, question: StoredMessage, trace: Trace, place: int, instead: Chance
) -> Turn:
    """A new answer that has another token in this place, and goes on from there."""
    opening = (*trace.chances[:place], replace(instead, top=trace.chances[place].top))
    with history.transaction(write=True):
        turn = begun_with(
            history, ask_again(history, question), trace.begun.text, trace.begun.reasoning
        )
    return replace(turn, opening=opening, answer_now=trace.answer_now)


def resume_last(history: History, chat_id: str) -> Turn:
    history.messages.recover()
    last = history.messages.branch(history.chats.get(chat_id).leaf_id, limit=2)
    if len(last) < 2 or last[1].ending in (None, "stop"):
        raise UserError(
            Phrase(
                "errors",
                "This chat's last answer was not cut short, so there is nothing to resume.",
            )
        )
    return resume(history, *last)


def resume(
    history: History, question: StoredMessage, answer: StoredMessage, *, answer_now: bool = False
) -> Turn:
    """Go on with an answer that was cut short."""
    answer = replace(without_cut_mark(answer), ending=None)
    with history.transaction(write=True):
        history.messages.save(answer)
        return Turn(history.chats.get(answer.chat_id), question, answer, answer_now=answer_now)


def without_cut_mark(answer: StoredMessage) -> StoredMessage:
    """A cut inside a character leaves a replacement mark, which nobody wrote."""
    text, reasoning = (part.removesuffix("\ufffd") for part in (answer.text, answer.reasoning))
    return replace(answer, text=text, reasoning=reasoning)


def _ask_below(history: History, chat: Chat, parent_id: int | None, asked: StoredMessage) -> Turn:
    fields = {"attachments": asked.attachments, "details": asked.details}
    question = history.messages.add(chat.id, parent_id, "user", asked.text, **fields)
    return replace(ask_again(history, question), is_new=True, leaf_before=chat.leaf_id)
