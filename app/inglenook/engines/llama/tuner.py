"""Measures which settings are fastest here, in contexts of its own beside the chat's."""

import math
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event as Cancel
from typing import Any, TypeVar

import llama_cpp
import psutil

from inglenook.core.errors import CancelledError, UserError
from inglenook.core.events import Progress, Report
from inglenook.core.phrases import Phrase
from inglenook.core.settings.resolved import ModelSettings
from inglenook.engines.generation.speculation import BATCH_SIZES
from inglenook.engines.hardware.cores import usable_cores
from inglenook.engines.hardware.idle_checks import OtherLoad, on_battery
from inglenook.engines.hardware.planning import Plan
from inglenook.engines.hardware.tuning import (
    Measurement,
    Trial,
    Tuning,
    TuningFile,
    is_open,
    with_tuning,
)
from inglenook.engines.llama.kv.cache import KvSequence, lone_sequence
from inglenook.engines.llama.load.model import Model
from inglenook.engines.llama.load.parameters import thread_counts
from inglenook.engines.llama.native.backends import attention_kernel, describe_processor
from inglenook.engines.llama.native.context import Context

K = TypeVar("K")

_DEPTH, _MICRO_BATCHES, _SHORT_PREFILL = 1280, (128, 64, 256), 64
# The candidates take turns, and each one's best time counts, since noise only adds time.
_ROUNDS, _ENOUGH_S = 4, 5
_CLEARLY_FASTER = 0.95
_STAGES = 4
_TOO_SLOW_FOR_LONG_READS_S = 3
_FREE_BYTES = 700_000_000
_ON_BATTERY = Phrase("notices", "The computer is on battery, so these results are not kept.")
_UNDER_LOAD = Phrase("notices", "Other programs were busy, so these results are not kept.")


def tuning_file(path: Path, settings: ModelSettings, plan: Plan | None) -> TuningFile:
    """Without a plan, for the processor alone."""
    gpus = [(share.device.description, share.layers) for share in plan.shares] if plan else []
    engine = llama_cpp.__version__, attention_kernel()
    return TuningFile(path, settings, (describe_processor(), usable_cores(), engine, gpus))


class Tuner:
    def __init__(
        self, model: Model, settings: ModelSettings, context: int, report: Report, cancel: Cancel
    ) -> None:
        self._model, self._settings = model, settings
        self._report, self._cancel = report, cancel
        # A GPU has no memory to spare for a second cache, so there only the threads are tried.
        self._depth = 0 if model.on_gpu else max(0, min(_DEPTH, context - _MICRO_BATCHES[-1]))
        self._trials: list[Trial] = []
        self._values: dict[str, Any] = {}
        self._stage = 0

    def measure(self, *, in_any_case: bool) -> Measurement | None:
        before = OtherLoad()
        if self._cancel.wait(0.5):
            raise CancelledError
        roomy = (
            psutil.virtual_memory().available
            > _FREE_BYTES + llama_cpp.llama_model_size(self._model.handle) // 6
        )
        if not in_any_case and (on_battery() or not before.is_quiet() or not roomy):
            return None
        if not roomy:
            raise UserError(
                Phrase("errors", "There is too little free memory to measure. Close other apps.")
            )
        with ExitStack() as contexts:
            measurement = self._measure(contexts)
        disturbed = _ON_BATTERY if on_battery() else None if before.is_quiet() else _UNDER_LOAD
        return replace(measurement, disturbed=disturbed)

    def _measure(self, contexts: ExitStack) -> Measurement:
        sequence = self._open(contexts)
        context = sequence.context
        decode_threads, prefill_threads = thread_counts(self._settings)
        if is_open(self._settings, "threads"):
            decode_threads = self._choose_threads("threads", sequence, 1)
        if is_open(self._settings, "prefill_threads"):
            prefill_threads = self._choose_threads(
                "prefill_threads", sequence, min(context.batch, _SHORT_PREFILL)
            )
        context.use_threads(decode_threads, prefill_threads)
        prefill_s = self._choose_micro_batch(sequence)
        sizes = [size for size in BATCH_SIZES if size <= context.most_outputs]
        times = self._best_times(
            {n: partial(self._time, sequence, n, every_row=True) for n in sizes}
        )
        costs = tuple(n * times.get(n, times[1]) / times[1] for n in BATCH_SIZES)
        return Measurement(
            Tuning(self._values, costs), self._trials, self._depth, 1 / prefill_s, 1 / times[1]
        )

    def _choose_threads(self, key: str, sequence: KvSequence, size: int) -> int:
        def with_threads(count: int) -> float:
            sequence.context.use_threads(count, count)
            return self._time(sequence, size)

        times = self._best_times(
            {count: partial(with_threads, count) for count in _thread_choices()}
        )
        speed = "writing" if key == "threads" else "reading"
        self._trials += (Trial(key, count, **{speed: 1 / s}) for count, s in times.items())
        return self._pick(key, times)

    def _choose_micro_batch(self, sequence: KvSequence) -> float:
        """Returns the resulting prefill time per token."""
        short_s = self._time(sequence, size := min(sequence.context.batch, _SHORT_PREFILL))
        slow = short_s * size > _TOO_SLOW_FOR_LONG_READS_S
        if slow or self._model.on_gpu or not is_open(self._settings, "micro_batch"):
            return short_s
        times = self._best_times({n: partial(self._time, sequence, n) for n in _MICRO_BATCHES})
        self._trials += (Trial("micro_batch", n, 1 / seconds) for n, seconds in times.items())
        return times[self._pick("micro_batch", times)]

    def _pick(self, key: str, times: Mapping[K, float]) -> K:
        """The first candidate is our default, and stays unless another is clearly faster."""
        usual, best = next(iter(times)), min(times, key=times.__getitem__)
        self._values[key] = chosen = best if times[best] < _CLEARLY_FASTER * times[usual] else usual
        return chosen

    def _best_times(self, candidates: Mapping[K, Callable[[], float]]) -> dict[K, float]:
        self._report(Progress(Phrase("progress", "Tuning to this computer"), self._stage / _STAGES))
        self._stage += 1
        best, enough_at = dict.fromkeys(candidates, math.inf), time.monotonic() + _ENOUGH_S
        for number in range(_ROUNDS):
            if number < 2 or time.monotonic() < enough_at:
                for name, run in candidates.items():
                    best[name] = min(best[name], run())
        return best

    def _time(self, sequence: KvSequence, size: int, *, every_row: bool = False) -> float:
        """The time per token of a batch. A single token is noisy, so it gets three tries."""
        best = math.inf
        for _ in range(3 if size == 1 else 1):
            if self._cancel.is_set():
                raise CancelledError
            depth, began = len(sequence.tokens), time.perf_counter()
            sequence.checkpoint(lasting=False)
            if every_row or size == 1:
                sequence.append(self._sample(size), size)
            else:
                sequence.append(self._sample(size), should_abort=self._cancel.is_set)
            sequence.context.logits()
            best = min(best, (time.perf_counter() - began) / size)
            sequence.truncate(depth)
        return best

    def _open(self, contexts: ExitStack) -> KvSequence:
        """To time long contexts quickly, this allocates KV cells without computing them."""
        settings = with_tuning(self._settings, None, on_gpu=self._model.on_gpu)
        settings |= {"lora": (), "control_vector": ()}
        if self._model.on_gpu:
            settings |= {"batch": _SHORT_PREFILL, "micro_batch": _SHORT_PREFILL}
        elif is_open(settings, "micro_batch"):
            settings["micro_batch"] = max(_MICRO_BATCHES)
        size = self._depth + max(_MICRO_BATCHES)
        snapshot = None
        if self._depth:
            with closing(Context(self._model, size, settings, skip_compute=True)) as context:
                sequence = lone_sequence(context)
                while left := self._depth - len(sequence.tokens):
                    sequence.append(self._sample(min(left, context.batch)))
                snapshot = sequence.snapshot()
        context = contexts.enter_context(closing(Context(self._model, size, settings)))
        sequence = lone_sequence(context)
        if snapshot:
            sequence.restore(snapshot)
        return sequence

    def _sample(self, count: int) -> list[int]:
        """Varied tokens, so that a mixture-of-experts model uses many experts."""
        size = self._model.vocabulary_size
        return [(97 + 7919 * number) % size for number in range(count)]


def _thread_choices() -> Iterator[int]:
    """Fewer can win where some cores are slow or memory is the limit, and more with SMT."""
    cores = usable_cores()
    with_siblings = min(2 * cores, os.cpu_count() or 1)
    return filter(None, dict.fromkeys((cores, cores * 3 // 4, cores // 2, with_siblings)))
