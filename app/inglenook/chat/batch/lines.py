"""Answers a stream of lines, many together, and gives the results in order."""

import json
import math
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice
from threading import Event as Cancel
from typing import Any

from inglenook.chat.batch.exact_json import ExactNumber, as_line
from inglenook.chat.batch.questions import Question
from inglenook.chat.json_messages import read_messages, read_setting
from inglenook.chat.services import Services
from inglenook.core.answer import Answer
from inglenook.core.errors import (
    ComputeError,
    MemoryShortError,
    UserError,
    WorkerError,
    check_cancel,
)
from inglenook.core.events import Event, Finish, Notice, Progress
from inglenook.core.jobs import Job, Priority
from inglenook.core.messages import Request
from inglenook.core.phrases import Phrase
from inglenook.core.settings.kinds import Values
from inglenook.core.settings.table import CHAT_ROWS
from inglenook.engines.capabilities import check_supported
from inglenook.library.local_model import LocalModel

# Enough to keep the engine busy while the longest answer among them finishes.
_TOGETHER = 64
_SYNONYMS = {"max_completion_tokens": "max_tokens"}
_RESULT_FIELDS = ("output", "finish_reason", "error")
_RENAMED = Phrase(
    "notices", "The field “{name}” is kept as “{new}”, since the result needs its name."
)
_MISSPELT = Phrase(
    "notices", "The field “{name}” is no setting, and has no effect. Is it “{meant}”?"
)


@dataclass(frozen=True)
class Batch:
    """With `plain`, a line is a prompt, and not JSON."""

    services: Services
    model: LocalModel
    flags: Values
    plain: bool = False
    encoding: str = ""
    _seen_fields: set[str] = field(default_factory=set)

    def answer(
        self,
        lines: Iterable[Question],
        put: Callable[[dict[str, Any]], object],
        cancel: Cancel,
    ) -> Generator[Event, None, None]:
        """Each line comes with its number."""
        lines = iter(lines)
        while group := list(islice(lines, _TOGETHER)):
            results, unwritten = dict[int, dict[str, Any]](), deque(number for number, _ in group)
            for event in self._answer_group(group, results, cancel):
                while unwritten and unwritten[0] in results:
                    put(results.pop(unwritten.popleft()))
                yield event

    def _answer_group(
        self, group: list[Question], results: dict[int, dict[str, Any]], cancel: Cancel
    ) -> Generator[Event, None, None]:
        """Yields after every result that it adds."""
        good, answers = [], defaultdict[int, Answer](Answer)
        for number, line in group:
            try:
                fields, request = self._read(line)
            except UserError as error:
                yield _failed(number, error, results)
                continue
            yield from self._warn_of(fields)
            good.append((number, {_kept_as(k, fields): v for k, v in fields.items()}, request))
        spec = self.services.spec_for(self.model, self.flags)
        job = Job.of(*(request for *_, request in good), priority=Priority.BACKGROUND)
        with closing(self.services.scheduler.generate(spec, job, cancel)) as stream:
            for envelope in stream:
                if envelope.index is None:
                    yield envelope.event
                    continue
                number, fields, _ = good[envelope.index]
                answers[number].add(envelope.event)
                match envelope.event:
                    case Finish(reason="cancelled"):
                        continue
                    case Finish(error=ComputeError() | MemoryShortError() | WorkerError() as fault):
                        raise fault  # Not this line's fault, so the run can be resumed.
                    case Finish(error=UserError() as problem):
                        yield _failed(number, problem, results)
                    case Finish(reason=reason):
                        results[number] = fields | {
                            "output": answers.pop(number).text,
                            "finish_reason": reason,
                        }
                        yield Progress(Phrase("progress", "Answering"))
        check_cancel(cancel)

    def _warn_of(self, fields: dict[str, Any]) -> Iterator[Notice]:
        """Warns once for each name."""
        for name in [name for name in fields if name not in self._seen_fields]:
            self._seen_fields.add(name)
            if name in _RESULT_FIELDS:
                yield Notice(_RENAMED.fill(name=name, new=_kept_as(name, fields)))
            elif _setting_named(name) not in CHAT_ROWS and (
                meant := get_close_matches(name[:100].lower(), CHAT_ROWS, 1, 0.8)
            ):
                yield Notice(_MISSPELT.fill(name=name, meant=meant[0]))

    def _read(self, line: str | UserError) -> tuple[dict[str, Any], Request]:
        if isinstance(line, UserError):
            raise line
        try:
            line.encode()  # Bytes that aren't text were kept as surrogates.
            fields = {**json.loads(line, parse_float=ExactNumber, parse_constant=_finite)}
        except UnicodeError:
            raise UserError(
                Phrase("errors", "This is not UTF-8 text. Save the file as UTF-8.")
            ) from None
        except (ValueError, TypeError, RecursionError):
            raise UserError(
                Phrase("errors", "This is not a JSON object. Correct the line.")
            ) from None
        named = ((_setting_named(key), value) for key, value in fields.items() if value is not None)
        own = {
            key: read_setting(CHAT_ROWS[key], _with_floats(value))
            for key, value in named
            if key in CHAT_ROWS
        }
        asked = fields.get("messages") or [{"role": "user", "content": fields.get("prompt")}]
        system, messages, assistant_prefill = read_messages(asked)
        check_supported(self.model.engine, [*own, "continue"] if assistant_prefill else own)
        settings = self.services.sampling_for(
            self.model, self.flags, own, {"system": system} if system else {}
        )
        return fields, Request(
            messages, settings, assistant_prefill=assistant_prefill, may_trim=False
        )


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise UserError(Phrase("errors", "A number in this line is too large. Put it in quotes."))
    return value


def _with_floats(value: object) -> Any:
    return json.loads(as_line(value), parse_float=_finite)


def _setting_named(name: str) -> str:
    return _SYNONYMS.get(key := name.replace("-", "_"), key)


def _kept_as(name: str, fields: dict[str, Any]) -> str:
    if name in _RESULT_FIELDS:
        while name in fields:
            name = f"input_{name}"
    return name


def _failed(number: int, error: UserError, results: dict[int, dict[str, Any]]) -> Notice:
    results[number] = {"line": number, "output": "", "error": str(error)}
    return Notice(
        Phrase("notices", "Line {line}: {problem}").fill(line=number, problem=error.phrase)
    )
