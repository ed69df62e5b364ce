"""The ways to start a turn. Each stores what the user wrote before any model is asked."""

from dataclasses import dataclass, replace

from inglenook.core.messages import check_question
from inglenook.core.setting_types import Values
from inglenook.core.titles import title_for
from inglenook.storage.history import History
from inglenook.storage.records import Chat, StoredMessage


@dataclass(frozen=True)
class Turn:
    """`answer` is unfinished. Only a question that `is_new` is withdrawn if it is refused."""

    chat: Chat
    question: StoredMessage
    answer: StoredMessage
    is_new: bool = False
    leaf_before: int | None = None
    answer_now: bool = False


def ask(history: History, chat_id: str | None, text: str, settings: Values) -> Turn:
    """Without `chat_id` this starts a chat that has `settings`."""
    check_question(text)
    with history.transaction(write=True):
        chats = history.chats
        chat = chats.get(chat_id) if chat_id else chats.create(title_for(text), settings)
        return _ask_below(history, chat, chat.leaf_id, text)


def rephrase(history: History, question: StoredMessage, text: str) -> Turn:
    check_question(text)
    with history.transaction(write=True):
        return _ask_below(history, history.chats.get(question.chat_id), question.parent_id, text)


def ask_again(history: History, question: StoredMessage) -> Turn:
    """Make room for another answer beside those that the question has."""
    with history.transaction(write=True):
        answer = history.messages.add(question.chat_id, question.id, "assistant", "")
        return Turn(history.chats.get(question.chat_id), question, answer)


def resume(
    history: History, question: StoredMessage, answer: StoredMessage, *, answer_now: bool = False
) -> Turn:
    """Go on with an answer that was cut short."""
    # A cut inside a character leaves a replacement mark, which the model must not build on.
    text, reasoning = (part.removesuffix("\ufffd") for part in (answer.text, answer.reasoning))
    answer = replace(answer, text=text, reasoning=reasoning, ending=None)
    with history.transaction(write=True):
        history.messages.save(answer)
        return Turn(history.chats.get(answer.chat_id), question, answer, answer_now=answer_now)


def _ask_below(history: History, chat: Chat, parent_id: int | None, text: str) -> Turn:
    question = history.messages.add(chat.id, parent_id, "user", text)
    return replace(ask_again(history, question), is_new=True, leaf_before=chat.leaf_id)
