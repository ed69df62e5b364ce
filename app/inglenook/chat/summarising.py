"""Summarises a chat's older turns, so that it can go on in a full context."""

from collections.abc import Generator
from contextlib import closing
from threading import Event as Cancel

from inglenook.chat.attachments.fit import USUAL_SERVER_CONTEXT
from inglenook.chat.attachments.part_by_part import bytes_for_tokens
from inglenook.chat.past import worth_sending
from inglenook.chat.services import Services
from inglenook.chat.side_jobs import run_side_job
from inglenook.core.answer import Answer
from inglenook.core.errors import UserError
from inglenook.core.events import Delta, Event, Progress
from inglenook.core.messages import plain_text
from inglenook.core.phrases import Phrase
from inglenook.documents.splitting import parts_of
from inglenook.library.local_model import LocalModel
from inglenook.prompts.escaping import FOR_SERVERS
from inglenook.storage.records import StoredMessage

# Shares of the context: for a piece of the chat, and for the summary, which is read and written.
_PIECE_SHARE, _SUMMARY_SHARE, _MOST_TOKENS = 0.5, 0.15, 800
_READING_SHARE = 0.6  # Of a piece's progress. The rest is writing its summary.
_PROMPT = (
    "{summary}Conversation:\n{piece}\n\n"
    "Summarise all of the above in at most {words} words, in the language that it is written in. "
    "Keep the names, facts, numbers, decisions and open questions. Reply with the summary alone."
)
_WORKING = Phrase("progress", "Summarising the older messages")
_NOTHING = Phrase("errors", "The model wrote no summary. Try again, or choose another model.")


def summarise(
    services: Services, model: LocalModel, last: StoredMessage, cancel: Cancel
) -> Generator[Event, None, str]:
    """Of the messages up to `last`. They may be many contexts long, so it goes piece by piece."""
    scheduler, spec = services.scheduler, services.spec_for(model)
    yield Progress(_WORKING, 0)
    past = worth_sending(services.history.of(last.chat_id).messages.branch(last.id))
    text = "\n\n".join(f"{m.role.capitalize()}: {_text_of(m)}" for m in past)
    context = (yield from scheduler.load(spec, cancel)).context or USUAL_SERVER_CONTEXT
    size = int(context * _PIECE_SHARE) * 3
    if model.server:
        text = FOR_SERVERS.text(text)  # Files and results are plain text by now.
    else:
        size = yield from bytes_for_tokens(scheduler, spec, text, context * _PIECE_SHARE, cancel)
    tokens, summary = min(int(context * _SUMMARY_SHARE), _MOST_TOKENS), ""
    pieces = list(parts_of(text, size))
    for number, piece in enumerate(pieces):
        before = f"Summary of what came before:\n{summary}\n\n" * bool(summary)
        prompt = _PROMPT.format(summary=before, piece=piece, words=tokens // 2)
        settings = {"temperature": 0.2, "max_tokens": tokens}
        answer, read, written = Answer(), 0.0, 0
        with closing(run_side_job(services, model, prompt, settings, cancel)) as events:
            for event in events:
                answer.add(event)
                if isinstance(event, Progress):
                    read = max(read, event.fraction or 0)
                elif isinstance(event, Delta):
                    read, written = 1, min(written + (len(event.tokens) or 1), tokens)
                done = _READING_SHARE * read + (1 - _READING_SHARE) * written / tokens
                yield Progress(_WORKING, (number + done) / len(pieces))
        if not (summary := answer.text.strip()):
            break
    if not summary:
        raise UserError(_NOTHING)
    return summary


def _text_of(message: StoredMessage) -> str:
    """Files that were only searched, or read part by part, were never in the context."""
    return message.text if message.details.reading else plain_text(message.parts)
