"""Works through a text that is too long for the context, one part at a time."""

import zlib
from collections.abc import Generator
from dataclasses import replace
from threading import Event as Cancel
from unicodedata import east_asian_width

from inglenook.core.answer import Answer
from inglenook.core.errors import TooLongError, UserError, check_cancel
from inglenook.core.events import (
    Delta,
    Event,
    Finish,
    Note,
    Notice,
    PartsDone,
    Progress,
    Started,
    TextDelta,
    Usage,
)
from inglenook.core.jobs import Job, LinkedCancel, Priority
from inglenook.core.messages import PAGE_BREAK, HasParts, Message, Request
from inglenook.core.phrases import Phrase
from inglenook.documents.splitting import part_end
from inglenook.engines.model_spec import ModelSpec
from inglenook.runtime.scheduler import Scheduler

# A translation can be longer than its original, and models skip text in very long parts.
_SHARE_OF_CONTEXT, _MOST_TOKENS, _FEWEST_BYTES = 0.3, 1200, 40
_SAMPLE_CHARACTERS = 20_000
# Repetition shows as compressibility: prose keeps about half its size, and a log a fifth.
_LOOP_BYTES, _REPETITIVE, _VARIED = 3000, 0.1, 0.3
_LOOPED = Phrase(
    "notices", "The answer for the part that begins “{text}…” kept repeating, and was cut off."
)
_CUT = Phrase(
    "notices", "The answer for the part that begins “{text}…” was cut off at the length limit."
)
_NOTHING_LEFT = Phrase(
    "notices",
    "No part is left to go on with. For the parts that were cut off, answer again with a larger "
    "context or length limit.",
)


def bytes_for_tokens(
    scheduler: Scheduler, spec: ModelSpec, text: str, tokens: float, cancel: Cancel
) -> Generator[Event, None, int]:
    """About how many bytes of `text` make `tokens` tokens, estimated from a sample."""
    sample = text[:_SAMPLE_CHARACTERS]
    count = yield from scheduler.count_tokens(spec, sample, cancel)
    return max(_FEWEST_BYTES, int(tokens * len(sample.encode()) / max(1, count)))


def answer_in_parts(
    scheduler: Scheduler,
    spec: ModelSpec,
    request: Request,
    text: str,
    done: PartsDone,
    cancel: Cancel,
) -> Generator[Event, None, Finish]:
    """The request's question is the instruction, and its prefill is the answer so far."""
    context = (yield from scheduler.load(spec, cancel)).context
    yield from scheduler.check(spec, replace(request, assistant_prefill=None), cancel)
    tokens = min(context * _SHARE_OF_CONTEXT, _MOST_TOKENS)
    size = done.part_bytes or (yield from bytes_for_tokens(scheduler, spec, text, tokens, cancel))
    written, read, usage = (
        request.assistant_prefill.text if request.assistant_prefill else "",
        done.read,
        Usage(),
    )
    own_from, cut, ends, text = done.written, done.parts_cut, done.ends, text.rstrip()
    yield Started(None, 0, 0, context)
    if cut and read >= len(text):
        yield Notice(_NOTHING_LEFT)
    while read < len(text):
        if not written:
            own_from = len(_indent_at(text, read))
        # The progress goes before the gap that it counts. Were the gap saved without it, the
        # finished part would be answered again after a crash.
        yield PartsDone(read, own_from, size, cut, ends)
        if len(written) < own_from:
            written += (gap := _gap(text, read, written))
            yield TextDelta(gap)
        end = part_end(text, read, size)
        label = Phrase("progress", "Part by part: {share:.0%} done").fill(share=read / len(text))
        yield Progress(label, read / len(text))
        part = text[read:end]
        asked = _request_for(request, part, written, own_from, is_last=end >= len(text))
        answer = yield from _answer_part(scheduler, spec, asked, part, cancel)
        written, finish = written + answer.text, answer.finish
        if (
            isinstance(finish.error, TooLongError)
            and not asked.assistant_prefill
            and size > _FEWEST_BYTES
        ):
            size //= 2  # This part has more tokens per byte than the sample.
            continue
        counts = {
            n: getattr(usage, n) + getattr(finish.usage, n)
            for n in ("prompt_tokens", "output_tokens")
        }
        usage = replace(finish.usage, **counts)
        if finish.reason == "error" or (finish.reason == "cancelled" and cancel.is_set()):
            return replace(finish, usage=usage)
        if finish.reason != "stop":
            cut += 1
            note = _CUT if finish.reason == "length" else _LOOPED
            yield Note(note.fill(text=" ".join(part[:30].split())))
        gap = _gap(text, end, written) if end < len(text) and written[own_from:] else ""
        read, own_from = end, len(written) + len(gap)
        ends = (*ends, (read, own_from))
    yield PartsDone(read, own_from, size, cut, ends)
    return Finish("length" if cut else "stop", usage)


def source_text(question: HasParts) -> str:
    return "\n\n".join(file.text for file in question.attachments).replace(PAGE_BREAK, "\n\n")


def answer_again(
    scheduler: Scheduler, spec: ModelSpec, request: Request, part: str, cancel: Cancel
) -> Generator[Event, None, str]:
    """A new answer for one part. It raises unless that is whole."""
    asked = _request_for(request, part, "", 0, is_last=False)
    answer = yield from _answer_part(scheduler, spec, asked, part, cancel)
    check_cancel(cancel)
    if (finish := answer.finish).reason != "stop":
        note = _CUT if finish.reason == "length" else _LOOPED
        raise finish.error or UserError(note, text=" ".join(part[:30].split()))
    return answer.text


def _gap(text: str, place: int, written: str) -> str:
    """What joins two answers: the break and the indent that the text has between their parts."""
    if not written:
        return _indent_at(text, place)
    before = text[max(0, place - 200) : place]
    space = before[len(before.rstrip()) :]
    if breaks := min(2, space.count("\n")):
        had = written[len(written.rstrip()) :].count("\n")
        return "\n" * (breaks - had) + _indent_at(text, place)
    return "" if written[-1].isspace() or east_asian_width(written[-1]) in ("W", "F") else " "


def _indent_at(text: str, place: int) -> str:
    line = text[place : place + 200].lstrip("\n").partition("\n")[0]
    return line[: len(line) - len(line.lstrip())] if line.strip() else ""


def _answer_part(
    scheduler: Scheduler, spec: ModelSpec, request: Request, part: str, cancel: Cancel
) -> Generator[Event, None, Answer]:
    answer, enough = Answer(), LinkedCancel(cancel)
    if not part.strip():
        answer.add(Finish("stop"))
        return answer
    prefill = request.assistant_prefill.text if request.assistant_prefill else ""
    may_repeat = _shrinks_to(part.encode()) < _VARIED
    job = Job.of(request, priority=Priority.BACKGROUND)
    for envelope in scheduler.generate(spec, job, enough):
        event = envelope.event
        if isinstance(event, TextDelta) and not (prefill or answer.text):  # It has its indent.
            event = replace(event, text=event.text.lstrip())
        answer.add(event)
        if isinstance(event, Delta):
            yield event
            if not may_repeat and _is_looping(prefill + answer.text):
                enough.set()
    return answer


def _is_looping(answer: str) -> bool:
    """Left alone, a model that repeats itself would fill the context before the next part began."""
    tail = answer[-_LOOP_BYTES:].encode()[-_LOOP_BYTES:]
    return len(tail) == _LOOP_BYTES and _shrinks_to(tail) < _REPETITIVE


def _shrinks_to(data: bytes) -> float:
    return len(zlib.compress(data)) / max(1, len(data))


def _request_for(
    request: Request, part: str, written: str, own_from: int, *, is_last: bool
) -> Request:
    """Required phrases are left to the last part, unless an earlier one already has them."""
    missing = tuple(p for p in request.settings["include"] if is_last and p not in written)
    return Request(
        # Given the instruction first, a small model forgets it and carries the text on.
        (Message("user", f"{part.strip()}\n\n{request.messages[-1].text}"),),
        {**request.settings, "include": missing},
        logprobs=request.logprobs,
        assistant_prefill=Message("assistant", written[own_from:]) if written[own_from:] else None,
    )
