"""A GGUF model on llama.cpp."""

import secrets
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from threading import Event as Cancel
from typing import TYPE_CHECKING

from inglenook.core.errors import CANNOT_SEE, BlindError, CancelledError
from inglenook.core.events import Event, Notice, Report
from inglenook.core.files import chat_cache
from inglenook.core.jobs import Envelope, Job, Priority
from inglenook.core.messages import Request
from inglenook.core.phrases import Phrase
from inglenook.core.settings.constraints import CONSTRAINT_SETTINGS
from inglenook.core.settings.resolved import ChatSettings, ModelSettings
from inglenook.core.settings.table import MAX_SEED
from inglenook.engines.files.projectors import projector_path
from inglenook.engines.generation.speculation import USUAL_CPU_COSTS, USUAL_GPU_COSTS, Speculator
from inglenook.engines.generation.token_stream import answer_limit
from inglenook.engines.generation.usage import UsageMeter
from inglenook.engines.hardware.cores import usable_cores
from inglenook.engines.hardware.planning import Plan
from inglenook.engines.hardware.tuning import Measurement, with_tuning
from inglenook.engines.interface import Embeddable, Embedding, Engine, ModelFacts, Score, TextRole
from inglenook.engines.llama.batch_loop import BatchLoop
from inglenook.engines.llama.draft_model import load_draft_model
from inglenook.engines.llama.embedding import Encoder
from inglenook.engines.llama.generation import Generation, Sampling
from inglenook.engines.llama.kv.borders import BorderFinder
from inglenook.engines.llama.kv.prefix import Owner
from inglenook.engines.llama.kv.prefix_store import LONG_TOKENS, PrefixStore, cache_key
from inglenook.engines.llama.load.model import Model
from inglenook.engines.llama.load.parameters import apply_numa, thread_counts
from inglenook.engines.llama.multimodal.tiles import Tile
from inglenook.engines.llama.native.context import Context
from inglenook.engines.llama.sampling import is_greedy
from inglenook.engines.llama.slot import PrefillAhead, QueuedJob, Scoring, Slot
from inglenook.engines.llama.tuner import Tuner, tuning_file
from inglenook.engines.llama.vocabulary import Vocabulary
from inglenook.prompts.builder import TemplatedPrompts
from inglenook.prompts.pictures import See
from inglenook.prompts.prompt import Prompt
from inglenook.prompts.recipe import Recipe
from inglenook.streaming.reasoning import Splitter

if TYPE_CHECKING:
    from inglenook.engines.constraints.quoting import Pieces, QuoteGuide
    from inglenook.engines.constraints.rules import Lexicon
    from inglenook.engines.llama.multimodal.vision import Vision
    from inglenook.engines.llama.written_steps import WrittenSteps
    from inglenook.engines.tools.formats import CallFormats


class LlamaEngine(Engine):
    """Holds its model until the process ends."""

    def __init__(
        self,
        path: Path,
        settings: ModelSettings,
        plan: Plan,
        report: Report,
        recipe: Recipe | None = None,
    ) -> None:
        apply_numa(settings)
        self._model = model = Model(path, settings, plan, report)
        self._path, self._plan, self._settings, size = path, plan, settings, plan.context
        self._tuning_file = tuning_file(path, settings, plan)
        self._tuning = self._tuning_file.read()
        self._context = Context(model, size, tuned := self._tuned_settings(), plan.slots)
        self._vocabulary = Vocabulary(model)
        self._store = PrefixStore(cache_key(path, tuned, model, self._context), plan.mapped_bytes)
        if settings["api_cache"] in ("off", "serving"):
            chat_cache.erase(chat_cache.api_folder(chat_cache.kept_for_api(path)))
        self._loop = BatchLoop(self._context, self._store)
        self._outbox: list[Envelope] = []
        self._draft_model = load_draft_model(tuned, self._vocabulary)
        own_template = settings["chat_template"]
        self._prompts = TemplatedPrompts(
            self._vocabulary,
            own_template or model.chat_template,
            size,
            report,
            model.metadata("general.architecture"),
            f"{model.metadata('general.name')} {path.name}",
            replace(recipe, template="", renderer="") if recipe and own_template else recipe,
            "" if own_template else model.metadata("tokenizer.chat_template.tool_use"),
        )
        self._vocabulary.use_thought_formats(self._prompts.thought_formats)
        self.facts = ModelFacts(
            size, self._prompts.thinks_by_default, model.placed, self._context.slots
        )
        if size > (trained := int((model.trained_context or size) * (settings["rope_scale"] or 1))):
            phrase = Phrase(
                "notices",
                "This model was trained on {trained} tokens of context. Beyond that its "
                "answers may fall apart.",
            )
            report(Notice(phrase.fill(trained=trained)))

    def submit(self, job: Job) -> None:
        self._loop.announced.discard(job.id)
        cancel, meters = Cancel(), [self.new_meter() for _ in job.requests]
        slots, seeded = self._open(job, meters, cancel), any(map(_is_seeded, job.requests))
        self._loop.add(QueuedJob(job.id, job.priority, cancel, slots, exclusive=seeded))

    def step(self) -> list[Envelope]:
        self._loop.step()
        envelopes, self._outbox = self._outbox, []
        return envelopes

    @property
    def busy(self) -> bool:
        return bool(self._loop.jobs)

    def use_cores(self, share: float) -> None:
        """Threads spin while they wait for each other, so too many slow every model to a crawl."""
        counts = thread_counts(self._tuned_settings())
        most = max(counts) if share == 1 else max(1, int(share * usable_cores()))
        self._context.use_threads(*(min(count, most) for count in counts))

    def announce(self, job: Job) -> None:
        if job.priority is Priority.USER:
            self._loop.announced.add(job.id)

    def abort_step(self) -> None:
        self._loop.is_pausing = True

    def interrupt(self, job_id: int) -> None:
        for job in self._loop.jobs:
            if job.id == job_id:
                job.cancel.set()

    def prompt(self, request: Request) -> Prompt:
        return self._with_written_steps(request, self._prompts.prompt(request, self._see(request)))

    def picture_tokens(self, request: Request, cancel: Cancel) -> list[int]:
        images = (image for message in request.messages for image in message.images)
        return [len(self._vision.tokens(request, image)) for image in images]

    def check(self, request: Request, cancel: Cancel) -> None:
        slot = self._generation(request, UsageMeter(), lambda _event: None, repeatable=False)
        if slot.call_guide:
            slot.call_guide.check()

    def count_tokens(self, text: str, cancel: Cancel) -> int:
        return len(self._vocabulary.encode(text))

    def prefill_ahead(self, request: Request, restore_only: bool, cancel: Cancel) -> None:
        if restore_only and self._see(request) and not self._vision.knows(request):
            return  # Browsing is no reason to load the projector.
        draft = replace(request, disk_bytes=0)  # Its pictures are saved only once it is sent.
        prompt, sequences = self.prompt(draft), self._loop.sequences
        tokens = prompt.tokens
        if restore_only:
            sequences.restore(Owner.of(request), tokens, cancel)
            return
        if request.chat_id:  # Erasure shows only as a chat's folder vanishing.
            sequences.forget_erased()
            chat_cache.make_folder(request.chat_id)
        owner, repeatable = Owner.of(request), _is_seeded(request)
        slot = PrefillAhead(self._context, tokens, owner, repeatable=repeatable)
        slot.tiles = self._tiles(draft, prompt)
        self._run(self._with_borders(slot, request), cancel)
        for tile in (tile for tile in slot.tiles if tile.start >= slot.stop):
            while isinstance(tile.advance(), float):
                if cancel.is_set():
                    raise CancelledError

    def save_caches(self, *, wait: bool = False) -> bool:
        may_be_erased = self._loop.sequences.forget_erased() | self._forget_erased_pictures()
        if "_written_steps" in vars(self):
            self._written_steps.forget_erased()
        self._loop.sequences.save_all(unloading=wait)
        if wait:
            self._store.finish_saving()
        return may_be_erased

    def tune(self, report: Report, cancel: Cancel, *, again: bool) -> Measurement | None:
        if self._tuning and not again:
            return None
        tuner = Tuner(self._model, self._settings, self._context.size, report, cancel)
        measurement = tuner.measure(in_any_case=again)
        if measurement and not measurement.disturbed:
            self._tuning_file.write(measurement.tuning)
            self._tuning = measurement.tuning
            # The rest needs a new context, and so waits for the next load.
            self._context.use_threads(*thread_counts(self._tuned_settings()))
        return measurement

    def score(self, request: Request, texts: Sequence[str], cancel: Cancel) -> list[Score]:
        prompt, answers = self._prompts.for_scoring(request, texts, self._see(request))
        slot = Scoring(self._context, prompt.tokens, Owner.of(request), answers)
        slot.tiles = self._tiles(request, prompt)
        self._run(self._with_borders(slot, request), cancel)
        return slot.scores

    def embed(
        self, texts: Sequence[Embeddable], role: TextRole
    ) -> Generator[None, None, list[Embedding]]:
        encoder = Encoder(self._model, self._vocabulary, self.facts.context, self._settings)
        with closing(encoder):
            return (yield from encoder.embed(texts, truncate=role == "head"))

    def _tuned_settings(self) -> ModelSettings:
        return with_tuning(self._settings, self._tuning, on_gpu=self._model.on_gpu)

    @cached_property
    def _border_finder(self) -> BorderFinder:
        return BorderFinder(self._vocabulary, self._prompts.prompt)

    def _with_borders(self, slot: Slot, request: Request) -> Slot:
        may_keep_instructions = request.instructions_cache and slot.start >= LONG_TOKENS
        if self._context.checkpointed or may_keep_instructions:
            slot.borders = self._border_finder.find(
                request, slot.tokens[: slot.start], slot.multiple
            )
        return slot

    def _run(self, slot: Slot, cancel: Cancel) -> None:
        """Runs a slot to its end, while the loop has no other job."""
        self._loop.add(QueuedJob(None, Priority.USER, cancel, iter([slot])))
        while self.busy:
            self._loop.step()
        if slot.error:
            raise slot.error

    def _open(self, job: Job, meters: list[UsageMeter], cancel: Cancel) -> Iterator[Slot]:
        """Creates a request's slot, or finishes the request with an error."""
        for index, (request, meter) in enumerate(zip(job.requests, meters, strict=True)):
            report = partial(self._post, job.id, index)
            try:
                if cancel.is_set():
                    raise CancelledError
                # The later requests fork the first one's cells.
                repeatable = _is_seeded(request) and not index
                slot = self._generation(request, meter, report, repeatable=repeatable)
            except Exception as error:
                meter.interrupt(error)
                report(meter.finish())
            else:
                yield self._with_borders(slot, request)

    def _post(self, job_id: int, index: int, event: Event) -> None:
        self._outbox.append(Envelope(job_id, index, event))

    def _generation(
        self, request: Request, meter: UsageMeter, report: Report, *, repeatable: bool
    ) -> Generation:
        rendered = self._prompts.prompt(request, self._see(request))
        prompt = self._with_written_steps(request, rendered)
        calls = self._call_formats.of(request, prompt) if request.tools else None
        settings, limit = request.settings, answer_limit(request, prompt, self._context.size)
        seed = secrets.randbelow(MAX_SEED + 1) if settings["seed"] is None else settings["seed"]
        end_tokens, guide = self._prompts.end_tokens(request) | self._vocabulary.end_tokens, None
        if any(settings.get(row.key) for row in CONSTRAINT_SETTINGS) and not request.must_call:
            from inglenook.engines.constraints.guide import Guide
            from inglenook.engines.constraints.rules import Constraints

            prefill = request.assistant_prefill.text if request.assistant_prefill else ""
            guide = Guide(
                Constraints(settings, self._lexicon, limit, prefill),
                end_tokens,
                limit,
                prompt.answer_prefix,
                prefill,
            )
        quotes = self._quote_guide(request, prompt, end_tokens)
        speculator = partial(self._speculator, settings)
        sampling = Sampling(seed, end_tokens, guide, speculator, calls, quotes)
        slot = Generation(
            self._context,
            self._vocabulary,
            request,
            prompt,
            sampling,
            meter,
            report,
            repeatable=repeatable,
        )
        slot.tiles = self._tiles(request, prompt)
        if calls:
            self._written_steps.watch(request, rendered, slot.tokens, slot.answer)
        return slot

    @cached_property
    def _call_formats(self) -> "CallFormats":
        from inglenook.engines.tools import formats, shim

        template = self._prompts.for_tools.template
        shim.library()  # Even a format of our own needs it, for its grammar.
        return formats.CallFormats(self._vocabulary, template)

    @cached_property
    def _written_steps(self) -> "WrittenSteps":
        from inglenook.engines.llama.written_steps import WrittenSteps

        return WrittenSteps()

    def _with_written_steps(self, request: Request, prompt: Prompt) -> Prompt:
        if not request.tools:
            return prompt
        end_tokens = self._prompts.end_tokens(request) | self._vocabulary.end_tokens
        return self._written_steps.restored(request, prompt, end_tokens, self._context.size)

    @cached_property
    def _vision(self) -> "Vision":
        from inglenook.engines.llama.multimodal.vision import Vision

        if not (projector := projector_path(self._settings)):
            raise BlindError(CANNOT_SEE)
        threads = thread_counts(self._tuned_settings())[1]
        return Vision(projector, self._path, self._model, self._context, self._plan, threads)

    def _see(self, request: Request) -> See | None:
        self._forget_erased_pictures()
        if self._settings["projector"] and any(message.images for message in request.messages):
            return partial(self._vision.tokens, request)
        return None

    def _tiles(self, request: Request, prompt: Prompt) -> list[Tile]:
        return self._vision.tiles(request, prompt.pictures) if prompt.pictures else []

    def _forget_erased_pictures(self) -> bool:
        return "_vision" in vars(self) and self._vision.forget_erased()

    @cached_property
    def _lexicon(self) -> "Lexicon":
        from inglenook.engines.llama.lexicon import lexicon_of

        return lexicon_of(self._vocabulary)

    @cached_property
    def _pieces(self) -> "Pieces":
        from inglenook.engines.constraints.quoting import Pieces

        return Pieces(map(self._vocabulary.bytes_of, range(self._vocabulary.size)))

    def _quote_guide(
        self, request: Request, prompt: Prompt, end_tokens: Collection[int]
    ) -> "QuoteGuide | None":
        if request.quotable is None or request.must_call:
            return None
        from inglenook.engines.constraints.quoting import QuoteGuide

        splitter = Splitter((), self._vocabulary.thought_formats)
        list(splitter.feed(prompt.answer_prefix, last=True))
        prefill = request.assistant_prefill.text if request.assistant_prefill else ""
        return QuoteGuide(self._pieces, request.quotable, end_tokens, splitter, prefill)

    def _speculator(self, settings: ChatSettings, tokens: Sequence[int]) -> Speculator | None:
        if settings["speculate"] == "off":
            return None
        seeded, greedy = settings["seed"] is not None, is_greedy(settings)
        drafter = self._draft_model.draft if self._draft_model and not seeded else None
        usual = USUAL_GPU_COSTS if self._model.on_gpu else USUAL_CPU_COSTS
        return Speculator(
            tokens,
            self._tuning.costs if self._tuning else usual,
            timed=bool(drafter) or not (seeded or greedy),
            recurrent=self._context.recurrent,
            drafter=drafter,
        )


def _is_seeded(request: Request) -> bool:
    return request.settings["seed"] is not None
