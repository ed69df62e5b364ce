"""A model on another server, as an engine."""

import queue
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import chain
from threading import Event as Cancel
from threading import Thread
from typing import Any

from inglenook.core.errors import UserError
from inglenook.core.events import Event, Progress, Started, TextDelta
from inglenook.core.jobs import Envelope, Job
from inglenook.core.messages import Message, Request, plain_text
from inglenook.core.phrases import Phrase
from inglenook.core.settings.resolved import ModelSettings
from inglenook.engines.capabilities import left_to_server
from inglenook.engines.generation.usage import UsageMeter
from inglenook.engines.interface import Engine, ModelFacts
from inglenook.engines.remote.calls import CallFragments, tool_fields
from inglenook.engines.remote.client import Client
from inglenook.engines.remote.endpoint import Endpoint
from inglenook.engines.remote.pictures import openai_messages, without_tool_pictures
from inglenook.engines.remote.reply import Reply
from inglenook.engines.tools.validation import conclude
from inglenook.streaming.padding import PaddingTrimmer
from inglenook.streaming.reasoning import ReasoningSplitter
from inglenook.streaming.stops import StopStrings
from inglenook.streaming.thought_formats import ON_SERVERS

_USUAL_SLOTS = 8
_MAX_UNSENT = 256
# Others, such as DeepSeek, need the reasoning before each call sent back with it.
_REFUSE_REASONING = ("api.openai.com", "api.groq.com", "api.mistral.ai", "api.cerebras.ai")
_OF_PICTURES = re.compile("image|vision|multi.?modal", re.IGNORECASE)
_STEP_S = 0.05  # The longest that a new job waits for a step to end.


class RemoteEngine(Engine):
    """Each job has a thread and a connection of its own."""

    def __init__(self, endpoint: Endpoint, name: str, settings: ModelSettings) -> None:
        self._endpoint, self._timeout_s = endpoint, settings["timeout"]
        self._host = endpoint.host
        self._name = name
        self._idle_clients: list[Client] = []
        self._cancels: dict[int, Cancel] = {}
        # A job's envelopes, and then its id.
        self._arrivals = queue.Queue[Envelope | int](_MAX_UNSENT)
        self.facts = ModelFacts(0, None, slots=settings["parallel"] or _USUAL_SLOTS)

    def submit(self, job: Job) -> None:
        cancel = self._cancels[job.id] = Cancel()

        def run() -> None:
            for envelope in self.run_job(job, cancel):
                self._arrivals.put(envelope)
            self._arrivals.put(job.id)

        Thread(target=run, daemon=True).start()

    def interrupt(self, job_id: int) -> None:
        if cancel := self._cancels.get(job_id):
            cancel.set()

    def step(self) -> Iterable[Envelope]:
        with suppress(queue.Empty):
            for number in range(_MAX_UNSENT):
                arrival = self._arrivals.get(block=not number, timeout=_STEP_S)
                if isinstance(arrival, Envelope):
                    yield arrival
                else:
                    del self._cancels[arrival]

    @property
    def busy(self) -> bool:
        return bool(self._cancels)

    def answer(self, request: Request, cancel: Cancel, meter: UsageMeter) -> Iterator[Event]:
        yield Progress(Phrase("progress", "Waiting for {host}").fill(host=self._host))
        with self._client() as client, closing(self._call(client, request, cancel)) as objects:
            while isinstance(first := next(objects, {}), Progress):
                yield first
            yield Started(request.settings["seed"], 0, 0, 0)
            fragments = CallFragments(request)
            reply = Reply(client, self._host, request.settings["max_tokens"], meter, fragments)
            deltas = reply.deltas(chain([first], objects), cancel)
            if not request.raw:
                # Some servers leave the model's markers in the text.
                tagged = ReasoningSplitter(own=ON_SERVERS, resumes=True, unopened=True)
                deltas = PaddingTrimmer().apply(tagged.apply(deltas))
            # We match stop strings ourselves: a server may accept few, or stop in the reasoning.
            stops, answered = StopStrings(request.settings["stop"]), False
            for delta in stops.apply(deltas):
                answered |= bool(delta.text) and isinstance(delta, TextDelta)
                own = tuple(reply.logprobs.popleft() for _ in delta.tokens[: len(reply.logprobs)])
                yield replace(delta, tokens=(), logprobs=stops.before_stop(own))
        if stops.stopped:
            meter.reason, meter.error, meter.stop_string = "stop", None, stops.found
        elif not (answered or fragments.has_begun) and (
            meter.reason == "stop" or (meter.reason == "length" and reply.empty)
        ):
            raise UserError(
                Phrase(
                    "errors",
                    "No answer came from {host}: it ended with no text. Try again, or raise Max "
                    "tokens.",
                ),
                host=self._host,
            )
        if request.tools:
            is_cut = meter.reason != "stop"
            conclude(meter, request, fragments.calls, fragments.whole(is_cut=is_cut))

    def _call(
        self, client: Client, request: Request, cancel: Cancel
    ) -> Generator[dict[str, Any] | Progress, None, None]:
        """The user didn't choose a tool's pictures, so a model that refuses them does without."""
        route, has_begun = "completions" if request.raw else "chat/completions", False
        try:
            with closing(client.call(route, self._body(request), cancel)) as objects:
                for each in objects:
                    has_begun |= not isinstance(each, Progress)
                    yield each
        except UserError as error:
            has_pictures = any(result.images for m in request.messages for result in m.results)
            if has_begun or not (has_pictures and _OF_PICTURES.search(str(error))):
                raise
            request = replace(request, messages=without_tool_pictures(request.messages))
            yield from client.call(route, self._body(request), cancel)

    @contextmanager
    def _client(self) -> Iterator[Client]:
        """Reuses an idle client, which may still be connected."""
        try:
            client = self._idle_clients.pop()
        except IndexError:
            client = Client(self._endpoint, self._timeout_s)
        try:
            yield client
        finally:
            self._idle_clients.append(client)

    def _body(self, request: Request) -> dict[str, Any]:
        settings = request.settings
        body = {
            "model": self._name,
            "stream": True,
            "stream_options": {"include_usage": True},
            "temperature": settings["temperature"],
            "top_p": settings["top_p"],
            "max_tokens": settings["max_tokens"],
            "seed": settings["seed"],
            "frequency_penalty": settings["frequency_penalty"] or None,
            "presence_penalty": settings["presence_penalty"] or None,
        }
        body |= dict.fromkeys(left_to_server("remote", settings))
        if not settings["sampling"]:
            body["temperature"] = 0
        if request.raw:
            body |= {"prompt": plain_text(request.messages[-1].parts), "logprobs": request.logprobs}
        else:
            system = [Message("system", text)] if (text := settings["system"]) else []
            thinks = bool(request.tools) and self._host not in _REFUSE_REASONING
            messages = [*system, *request.messages]
            body["messages"] = list(openai_messages(messages, settings["picture_detail"], thinks))
            body |= tool_fields(request) if request.tools else {}
            if (effort := settings["reasoning_effort"]) != "auto":
                body["reasoning_effort"] = effort
            if request.logprobs is not None:
                body |= {"logprobs": True, "top_logprobs": request.logprobs}
            if self._host == "api.openai.com":  # Its reasoning models refuse these three.
                body["max_completion_tokens"] = body.pop("max_tokens")
                body |= {key: None for key in ("temperature", "top_p") if body[key] == 1}
        return {key: value for key, value in body.items() if value is not None}
