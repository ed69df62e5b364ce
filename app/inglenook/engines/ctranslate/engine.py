"""Streams, scores and batches with CTranslate2's generator."""

import math
import queue
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from threading import Event as Cancel
from threading import Thread
from typing import TYPE_CHECKING, Any

import ctranslate2
import numpy as np

from inglenook.core.errors import CancelledError, SettingError, UserError
from inglenook.core.events import Event, Progress, Report
from inglenook.core.jobs import Envelope, Job
from inglenook.core.messages import Request
from inglenook.core.phrases import Phrase
from inglenook.core.settings.forms import read_indices
from inglenook.core.settings.resolved import ModelSettings
from inglenook.core.settings.table import NEXT_TO_ZERO
from inglenook.engines.ctranslate.vocabulary import FolderVocabulary
from inglenook.engines.generation.logprobs import logprob_of
from inglenook.engines.generation.token_stream import Step, TokenStream, answer_limit
from inglenook.engines.generation.usage import UsageMeter
from inglenook.engines.hardware.cores import usable_cores
from inglenook.engines.hardware.planning import Plan
from inglenook.engines.interface import Engine, ModelFacts, Score
from inglenook.prompts.builder import TemplatedPrompts
from inglenook.prompts.prompt import Prompt

if TYPE_CHECKING:
    from inglenook.engines.tools.formats import CallFormat, CallFormats

_MAX_BATCH = 16
_MOST_FOR_TOP_P_ON_CUDA = 8192


class CtranslateEngine(Engine):
    def __init__(self, folder: Path, settings: ModelSettings, plan: Plan, report: Report) -> None:
        report(Progress(Phrase("progress", "Loading the model")))
        self._vocabulary = vocabulary = FolderVocabulary(folder)
        self._generator = _load(folder, settings)
        template = settings["chat_template"] or vocabulary.template
        self._prompts = TemplatedPrompts(
            vocabulary, template, plan.context, report, "", folder.name
        )
        vocabulary.use_thought_formats(self._prompts.thought_formats)
        self.facts = ModelFacts(plan.context, self._prompts.thinks_by_default)

    def prompt(self, request: Request) -> Prompt:
        return self._prompts.prompt(request)

    def answer(self, request: Request, cancel: Cancel, meter: UsageMeter) -> Iterator[Event]:
        calls = self._call_format(request) if request.tools else None
        prompt = calls.prompt if calls else self.prompt(request)
        yield prompt.started(None, self.facts.context)
        yield Progress(Phrase("progress", "Reading the chat"))
        with closing(self._steps(prompt, request)) as steps:
            yield from self._stream(prompt, request, meter, calls).run(steps, cancel)

    def run_job(self, job: Job, cancel: Cancel) -> Iterator[Envelope]:
        """Requests with the same settings are decoded together, and shared among the replicas."""
        requests = job.requests
        if len(requests) == 1 or any(r.logprobs is not None or r.tools for r in requests):
            yield from super().run_job(job, cancel)
            return
        alike = defaultdict[str, list[tuple[int, Prompt]]](list)
        for number, request in enumerate(requests):
            try:
                prompt = self.prompt(request)
                options = self._options(prompt, request)
            except UserError:
                yield from (
                    Envelope(job.id, number, event) for event in self.generate(request, cancel)
                )
            else:
                # In a batch it also penalises the part of a prompt that goes beyond the shortest.
                length = len(prompt.tokens) if options["repetition_penalty"] != 1 else None
                alike[repr((options | {"max_length": None}, length))].append((number, prompt))
        for group in alike.values():
            results = self._decode_together([(p, requests[number]) for number, p in group], cancel)
            for (number, prompt), result in zip(group, results, strict=True):
                steps, meter = map(Step, result.sequences_ids[0]), UsageMeter()
                deltas = list(self._stream(prompt, requests[number], meter).run(steps, cancel))
                for event in (prompt.started(None, self.facts.context), *deltas, meter.finish()):
                    yield Envelope(job.id, number, event)

    def count_tokens(self, text: str, cancel: Cancel) -> int:
        return len(self._vocabulary.encode(text))

    def score(self, request: Request, texts: Sequence[str], cancel: Cancel) -> list[Score]:
        (prompt, answers), scores = self._prompts.for_scoring(request, texts), []
        for tokens in answers:
            if cancel.is_set():
                raise CancelledError
            whole = [self._spell(prompt.tokens + tokens)]
            (result,) = self._generator.score_batch(whole, max_input_length=0)
            scores.append(Score(sum(result.log_probs[len(prompt.tokens) - 1 :]), len(tokens)))
        return scores

    @cached_property
    def _call_formats(self) -> "CallFormats":
        from inglenook.engines.tools.formats import CallFormats

        return CallFormats(self._vocabulary, self._prompts.for_tools.template)

    def _call_format(self, request: Request) -> "CallFormat":
        """Nothing holds this engine to a named tool, so it is shown no other."""
        request = request.with_named_tool_only()
        if request.must_call:
            request = replace(request, settings=request.settings | {"thinking": "off"})
        form = self._call_formats.of(request, self.prompt(request))
        return form.with_call_begun(partial(self._vocabulary.encode, parse_control=True))

    def _decode_together(self, group: Sequence[tuple[Prompt, Request]], cancel: Cancel) -> Any:
        """The library takes one limit for all, so the callback ends each answer at its own."""
        left = [answer_limit(request, prompt, self.facts.context) for prompt, request in group]

        def is_enough(step: Any) -> bool:
            left[step.batch_id] -= 1
            return left[step.batch_id] <= 0 or cancel.is_set()

        return self._generator.generate_batch(
            [self._spell(prompt.tokens) for prompt, _ in group],
            max_batch_size=min(_MAX_BATCH, math.ceil(len(group) / self._generator.num_generators)),
            callback=is_enough,
            **self._options(*group[0]) | {"max_length": max(left)},
        )

    def _stream(
        self, prompt: Prompt, request: Request, meter: UsageMeter, calls: "CallFormat | None" = None
    ) -> TokenStream:
        vocabulary, size = self._vocabulary, self.facts.context
        meter.prompt_tokens = len(prompt.tokens)
        markers = vocabulary.reasoning_markers
        return TokenStream(vocabulary.decode, prompt, request, size, meter, markers, calls)

    def _steps(self, prompt: Prompt, request: Request) -> Generator[Step, None, None]:
        """The library decodes on a thread of its own, until the callback tells it to stop."""
        arrivals: queue.SimpleQueue[Step | Exception | None] = queue.SimpleQueue()
        options, enough = self._options(prompt, request), Cancel()
        written = set[int]()

        def on_step(step: Any) -> bool:
            if step.token_id not in options["end_token"]:
                arrivals.put(self._step(step, request, written))
            written.add(step.token_id)
            return enough.is_set()

        def decode() -> None:
            try:
                self._generator.generate_batch(
                    [self._spell(prompt.tokens + [each.token for each in request.forced_tokens])],
                    callback=on_step,
                    return_logits_vocab=request.logprobs is not None,
                    **options,
                )
                arrivals.put(None)
            except Exception as error:
                arrivals.put(error)

        (thread := Thread(target=decode, daemon=True)).start()
        try:
            while arrival := arrivals.get():
                if isinstance(arrival, Exception):
                    raise arrival
                yield arrival
        finally:
            enough.set()
            thread.join()

    def _step(self, step: Any, request: Request, written: set[int]) -> Step:
        if (alternatives := request.logprobs) is None:
            return Step(step.token_id)
        on_cpu = step.logits.to_device(ctranslate2.Device.cpu).to(ctranslate2.DataType.float32)
        logits = np.array(on_cpu).reshape(-1)
        # These logits precede temperature and top-k/p but follow the repeat penalty, so undo that.
        penalty, penalised = request.settings["repeat_penalty"], list(written)
        logits[penalised] *= np.where(logits[penalised] < 0, 1 / penalty, penalty)
        logprob = logprob_of(step.token_id, logits, alternatives, self._vocabulary.bytes_of)
        return Step(step.token_id, logprob)

    def _options(self, prompt: Prompt, request: Request) -> dict[str, Any]:
        settings = request.settings
        temperature, top_p = settings["temperature"], settings["top_p"]
        random = settings["sampling"] and min(temperature, top_p) >= NEXT_TO_ZERO
        top_k = min(settings["top_k"], self._vocabulary.size)
        too_many = (top_k or self._vocabulary.size) > _MOST_FOR_TOP_P_ON_CUDA
        if self._generator.device == "cuda" and random and top_p < 1 and too_many:
            raise SettingError(
                Phrase(
                    "errors",
                    "On CUDA, CTranslate2's top-p needs a top-k from 1 to {most}. Set one, or set "
                    "top-p to 1.",
                ),
                most=_MOST_FOR_TOP_P_ON_CUDA,
            )
        return {
            "include_prompt_in_result": False,
            "max_length": answer_limit(request, prompt, self.facts.context),
            "end_token": sorted(self._vocabulary.end_tokens | self._prompts.end_tokens(request)),
            "repetition_penalty": settings["repeat_penalty"],
            # Its top-k of 1 is greedy, and is its default.
            "sampling_topk": top_k if random else 1,
            "sampling_topp": top_p if random else 1,
            "sampling_temperature": temperature if random else 1,
        }

    def _spell(self, tokens: list[int]) -> list[str]:
        return list(map(self._vocabulary.spelling, tokens))


def _load(folder: Path, settings: ModelSettings) -> Any:
    replicas = settings["replicas"]
    try:
        return ctranslate2.Generator(
            str(folder),
            settings["compute_device"],
            device_index=read_indices(settings["device_indices"]) or [0],
            compute_type=settings["compute_type"],
            inter_threads=replicas,
            intra_threads=settings["threads"] or max(1, usable_cores() // replicas),
            tensor_parallel=settings["tensor_parallel"],
        )
    except (RuntimeError, ValueError) as error:
        raise SettingError(
            Phrase(
                "errors",
                "CTranslate2 could not load this model ({reason}). Check its device and compute "
                "type, or convert it again.",
            ),
            reason=str(error).rstrip(".")[:300],
        ) from error
