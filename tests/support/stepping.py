"""The llama.cpp engine in the test's own process, where its steps can be taken one by one."""

import locale
from collections import defaultdict

import pytest

from inglenook.core.events import Delta, Finish
from inglenook.core.jobs import Job, Priority
from inglenook.core.settings.table import resolve_model
from inglenook.engines.llama.engine import LlamaEngine
from inglenook.engines.llama.load.estimating import Estimator
from tests.support.helpers import Answer
from tests.support.shaped_models import (
    TINY_MOE,
    lfm_model,
    random_model,
    recurrent_model,
    sliding_model,
)
from tests.support.systems import ON_WINDOWS

ARCHITECTURES = {
    "dense": random_model,
    "experts": lambda path: random_model(path, TINY_MOE),
    "sliding": sliding_model,
    "hybrid": lfm_model,
    "sliding hybrid": lambda path: lfm_model(path, window=64),
    "recurrent": recurrent_model,
}
SHAPES = [
    pytest.param(name, marks=[pytest.mark.slow] * (name == "sliding hybrid"))
    for name in ARCHITECTURES
]
# In log-probability, between batches of different shapes.
TOLERANCE = 0.02
_MOST_STEPS = 20_000


class Stepper:
    def __init__(self, path, **settings):
        if ON_WINDOWS:  # As in an engine's own process.
            locale.setlocale(locale.LC_CTYPE, ".UTF8")
        settings = resolve_model({"gpu_layers": 0, "threads": 1, **settings})
        plan = Estimator(path, settings, None).plan(0)
        self.engine = LlamaEngine(path, settings, plan, lambda _event: None)
        self._events = defaultdict(list)

    def submit(self, *requests, priority=None):
        if priority is None:
            priority = Priority.API if requests[0].cache_scope == "api" else Priority.USER
        self.engine.submit(job := Job.of(*requests, priority=priority))
        return job

    def step(self):
        for envelope in self.engine.step():
            self._events[envelope.job_id, envelope.index].append(envelope.event)

    def run(self, until=None):
        """Returns the number of steps."""
        for steps in range(_MOST_STEPS):
            if until() if until else not self.engine.busy:
                return steps
            self.step()
        raise AssertionError("the engine makes no progress")

    def events(self, job, index=0):
        return self._events[job.id, index]

    def written(self, job, index=0):
        """How many tokens have come."""
        return sum(len(e.tokens) for e in self.events(job, index) if isinstance(e, Delta))

    def has_ended(self, job, index=0):
        return any(isinstance(event, Finish) for event in self.events(job, index))

    def answer(self, job, index=0):
        return Answer(self.events(job, index))

    def ask(self, asked):
        job = self.submit(asked)
        self.run(lambda: self.has_ended(job))
        return self.answer(job)


def logprobs(answer):
    return [entry for piece in answer.pieces for entry in piece.logprobs]


def assert_alike(answer, alone):
    """Returns whether they chose the same tokens. They may part only where two nearly tie."""
    for ours, theirs in zip(logprobs(answer), logprobs(alone), strict=False):
        for one, other in zip(ours.top, theirs.top, strict=True):
            assert abs(one.logprob - other.logprob) <= TOLERANCE
        if ours.token != theirs.token:
            return False
    return True
