"""Has the model write a chat's title, and keeps the automatic one unless the new one is good."""

import re
from itertools import pairwise
from threading import Event as Cancel

from inglenook.chat.services import Services
from inglenook.chat.side_jobs import run_side_job
from inglenook.core.jobs import Priority
from inglenook.core.titles import spelt_out, title_for
from inglenook.core.words import joins
from inglenook.library.local_model import LocalModel
from inglenook.processes.child import drain

_QUESTION_CHARACTERS, _ANSWER_CHARACTERS = 500, 200
_MOST_WORDS = 9
_SETTINGS = {"temperature": 0, "max_tokens": 24}
_PROMPT = (
    "Question: {question}\n\nAnswer: {answer}\n\n"
    "Write a title of two to five words for the conversation above, in the language of the "
    "question. Reply with the title alone."
)
_CHINESE_PROMPT = (
    "问：{question}\n\n答：{answer}\n\n为上面的对话拟一个不超过十个字的标题。只回复标题。"
)
_WRAPPING = " \t#*_`\"'“”‘’「」《》.。"
_LABEL = re.compile(r"^(?:title|标题)\W*[:：]", re.IGNORECASE)
_CHATTER = re.compile(
    r"(?:sure|certainly|of course|okay|here|sorry|i|yes|no|title|question|answer|conversation)\b"
    r"|好的|当然|抱歉|以下|标题|我|[问答][:：]",
    re.IGNORECASE,
)


def write_title(services: Services, model: LocalModel, chat_id: str, cancel: Cancel) -> bool:
    """Whether the chat got a new title. It loads no model, and replaces no title of the user's."""
    history = services.history
    chat = history.chats.find(chat_id)
    if not chat or not services.scheduler.holding(services.spec_for(model)):
        return False
    branch = history.messages.branch(chat.leaf_id)
    if (at := next((at for at, m in enumerate(branch[:-1]) if m.role == "user"), None)) is None:
        return False
    question, answer = branch[at].text, branch[at + 1].text
    if chat.title != title_for(question):
        return False
    is_chinese = _is_unspaced(question) and not re.search("[\u0e00-\u0eff\u3040-\u30ff]", question)
    prompt = (_CHINESE_PROMPT if is_chinese else _PROMPT).format(
        question=_shortened(question), answer=answer[:_ANSWER_CHARACTERS]
    )
    stream = run_side_job(services, model, prompt, _SETTINGS, cancel, Priority.BACKGROUND)
    written = drain(stream)
    line, is_ended, _ = written.text.strip().partition("\n")
    is_whole = is_ended or written.finish.reason == "stop"
    if not (title := is_whole and usable_title(line, question, answer)):
        return False
    with history.transaction(write=True):
        now = history.chats.find(chat_id)
        if is_untouched := bool(now and now.title == chat.title):
            history.chats.change(chat_id, title=title)
    return is_untouched


def usable_title(line: str, question: str, answer: str) -> str:
    """The line without its label and quotes, or "" if it would be a poor title."""
    title = " ".join(_LABEL.sub("", line.strip(_WRAPPING)).strip(_WRAPPING).split())
    words, terms = title.casefold().split(), _terms(title)
    is_well_formed = (
        title == spelt_out(title_for(title))
        and 0 < len(words) <= _MOST_WORDS
        and len(words) - len(set(words)) <= len(words) // 4
        and not re.search(r"[<>{}|\ufffd\"]|[:：,，]$|[.!。！] |[。！].", title)
        and not _CHATTER.match(title)
    )
    is_on_topic = (
        bool(terms & _terms(question[:5000]))
        and _is_unspaced(title) == _is_unspaced(question)
        and not answer.strip(_WRAPPING).casefold().startswith(title.casefold())
    )
    return title if is_well_formed and is_on_topic else ""


def _shortened(question: str) -> str:
    """What is asked about a pasted text stands at one end of it."""
    half = _QUESTION_CHARACTERS // 2
    return question if len(question) <= 2 * half else f"{question[:half]} … {question[-half:]}"


def _is_unspaced(text: str) -> bool:
    letters = [character for character in _shortened(text) if character.isalpha()]
    return sum(not joins(letter) for letter in letters) * 8 > len(letters)


def _terms(text: str) -> set[str]:
    """The starts of words, so that inflections match, and pairs of Chinese characters."""
    text = "".join(c if joins(c) or not c.isalnum() else f" {c} " for c in text.casefold())
    words = re.findall(r"\w+", text)
    pairs = pairwise(words)
    stems = {word[:4] for word in words if len(word) > 2} - {"the", "and", "for", "you", "with"}
    return stems | {first + second for first, second in pairs if not joins(first[0])}
