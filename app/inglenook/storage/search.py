"""Search that ignores case and accents, and finds Chinese words of any length."""

import json
import re
import sqlite3
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice

from inglenook.core.errors import MALFORMED, UserError
from inglenook.core.messages import MAX_MESSAGE_CHARACTERS, HasParts, Message
from inglenook.core.phrases import Phrase
from inglenook.core.tool_calls import readable_arguments
from inglenook.storage.folding import fold, plain, spellings_of
from inglenook.storage.parts import load_parts
from inglenook.storage.records import Chat, StoredMessage

_STRETCH = re.compile(r".{1,100000}\S{0,1000}", re.DOTALL)
_ID_BITS = 27  # Also in the schema's trigger.
_JOIN_MESSAGE = f"JOIN message ON message.id = message_index.rowid & {2**_ID_BITS - 1}"
_STRIDE = 4096
_MAX_QUERY = 1000
_SNIPPET_BEFORE, _SNIPPET_AFTER = 14, 90


@dataclass(frozen=True)
class Hit:
    """A match in a message, with the text around it, or else in a title or a system prompt."""

    chat: Chat
    message_id: int | None = None
    before: str = ""
    match: str = ""
    after: str = ""


def fold_long(text: str) -> tuple[str, bool]:
    """What to index of a text, and whether that has all its words.

    A row is indexed in one step, under the lock. A file or an imported message that is longer than
    a typed one gets each word once, since no term spans two, and no more than would fit.
    """
    if len(text) <= MAX_MESSAGE_CHARACTERS:  # In stretches, which let other threads run.
        return " ".join(fold(stretch[0]) for stretch in _STRETCH.finditer(text)), True
    words: dict[str, None] = {}
    size = 0
    for stretch in _STRETCH.finditer(text):
        fresh = [word for word in dict.fromkeys(stretch[0].split()) if word not in words]
        if (size := size + sum(map(len, fresh)) + len(fresh)) > MAX_MESSAGE_CHARACTERS:
            return fold(" ".join(words)), False
        words.update(dict.fromkeys(fresh))
    return fold(" ".join(words)), True


def searched_text(message: HasParts) -> str:
    calls = (f"{call.name} {readable_arguments(call)}" for call in message.calls)
    results, names = (r.text for r in message.results), (file.name for file in message.files)
    return "\n".join(
        [message.text, *calls, *results, *names, *(f.text for f in message.attachments)]
    )


def index_messages(db: sqlite3.Connection, messages: Iterable[StoredMessage]) -> None:
    index_folded(db, ((m.created, m.id, fold_long(searched_text(m))[0]) for m in messages))


def index_attachments(db: sqlite3.Connection) -> None:
    """For a history of a release that left them out."""
    query = """SELECT created, id, role, parts FROM message WHERE instr(parts, '"attachment"')"""
    for created, number, role, parts in db.execute(query):
        with suppress(*MALFORMED):  # A damaged row is the repair's business.
            text = searched_text(Message(role, load_parts(parts)))
            index_folded(db, [(created, number, fold_long(text)[0])])


def index_folded(db: sqlite3.Connection, messages: Iterable[tuple[float, int, str]]) -> None:
    """A row's id is the message's date above its id, so that the index yields hits by date."""
    rows = sorted((int(created) << _ID_BITS | number, text) for created, number, text in messages)
    db.executemany("INSERT OR REPLACE INTO message_index (rowid, folded) VALUES (?, ?)", rows)


def unindex_message(db: sqlite3.Connection, message_id: int) -> None:
    row = f"SELECT CAST(created AS INTEGER) << {_ID_BITS} | id FROM message WHERE id = ?"
    db.execute(f"DELETE FROM message_index WHERE rowid = ({row})", (message_id,))


def locate(text: str, query: str) -> tuple[int, int]:
    """Where in `text` the query matches, or its first word that does; (0, 0) if nowhere."""
    searched = plain(text)
    for term in chain.from_iterable(map(spellings_of, (plain(query).strip(), *_terms(query)))):
        if term and (at := searched.find(term)) >= 0:
            start, end = at, at + len(term)
            if len(searched) != len(text):  # Folding changed the length, as ß to ss does.
                start, end = _unfolded(text, start), _unfolded(text, end)
            return start, end
    return 0, 0


def _unfolded(text: str, place: int) -> int:
    """The place in `text` that `place` in its plain form stands for."""
    start = 0
    while start < len(text) and (size := len(plain(text[start : start + _STRIDE]))) < place:
        start, place = start + _STRIDE, place - size
    part = text[start : start + _STRIDE]
    return start + bisect_left(range(len(part)), place, key=lambda n: len(plain(part[:n])))


def find_chats(db: sqlite3.Connection, query: str) -> list[Chat]:
    """Every chat whose title, system prompt, or one of whose messages has all the words."""
    terms = _checked_terms(query)
    rows = db.execute(
        f"""SELECT * FROM chat WHERE NOT trashed AND ({_in_title(terms)}
            OR id IN (SELECT value FROM json_each(?)) OR id IN (
            SELECT chat_id FROM message_index {_JOIN_MESSAGE}
            WHERE message_index MATCH ?)) ORDER BY updated DESC""",
        (*_all_spellings(terms), json.dumps(list(_prompts_with(db, terms))), _match(terms)),
    )
    return [Chat.from_row(row) for row in rows]


def find_hits(db: sqlite3.Connection, query: str, limit: int) -> list[Hit]:
    """Matching titles, then matching messages, the newest first, at most `limit` of each."""
    if not (terms := _checked_terms(query)):
        return []
    titles = db.execute(
        f"SELECT * FROM chat WHERE {_in_title(terms)} AND NOT trashed"
        " ORDER BY updated DESC LIMIT ?",
        (*_all_spellings(terms), limit),
    )
    hits = [Hit(Chat.from_row(row)) for row in titles]
    rows = db.execute(
        f"""SELECT chat.*, message.id AS message_id, role, parts FROM message_index
        {_JOIN_MESSAGE} JOIN chat ON chat.id = chat_id
        WHERE message_index MATCH ? AND NOT trashed ORDER BY message_index.rowid DESC LIMIT ?""",
        (_match(terms), limit),
    )
    found = []
    for row in rows:
        text = searched_text(Message(row["role"], load_parts(row["parts"])))
        found.append(_hit(Chat.from_row(row), row["message_id"], text, query))
    with_message = {hit.chat.id for hit in found}
    hits = [hit for hit in hits if hit.chat.id not in with_message] + found
    listed = {hit.chat.id for hit in hits}
    prompts = ((key, text) for key, text in _prompts_with(db, terms).items() if key not in listed)
    for chat_id, prompt in islice(prompts, limit):
        row = db.execute("SELECT * FROM chat WHERE id = ?", (chat_id,)).fetchone()
        hits.append(_hit(Chat.from_row(row), None, prompt, query))
    return hits


def _prompts_with(db: sqlite3.Connection, terms: list[str]) -> dict[str, str]:
    """The system prompts that have all the words, by chat. Most chats share a few."""

    @cache
    def matches(prompt: str) -> bool:
        words = f" {fold(prompt)}"
        return all(any(f" {fold(s)}" in words for s in spellings_of(term)) for term in terms)

    # As bytes: half an emoji in JSON gives text that can't be decoded, which looks like damage.
    rows = db.execute(
        """SELECT id, CAST(json_extract(settings, '$.system') AS BLOB) FROM chat
        WHERE NOT trashed AND instr(settings, '"system"') ORDER BY updated DESC"""
    )
    prompts = ((key, data.decode(errors="replace")) for key, data in rows if terms and data)
    return {key: prompt for key, prompt in prompts if matches(prompt)}


def _hit(chat: Chat, message_id: int | None, text: str, query: str) -> Hit:
    start, end = locate(text, query)
    first = max(0, start - _SNIPPET_BEFORE)
    around = (
        "…" * bool(first) + text[first:start],
        text[start:end],
        text[end : end + _SNIPPET_AFTER],
    )
    return Hit(chat, message_id, *(re.sub(r"\s+", " ", s) for s in around))


def _terms(query: str) -> list[str]:
    query = query.encode(errors="ignore").decode()
    words = plain(re.sub("[，、；。！？：]", " ", query)).split()
    return list(dict.fromkeys(words or plain(query).split()))


def _all_spellings(terms: list[str]) -> list[str]:
    return [spelling for term in terms for spelling in spellings_of(term)]


def _checked_terms(query: str) -> list[str]:
    terms = _terms(query)
    if len(" ".join(terms)) > _MAX_QUERY:
        phrase = Phrase("errors", "A search can have {count:,} characters at most. Shorten it.")
        raise UserError(phrase, count=_MAX_QUERY)
    return terms


def _in_title(terms: list[str]) -> str:
    return (
        " AND ".join(_any_of("instr(folded_title, ?)" for _ in spellings_of(t)) for t in terms)
        or "1"
    )


def _match(terms: list[str]) -> str:
    """Each term as a quoted phrase, so that nothing typed is read as FTS syntax."""
    quoted = (('"' + fold(s).replace('"', '""') + '"*' for s in spellings_of(t)) for t in terms)
    return " AND ".join(map(_any_of, quoted)) or '""'


def _any_of(conditions: Iterable[str]) -> str:
    return f"({' OR '.join(conditions)})"
