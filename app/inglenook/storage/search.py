"""Search that ignores case and accents, and finds Chinese words of any length."""

import re
import sqlite3
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff]")
# Scripts without spaces between words: Thai, Lao, kana and the Han blocks.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af]")
_MAX_TERMS = 32


def fold(text: str) -> str:
    """The form that is indexed. Each character of an unspaced script becomes a word."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold().replace("\0", " ")
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFC", plain))


def index_message(connection: sqlite3.Connection, message_id: int, text: str) -> None:
    connection.execute(
        "INSERT OR REPLACE INTO message_index (rowid, folded) VALUES (?, ?)",
        (message_id, fold(text)),
    )


def matching_chats(query: str) -> tuple[str, list[str]]:
    """An SQL condition on `chat`, with its parameters: a title or one message has every term."""
    terms = [fold(word) for word in query.split()[:_MAX_TERMS]]
    if not terms:
        return "1", []
    # The index finds candidates but drops punctuation, so instr has the last word.
    phrases = [f'"{term.replace(chr(34), " ")}"*' for term in terms if re.search(r"[^\W_]", term)]
    in_message = ["message_index MATCH ?"] * bool(phrases) + ["instr(folded, ?)"] * len(terms)
    in_title = ["instr(folded_title, ?)"] * len(terms)
    condition = f"""({" AND ".join(in_title)}) OR chat.id IN (
        SELECT chat_id FROM message_index JOIN message ON message.id = message_index.rowid
        WHERE {" AND ".join(in_message)})"""
    return condition, [*terms, *([" ".join(phrases)] if phrases else []), *terms]
