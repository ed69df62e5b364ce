"""What every engine offers."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from threading import Event as Cancel
from typing import Literal

from inglenook.core.events import Event, Finish, Report
from inglenook.core.jobs import Envelope, Job
from inglenook.core.messages import Request
from inglenook.engines.generation.usage import UsageMeter
from inglenook.engines.hardware.tuning import Measurement
from inglenook.prompts.prompt import Prompt

# With a role, a text gets the model's prefix for it, and may have any length.
# "head" is as none, but a text that is too long is cut off, and not refused.
TextRole = Literal["", "query", "passage", "head"]
Embeddable = str | list[int]  # A text, or the tokens of one.


@dataclass(frozen=True)
class ModelFacts:
    context: int
    # None if the template has no switch for it.
    thinks_by_default: bool | None
    # How many layers each device really holds, by name.
    layers: Mapping[str, int] = field(default_factory=dict)
    # How many requests it answers at once. An engine with slots takes a more urgent job at any
    # time, and makes room for it. One with none is given one job or call at a time.
    slots: int = 0


@dataclass(frozen=True)
class Score:
    logprob: float
    tokens: int


@dataclass(frozen=True)
class Embedding:
    vector: list[float]
    tokens: int


@dataclass
class _Submitted:
    job: Job
    cancel: Cancel = field(default_factory=Cancel)
    stream: Iterator[Envelope] | None = None


class Engine:
    """Only the features that `capabilities` lists for an engine are asked of it.

    One thread calls every method, except `announce`, `abort_step` and `interrupt`. An engine with
    slots overrides `submit`, `interrupt`, `step` and `busy`. Any other only supplies `answer`.
    """

    facts: ModelFacts

    @cached_property
    def _submitted(self) -> dict[int, _Submitted]:
        return {}

    def submit(self, job: Job) -> None:
        """Returns at once."""
        self._submitted[job.id] = _Submitted(job)

    def cancel(self, job_id: int) -> None:
        """Its unfinished requests end in Finish("cancelled") at the next steps."""
        self.interrupt(job_id)

    def step(self) -> Iterable[Envelope]:
        """One short piece of work. Each request ends in exactly one Finish."""
        for job_id, waiting in self._submitted.items():
            if waiting.cancel.is_set() and not waiting.stream:
                count = len(self._submitted.pop(job_id).job.requests)
                return [Envelope(job_id, index, Finish("cancelled")) for index in range(count)]
        first = min(self._submitted.values(), key=lambda s: (not s.stream, s.job.priority))
        first.stream = first.stream or self.run_job(first.job, first.cancel)
        if envelope := next(first.stream, None):
            return [envelope]
        del self._submitted[first.job.id]
        return []

    @property
    def busy(self) -> bool:
        """Whether `step` has work to do."""
        return bool(self._submitted)

    def use_cores(self, share: float) -> None:
        """Limits the engine to a share of the cores, below 1 while other models are working too."""

    def announce(self, job: Job) -> None:
        """Called from another thread before `submit`, so that a long step can make way."""

    def abort_step(self) -> None:
        """Called from another thread before a pause, so that a long step frees the cores."""

    def interrupt(self, job_id: int) -> None:
        """Called from another thread beside `cancel`, so that a long step can break off."""
        if submitted := self._submitted.get(job_id):
            submitted.cancel.set()

    def generate(self, request: Request, cancel: Cancel) -> Generator[Event, None, None]:
        """Always yields exactly one Finish, as the last event."""
        meter = self.new_meter()
        try:
            yield from self.answer(request, cancel, meter)
        except Exception as error:
            meter.interrupt(error)
        yield meter.finish()

    def answer(self, request: Request, cancel: Cancel, meter: UsageMeter) -> Iterator[Event]:
        raise NotImplementedError

    def run_job(self, job: Job, cancel: Cancel) -> Iterator[Envelope]:
        """Runs the job's requests together if the engine can. Each ends in a Finish of its own."""
        for index, request in enumerate(job.requests):
            events = [Finish("cancelled")] if cancel.is_set() else self.generate(request, cancel)
            yield from (Envelope(job.id, index, event) for event in events)

    def new_meter(self) -> UsageMeter:
        layers = self.facts.layers
        return UsageMeter(gpu_layers=sum(layers.values()) - layers.get("CPU", 0))

    def check(self, request: Request, cancel: Cancel) -> None:
        """Raises if the request's constraints can't be met."""

    def count_tokens(self, text: str, cancel: Cancel) -> int:
        raise NotImplementedError

    def picture_tokens(self, request: Request, cancel: Cancel) -> list[int]:
        """How many tokens each of the request's pictures takes."""
        raise NotImplementedError

    def prompt(self, request: Request) -> Prompt:
        """What the model would be given."""
        raise NotImplementedError

    def score(self, request: Request, texts: Sequence[str], cancel: Cancel) -> list[Score]:
        """Scores each text as the answer, without an end token."""
        raise NotImplementedError

    def prefill_ahead(self, request: Request, restore_only: bool, cancel: Cancel) -> None:
        """Prepare for a request that may come. `restore_only` just restores a saved cache."""
        raise NotImplementedError

    def save_caches(self, *, wait: bool = False) -> bool:
        """Save the cache, if this engine can. Returns whether to call it again when idle."""
        return False

    def tune(self, report: Report, cancel: Cancel, *, again: bool) -> Measurement | None:
        """Measures the fastest settings. Without `again`, only once and only when idle."""
        raise NotImplementedError

    def embed(
        self, texts: Sequence[Embeddable], role: TextRole
    ) -> Generator[None, None, list[Embedding]]:
        """Yields wherever a step may come between."""
        raise NotImplementedError
