"""Whether an attached file fits the model's context."""

import math
import string
from dataclasses import replace
from threading import Event as Cancel

from inglenook.chat.services import Services
from inglenook.core.messages import File, Image
from inglenook.library.local_model import LocalModel
from inglenook.processes.child import drain

USUAL_SERVER_CONTEXT = 8192  # A server doesn't say how large its context is.
_MOST_COUNTED = 1_000_000
_BYTES_FOR_A_TOKEN, _SAMPLES, _SAMPLE_CHARACTERS = 3.7, 40, 200
_CONTEXT_STEP, _LEAST_ANSWER = 1024, 256


def estimated_tokens(text: str) -> int:
    """From samples throughout it, so that a long text takes no longer."""
    step = max(_SAMPLE_CHARACTERS, len(text) // _SAMPLES)
    sample = "".join(text[at : at + _SAMPLE_CHARACTERS] for at in range(0, len(text), step))
    # Most models take numbers a digit at a time, so a table costs three times as much as prose.
    digits = sum(map(sample.count, string.digits))
    tokens = len(sample.encode(errors="replace")) / _BYTES_FOR_A_TOKEN + digits
    return math.ceil(tokens * len(text) / max(1, len(sample)))


def count_tokens(services: Services, model: LocalModel, file: File, cancel: Cancel) -> int | None:
    """None for a text so long that counting it would keep the model busy."""
    scheduler, spec = services.scheduler, services.spec_for(model)
    if isinstance(file, Image):
        held = replace(file, data=services.history.blobs.held.get(file.sha256))
        return drain(scheduler.picture_tokens(spec, [held], cancel))[0]
    if len(file.text) > _MOST_COUNTED:
        return None
    return drain(scheduler.count_tokens(spec, file.text, cancel))


def larger_context(
    services: Services, model: LocalModel, tokens: int, cancel: Cancel
) -> int | None:
    """A context size for `tokens` plus an answer, or None if the model or memory can't allow it."""
    # A quarter of the context is kept for the answer.
    steps = math.ceil(tokens * 4 / 3 / _CONTEXT_STEP) + 1
    size = min(steps * _CONTEXT_STEP, model.facts.context)
    if size < tokens + _LEAST_ANSWER:
        return None
    job = services.scheduler.estimate(services.spec_for(model, {"context": size}), cancel)
    return size if drain(job).fits else None
