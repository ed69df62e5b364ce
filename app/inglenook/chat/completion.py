"""Builds the request for a branch of a chat, saved or not, and streams the answers."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Event as Cancel
from typing import TYPE_CHECKING

from inglenook.chat.attachments.part_by_part import answer_in_parts, bytes_for_tokens, source_text
from inglenook.chat.context_overflow import generate_making_room
from inglenook.chat.projects.grounding import Grounding
from inglenook.chat.result_limits import as_given
from inglenook.chat.unseen_pictures import unseen_pictures, without_missing_pictures
from inglenook.core.errors import MessageRefusedError
from inglenook.core.events import Event, Note, PartsDone, Started
from inglenook.core.jobs import Envelope, Job, Stream, always_finishing, enveloped
from inglenook.core.messages import (
    Attachment,
    HasParts,
    Message,
    Reasoning,
    Request,
    Text,
    ToolCall,
    ToolResult,
    plain_text,
)
from inglenook.core.phrases import Phrase
from inglenook.core.settings.table import MAX_SEED
from inglenook.documents.omissions import omissions
from inglenook.documents.scans import without_scans
from inglenook.engines.capabilities import supports
from inglenook.engines.model_spec import ModelSpec
from inglenook.runtime.scheduler import Scheduler
from inglenook.storage.records import StoredMessage, is_temporary

if TYPE_CHECKING:
    from inglenook.retrieval.embedder import Embedder

MAX_ANSWERS = 8
_PASSAGES_SHARE = 0.5
_NOTHING_MATCHED = Phrase(
    "errors", "No passage of the files matches the question. Ask with words that they use."
)
_LEFT_OUT = Phrase("notices", "The model no longer sees {names}. Attach it again to ask about it.")
_STILL_SEEN = Phrase("notices", "Older messages were left out, but the model still sees {names}.")
_PICTURE_IN_PARTS = Phrase(
    "errors", "Work that goes part by part can't take a picture. Send it in a message of its own."
)


@dataclass(frozen=True)
class Completion:
    """`past` ends with the question. `base` supplies the request's other fields."""

    scheduler: Scheduler
    spec: ModelSpec
    past: Sequence[StoredMessage]
    base: Request
    parts_done: PartsDone | None = None
    grounding: Grounding | None = None  # In a project.
    embedder: Callable[[Cancel], "Embedder | None"] = field(default=lambda _: None, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "past", [self._as_readable(message) for message in self.past])

    def _as_readable(self, message: StoredMessage) -> StoredMessage:
        """Scanned pages that can't be shown to the model are named as gaps in their document."""
        if (self.spec.sees and message.details.reading != "parts") or not message.images:
            return message
        return replace(message, parts=tuple(without_scans(message.parts)))

    def plain_request(self) -> Request:
        steps, assistant_prefill = _split_at_last_step(self.base.assistant_prefill)
        messages = (*without_missing_pictures(list(map(_as_sent, self.past))), *steps)
        pinned = (at for at, m in enumerate(self.past[:-1]) if m.details.in_context == "pinned")
        request = replace(
            self.base,
            messages=messages,
            assistant_prefill=assistant_prefill,
            pinned=tuple(pinned),
            pushed_out=_pushed_out(self.past),
        )
        if is_temporary(request.chat_id):  # What no chat owns is never written to disk.
            return replace(request, chat_id="")
        if supports(self.spec.engine, "chat_cache"):
            return replace(request, disk_bytes=int(self.spec.settings["chat_cache"] * 1e9))
        return request

    def request(self, cancel: Cancel) -> Generator[Event, None, Request]:
        """Files that were once asked about by their passages are searched for every question."""
        request, question = self.plain_request(), self.past[-1]
        if self.grounding:
            request = yield from self.grounding.request(request, self.past, cancel)
        files = [
            file for m in self.past if m.details.reading == "passages" for file in m.attachments
        ]
        if not files:
            return request
        context = (yield from self.scheduler.load(self.spec, cancel)).context
        room = yield from bytes_for_tokens(
            self.scheduler, self.spec, files[-1].text, context * _PASSAGES_SHARE, cancel
        )
        from inglenook.chat.attachments.passages import choose_passages

        earlier = [message.text for message in self.past[:-1] if message.role != "system"]
        passages, notes = yield from choose_passages(
            files, question.text, room, earlier, partial(self.embedder, cancel)
        )
        if not passages and question.details.reading == "passages":
            raise MessageRefusedError(_NOTHING_MATCHED)
        yield from map(Note, notes or [_NOTHING_MATCHED])
        messages, at = list(request.messages), len(self.past) - 1
        messages[at] = Message("user", [*passages, *messages[at].parts])
        return replace(request, messages=tuple(messages))

    def answers(self, job_id: int, count: int, cancel: Cancel) -> Stream:
        stream = always_finishing(job_id, count, self._answers(job_id, count, cancel))
        is_grounded = self.past[-1].details.reading != "parts"
        return (
            self.grounding.checked(stream, self.base) if self.grounding and is_grounded else stream
        )

    def _answers(self, job_id: int, count: int, cancel: Cancel) -> Stream:
        question = self.past[-1]
        if question.details.reading == "parts" and count > 1:
            raise MessageRefusedError(
                Phrase("errors", "Work that goes part by part has one answer at a time.")
            )
        for file in question.attachments:
            yield from (Envelope(job_id, None, Note(phrase)) for phrase in omissions(file))
        if question.details.reading == "parts":
            if question.images:
                raise MessageRefusedError(_PICTURE_IN_PARTS)
            yield from enveloped(job_id, 0, self._answer_in_parts(question, cancel))
            return
        prefill = self.base.assistant_prefill
        earlier: Sequence[HasParts] = [*self.past, prefill] if prefill else self.past[:-1]
        for phrase in unseen_pictures(earlier, model_sees=self.spec.sees):
            yield Envelope(job_id, None, Note(phrase))
        request = yield from enveloped(job_id, None, self.request(cancel))
        if self.grounding:
            yield from enveloped(job_id, None, self.grounding.cache_whole(request, cancel))
        generate = partial(self.scheduler.generate, self.spec, cancel=cancel)
        job = Job(job_id, variations(request, count))
        with closing(generate_making_room(generate, job)) as stream:
            for envelope in stream:
                for event in self._explained(envelope.event):
                    yield Envelope(job_id, envelope.index, event)

    def _answer_in_parts(
        self, question: StoredMessage, cancel: Cancel
    ) -> Generator[Event, None, None]:
        text = source_text(question)
        request = replace(
            self.base, messages=(Message("user", plain_text(_as_sent(question).parts)),)
        )
        done = self.parts_done or PartsDone()
        yield (yield from answer_in_parts(self.scheduler, self.spec, request, text, done, cancel))

    def _explained(self, event: Event) -> Iterator[Event]:
        if not isinstance(event, Started) or not event.omitted_messages:
            yield event
            return
        yield replace(event, first_seen_id=self.past[event.omitted_messages].id)
        names: dict[bool, list[str]] = {False: [], True: []}
        for at, message in enumerate(self.past[: event.omitted_messages]):
            if message.details.in_context == "pinned":
                continue
            names[False] += (image.label for image in message.images)
            if not message.details.reading:
                names[at in event.kept_files] += (file.name for file in message.attachments)
        for is_kept, phrase in ((False, _LEFT_OUT), (True, _STILL_SEEN)):
            if names[is_kept]:
                yield Note(phrase.fill(names=", ".join(names[is_kept])))


def _as_sent(stored: StoredMessage) -> Message:
    """Files that are read in parts or searched for passages aren't sent whole."""
    parts = (p for p in stored.parts if not (stored.details.reading and isinstance(p, Attachment)))
    return Message(
        stored.role,
        (Reasoning(p.text.rstrip()) if isinstance(p, Reasoning) else as_given(p) for p in parts),
    )


def _split_at_last_step(assistant_prefill: Message | None) -> tuple[list[Message], Message | None]:
    """Splits an answer to continue into its finished tool steps and the prefill after them."""
    parts = assistant_prefill.parts if assistant_prefill else ()
    ends = (at for at, part in enumerate(parts, 1) if isinstance(part, (ToolCall, ToolResult)))
    end = max(ends, default=0)
    rest = Message("assistant", parts[end:])
    prefill = Message("assistant", [Reasoning(rest.reasoning), Text(plain_text(rest.parts))])
    return [Message("assistant", map(as_given, parts[:end]))] * bool(
        end
    ), prefill if prefill.parts else None


def _pushed_out(past: Sequence[StoredMessage]) -> dict[int, int]:
    if len(past) < 2 or not past[-2].reasoning or not (context := past[-2].details.context):
        return {}
    first_seen = past[-2].details.first_seen_id
    return (
        {context: next((at for at, m in enumerate(past) if m.id == first_seen), 0)}
        if first_seen
        else {}
    )


def variations(request: Request, count: int) -> tuple[Request, ...]:
    """Copies of the request with consecutive seeds, since one seed would give the same answer."""
    if (seed := request.settings["seed"]) is None:
        return (request,) * count
    seeds = ((seed + number) % (MAX_SEED + 1) for number in range(count))
    return tuple(replace(request, settings={**request.settings, "seed": each}) for each in seeds)
