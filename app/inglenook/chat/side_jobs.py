"""Asks a model for a text that is no message of a chat: a title, a summary or a rewrite."""

from collections.abc import Generator
from contextlib import closing
from threading import Event as Cancel

from inglenook.chat.services import Services
from inglenook.core.answer import Answer
from inglenook.core.errors import CancelledError
from inglenook.core.events import Event
from inglenook.core.jobs import Job, Priority
from inglenook.core.messages import Message, Request
from inglenook.core.settings.kinds import Values
from inglenook.library.local_model import LocalModel


def run_side_job(
    services: Services,
    model: LocalModel,
    prompt: str,
    settings: Values,
    cancel: Cancel,
    priority: Priority = Priority.USER,
) -> Generator[Event, None, Answer]:
    """No chat owns the request, so it neither replaces a chat's cache nor is written to disk."""
    sampling = services.sampling_for(model, {"thinking": "off", **settings})
    job = Job.of(Request((Message("user", prompt),), sampling), priority=priority)
    answer = Answer()
    with closing(services.scheduler.generate(services.spec_for(model), job, cancel)) as stream:
        for envelope in stream:
            answer.add(envelope.event)
            yield envelope.event
    if answer.finish.error:
        raise answer.finish.error
    if answer.finish.reason == "cancelled":
        raise CancelledError
    return answer
