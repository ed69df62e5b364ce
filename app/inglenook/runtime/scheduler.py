"""The one way to a model, for the window, the command line and the server."""

import math
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from threading import Event as Cancel
from typing import TypeVar

from inglenook.core.errors import (
    CANNOT_SEE,
    BlindError,
    CancelledError,
    ComputeError,
    MessageRefusedError,
    UserError,
)
from inglenook.core.events import Delta, Event, Finish
from inglenook.core.jobs import Envelope, Job, Priority, Stream, always_finishing, enveloped
from inglenook.core.messages import Image, Message, Request
from inglenook.core.phrases import Phrase
from inglenook.core.settings.constraints import CONSTRAINT_SETTINGS
from inglenook.core.settings.table import resolve_chat
from inglenook.engines.capabilities import check_supported, supports
from inglenook.engines.hardware.planning import Plan
from inglenook.engines.hardware.tuning import Measurement
from inglenook.engines.interface import Embeddable, Embedding, Engine, ModelFacts, Score, TextRole
from inglenook.engines.model_spec import ModelSpec
from inglenook.engines.proxy import EngineProxy
from inglenook.engines.tools.validation import check_tools
from inglenook.processes.child import drain
from inglenook.prompts.prompt import Prompt
from inglenook.runtime.continuation import Continuation, generate_in_tries
from inglenook.runtime.gpu_fallback import GpuLimits
from inglenook.runtime.job_queue import JobQueue, Need, Ticket
from inglenook.runtime.loaded_model import LoadedModel
from inglenook.runtime.model_pool import ModelPool
from inglenook.storage.preferences import Preferences

T = TypeVar("T")

_LEFT_UNREAD = Phrase("errors", "The answer was left unread for too long. Ask again.")
_RAW_PICTURE = Phrase("errors", "A raw prompt can't hold a picture. Send it in a chat instead.")


def _needs_of(request: Request) -> list[str]:
    """The features it can't do without. An unsupported sampler is ignored, unlike a constraint."""
    asked: dict[str, object] = {
        "continue": request.assistant_prefill,
        "forced_tokens": request.forced_tokens,
    }
    asked |= {row.key: request.settings.get(row.key) for row in CONSTRAINT_SETTINGS}
    return list(filter(asked.get, asked))


class Scheduler:
    """Any number of threads may call it.

    A job is a generator that runs on the thread that pulls it, and loads what it needs. Closing the
    generator cancels the job, and leaves the model loaded.
    """

    def __init__(
        self,
        preferences: Preferences,
        blind_error: Callable[[ModelSpec], UserError] = lambda _spec: BlindError(CANNOT_SEE),
    ) -> None:
        """`blind_error` words the refusal of a picture, and so can name a model that sees."""
        self._blind_error = blind_error
        self.gpu_limits = GpuLimits(preferences)
        self._queue = JobQueue()
        self._pool = ModelPool(self._queue, self.gpu_limits)

    def loaded_models(self) -> list[LoadedModel]:
        """The least recently used first."""
        return self._pool.all()

    def holding(self, spec: ModelSpec) -> LoadedModel | None:
        """The model, if it is loaded with these settings."""
        return self._pool.holding(spec)

    def api_counts(self) -> tuple[int, int]:
        """The API's requests that are active, and those that wait."""
        return self._queue.api_counts()

    def user_is_waiting(self) -> bool:
        """Whether a local model is at work for the user, so that other work should keep low."""
        return self._queue.user_is_waiting()

    def watch_models(self, on_change: Callable[[], object]) -> None:
        """It is called on any thread, and must return at once. So must the next one."""
        self._pool.watchers.append(on_change)

    def watch_api_counts(self, on_change: Callable[[], object]) -> None:
        self._queue.watchers.append(on_change)

    def allow_overcommit(self, path: Path) -> None:
        """From now on the model is loaded even if RAM is short."""
        self._pool.overcommitted.add(path)

    def load(self, spec: ModelSpec, cancel: Cancel) -> Generator[Event, None, ModelFacts]:
        """An explicit load, so a lost worker is tried again."""
        self._pool.unload_idle(lambda model: model.lacks_a_worker and model.spec.key == spec.key)
        with self._pool.ticket(spec, Priority.USER, "loaded", cancel) as ticket:
            return (yield from self._pool.acquire(ticket, spec)).engine.facts

    def unload(self, path: Path | None = None) -> None:
        """One file's models, or all. It waits for their jobs, so cancel those first."""
        self._pool.unload(path)

    def generate(self, spec: ModelSpec, job: Job, cancel: Cancel) -> Stream:
        """A job that was preempted, or whose GPU failed, resumes from its last token."""
        return always_finishing(job.id, len(job.requests), self._generate(spec, job, cancel))

    def prompt(
        self, spec: ModelSpec, request: Request, cancel: Cancel, priority: Priority = Priority.USER
    ) -> Generator[Event, None, Prompt]:
        check_supported(spec.engine, ["show_prompt"])
        check_tools(request)
        return self._call(spec, priority, "moment", cancel, Engine.prompt, request)

    def check(
        self, spec: ModelSpec, request: Request, cancel: Cancel
    ) -> Generator[Event, None, None]:
        check_supported(spec.engine, _needs_of(request))
        check_tools(request)
        self._check_pictures(spec, request)
        return self._call(spec, Priority.USER, "moment", cancel, Engine.check, request)

    def count_tokens(
        self, spec: ModelSpec, text: str, cancel: Cancel
    ) -> Generator[Event, None, int]:
        check_supported(spec.engine, ["count_tokens"])
        return self._call(spec, Priority.USER, "moment", cancel, Engine.count_tokens, text)

    def picture_tokens(
        self, spec: ModelSpec, images: Sequence[Image], cancel: Cancel
    ) -> Generator[Event, None, list[int]]:
        """What each picture takes at its own detail. Nothing is encoded."""
        request = Request((Message("user", images),), resolve_chat())
        self._check_pictures(spec, request)
        check_supported(spec.engine, ["picture_tokens"])
        return self._call(spec, Priority.USER, "moment", cancel, Engine.picture_tokens, request)

    def score(
        self,
        spec: ModelSpec,
        request: Request,
        texts: Sequence[str],
        cancel: Cancel,
        priority: Priority = Priority.USER,
    ) -> Generator[Event, None, list[Score]]:
        check_supported(spec.engine, ["score"])
        self._check_pictures(spec, request)
        return self._call(spec, priority, "engine", cancel, Engine.score, request, texts)

    def embed(
        self,
        spec: ModelSpec,
        texts: Sequence[Embeddable],
        cancel: Cancel,
        priority: Priority = Priority.API,
        role: TextRole = "",
    ) -> Generator[Event, None, list[Embedding]]:
        check_supported(spec.engine, ["embed"])
        return self._in_turn(
            spec,
            priority,
            "slot",
            cancel,
            lambda engine, ticket: engine.embed(
                texts, role, ticket.stop, priority, lambda: ticket.core_share
            ),
        )

    def prefill_ahead(
        self, spec: ModelSpec, request: Request, cancel: Cancel, *, restore_only: bool
    ) -> None:
        """Like `tune`, it loads nothing, and more urgent work sets `cancel`."""
        call = Engine.prefill_ahead, request, restore_only
        drain(self._call(spec, Priority.BACKGROUND, "engine", cancel, *call))

    def tune(self, spec: ModelSpec, cancel: Cancel) -> Generator[Event, None, None]:
        if spec.settings["tune"]:
            yield from self._call(spec, Priority.BACKGROUND, "engine", cancel, Engine.tune, False)

    def bench(self, spec: ModelSpec, cancel: Cancel) -> Generator[Event, None, Measurement]:
        measurement = yield from self._call(
            spec, Priority.USER, "engine", cancel, Engine.tune, True
        )
        assert measurement
        return measurement

    def estimate(self, spec: ModelSpec, cancel: Cancel) -> Generator[Event, None, Plan]:
        """What loading would take now. It loads nothing, and waits for no other job."""
        with closing(EngineProxy()) as engine:
            spec = replace(spec, without_cuda=self.gpu_limits.is_without_cuda(spec))
            yield from engine.find_gpus(spec, self.gpu_limits.get(spec), cancel)
            return (yield from engine.plan((), cancel))

    def _check_pictures(self, spec: ModelSpec, request: Request) -> None:
        """A chat may go on past pictures that have had an answer, which are marked in the text."""
        asked = [
            m for m in request.messages[-1:] if m.role == "user" and not request.assistant_prefill
        ]
        if any(m.images for m in (request.messages if request.cache_scope == "api" else asked)):
            if not spec.sees:
                raise self._blind_error(spec)
            if request.raw:
                raise MessageRefusedError(_RAW_PICTURE)

    def _call(
        self,
        spec: ModelSpec,
        priority: Priority,
        need: Need,
        cancel: Cancel,
        method: Callable[..., T],
        *arguments: object,
    ) -> Generator[Event, None, T]:
        def call(engine: EngineProxy, ticket: Ticket) -> Generator[Event, None, T]:
            ask = engine.ask_alone if need == "engine" else engine.ask
            return ask(method, *arguments, cancel=ticket.stop, priority=priority)

        return self._in_turn(spec, priority, need, cancel, call)

    def _in_turn(
        self,
        spec: ModelSpec,
        priority: Priority,
        need: Need,
        cancel: Cancel,
        call: Callable[[EngineProxy, Ticket], Generator[Event, None, T]],
    ) -> Generator[Event, None, T]:
        """A call that was preempted starts over."""
        with self._pool.ticket(spec, priority, need, cancel) as ticket:
            while True:
                model = yield from self._pool.acquire(ticket, spec)
                try:
                    return (yield from call(model.engine, ticket))
                except CancelledError:
                    if cancel.is_set():
                        raise

    def _generate(self, spec: ModelSpec, job: Job, cancel: Cancel) -> Stream:
        needs = dict.fromkeys(key for request in job.requests for key in _needs_of(request))
        check_supported(spec.engine, needs)
        for request in job.requests:
            check_tools(request)
            self._check_pictures(spec, request)
        model: LoadedModel | None = None
        is_seeded = any(request.settings["seed"] is not None for request in job.requests)

        def core_share() -> float:
            """Another thread count can round differently, and a seeded answer must repeat."""
            return math.ceil(ticket.core_share) if is_seeded else ticket.core_share

        def goes_on(finish: Finish) -> bool:
            if isinstance(finish.error, ComputeError) and model and model.plan.gpu_layers:
                self._pool.fall_back(model, finish.error)
                return True
            was_preempted = finish.reason == "cancelled" and not cancel.is_set()
            if was_preempted and not supports(spec.engine, "continue"):
                raise UserError(_LEFT_UNREAD)
            return was_preempted

        def attempt(rest: Job) -> Stream:
            nonlocal model
            notices = (model and model.failure_notices) or ()
            yield from (Envelope(job.id, None, notice) for notice in notices)
            model = yield from enveloped(job.id, None, self._pool.acquire(ticket, spec))
            with closing(model.engine.generate(rest, ticket.stop, core_share)) as stream:
                for envelope in stream:
                    if isinstance(envelope.event, Delta):
                        self._queue.note_output(ticket)
                    ticket.caller_left_at = time.monotonic()
                    yield envelope
                    ticket.caller_left_at = math.inf

        with self._pool.ticket(spec, job.priority, "slot", cancel) as ticket:
            continuations = [Continuation(request, goes_on) for request in job.requests]
            yield from generate_in_tries(attempt, job, continuations)
