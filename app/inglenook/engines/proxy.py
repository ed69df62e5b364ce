"""The engine interface, for an engine that lives in a child process."""

import math
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from threading import Event as Cancel
from typing import Any, TypeVar, cast

from inglenook.core.errors import CancelledError, UserError
from inglenook.core.events import Event
from inglenook.core.jobs import Job, Priority, Stream, always_finishing
from inglenook.engines.hardware.devices import Survey
from inglenook.engines.hardware.planning import Plan
from inglenook.engines.host import EngineHost
from inglenook.engines.interface import Embeddable, Embedding, ModelFacts, TextRole
from inglenook.engines.model_spec import ModelSpec
from inglenook.engines.registry import FORMATS
from inglenook.processes.child import Child, drain

T = TypeVar("T")

# An engine that ignores Stop for this long is stuck.
_STOP_GRACE_S = 5
# chatglm.cpp and CTranslate2 can't be stopped in prefill, but load quickly.
_SHORT_GRACE_S = 1
# Nor can a GPU be stopped within a batch. After this long the batch is left to end by itself.
_GPU_GRACE_S = 1
# The user didn't cancel API or background work, so a slow cancel must not cost them the loaded
# model.
_LONG_GRACE_S = 120
# A frozen worker keeps its connection. A slow one may need minutes for a batch of the prompt.
WORKER_SILENCE_S = 300
_SAVING_S = 20


class EngineProxy:
    """Once it is loaded, any number of threads may use it."""

    facts: ModelFacts  # Known once `load` has ended.

    def __init__(self) -> None:
        self._child = Child(EngineHost)
        self._limit_s = math.inf
        self._stop_grace_s = _STOP_GRACE_S
        self._has_caches_to_save = False

    @property
    def alive(self) -> bool:
        return self._child.alive

    def find_gpus(
        self, spec: ModelSpec, max_layers: int | None, cancel: Cancel
    ) -> Generator[Event, None, Survey]:
        """A separate call, so that a crash here is blamed on the GPU driver."""
        if spec.engine in FORMATS:
            self._stop_grace_s = _SHORT_GRACE_S
        return self._child.call(EngineHost.find_gpus, spec, max_layers, cancel=cancel)

    def plan(self, others: Sequence[Plan], cancel: Cancel) -> Generator[Event, None, Plan]:
        return self._child.call(EngineHost.plan, others, cancel=cancel)

    def load(self, plan: Plan, cancel: Cancel) -> Generator[Event, None, None]:
        if any(share.device.kind == "rpc" for share in plan.shares):
            self._limit_s = WORKER_SILENCE_S
        self.facts = yield from self._child.call(
            EngineHost.load, plan, cancel=cancel, limit_s=self._limit_s
        )
        if plan.shares:
            self._stop_grace_s, self._child.outlasts_cancels = _GPU_GRACE_S, True

    def generate(self, job: Job, cancel: Cancel, core_share: Callable[[], float]) -> Stream:
        """The engine pauses while `core_share` is zero for all of its jobs."""

        def stream() -> Generator[Event, None, None]:
            try:
                yield from self._child.call(
                    EngineHost.generate,
                    job,
                    cancel=cancel,
                    grace_s=self._grace_s(job.priority),
                    limit_s=self._limit_s,
                    core_share=core_share,
                )
            except UserError:  # It died, or a step raised and left it in an unknown state.
                self.close()
                raise

        self._has_caches_to_save |= any(each.chat_id or each.api_cache for each in job.requests)
        return always_finishing(job.id, len(job.requests), cast(Stream, stream()))

    def ask(
        self, method: Callable[..., T], *arguments: object, cancel: Cancel, priority: Priority
    ) -> Generator[Event, None, T]:
        """Calls a quick method of Engine, between two steps."""
        call = EngineHost.ask, method.__name__, arguments
        return self._child.call(*call, cancel=cancel, grace_s=self._grace_s(priority))

    def ask_alone(
        self, method: Callable[..., T], *arguments: object, cancel: Cancel, priority: Priority
    ) -> Generator[Event, None, T]:
        """Calls a long method of Engine. Until it returns, the engine does nothing else."""
        call: Any = EngineHost.ask_alone, method.__name__, arguments, priority
        return self._child.call(*call, cancel=cancel, grace_s=self._grace_s(priority))

    def embed(
        self,
        texts: Sequence[Embeddable],
        role: TextRole,
        cancel: Cancel,
        priority: Priority,
        core_share: Callable[[], float],
    ) -> Generator[Event, None, list[Embedding]]:
        call: Any = EngineHost.embed, texts, role, priority
        return self._child.call(
            *call, cancel=cancel, grace_s=self._grace_s(priority), core_share=core_share
        )

    def save_and_close(self) -> None:
        """Lets an idle engine save its KV caches first."""
        if self._has_caches_to_save and self.alive:
            with suppress(CancelledError, UserError):
                drain(self._child.call(EngineHost.save_caches, cancel=Cancel(), limit_s=_SAVING_S))
        self.close()

    def close(self) -> None:
        self._child.close()

    def _grace_s(self, priority: Priority) -> float:
        return self._stop_grace_s if priority is Priority.USER else _LONG_GRACE_S
