"""Gives a request its project's instructions and passages.

The passages for a question stand before it, and are written again in the same place on later
turns, from the sources stored with its answer. So the chat's cached prefix stays valid. A passage
keeps its number throughout a chat.
"""

from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from threading import Event as Cancel
from typing import TYPE_CHECKING

from inglenook.chat.attachments.fit import USUAL_SERVER_CONTEXT, estimated_tokens
from inglenook.chat.projects.checking import checked
from inglenook.chat.projects.prompting import RULES, SEARCH, written_out
from inglenook.chat.services import Services
from inglenook.core.events import Event, Note, Progress, Sources
from inglenook.core.files import chat_cache
from inglenook.core.jobs import Job, Stream
from inglenook.core.messages import Citation, Message, Request, Text
from inglenook.core.phrases import Phrase
from inglenook.core.settings.constraints import STRUCTURES
from inglenook.engines.capabilities import supports
from inglenook.engines.model_spec import ModelSpec
from inglenook.library.file_facts import READ, read_facts
from inglenook.library.local_model import LocalModel
from inglenook.storage.records import Project, StoredMessage

if TYPE_CHECKING:
    from inglenook.retrieval.records import Found

_TOP = 5
# Of the context. The whole project also has a bound in bytes, since its first prefill is a wait.
_WHOLE_SHARE, _PASSAGES_SHARE, _MOST_WHOLE_BYTES = 0.5, 0.4, 40_000
_EARLIER_MESSAGES = 6
_NOTHING_FITS = Phrase("notices", "Nothing in the project's files fits this question.")
_NOTHING_FITS_WHOLE = Phrase(
    "notices", "No passage matches this question. The project is small, so the model has all of it."
)
_NO_TEXT = Phrase("notices", "None of the project's files has been read, so the model has none.")
_STILL_READING = Phrase(
    "notices", "Some of the project's files weren't indexed yet, so this answer lacks them."
)
_ONLY_CHECKED = Phrase(
    "notices", "Exact quotes need a GGUF model on this computer. Here they are only checked."
)


class Grounding:
    """For one turn. `answer` is what there is of it, and its sources are used again."""

    def __init__(
        self,
        services: Services,
        project: Project,
        model: LocalModel,
        spec: ModelSpec,
        answer: StoredMessage | None = None,
    ) -> None:
        self.project = project
        self._services, self._spec, self._answer = services, spec, answer
        self._uses_tools, self._is_remote = _uses_tools(model), bool(model.server)
        self._context, self._is_cached = 0, False
        self._shown: set[int] = set()  # The numbers of the sources that every answer has.
        self._whole: list[Citation] = []
        self._given: Sequence[Citation] | None = None  # With the question. None until searched.
        self._known: dict[int, Citation] = {}

    @classmethod
    def of(
        cls,
        services: Services,
        folder: str,
        model: LocalModel,
        spec: ModelSpec,
        answer: StoredMessage | None = None,
    ) -> "Grounding | None":
        project = services.history.projects.find(folder)
        return cls(services, project, model, spec, answer) if project else None

    def may_search(self, request: Request) -> bool:
        """A server may refuse tools, so it is offered this one only beside others."""
        can = self._uses_tools and (not self._is_remote or bool(request.tools))
        return can and bool(self.project.paths) and not self._whole and not _has_a_form(request)

    def choose(self, past: Sequence[StoredMessage], cancel: Cancel) -> Generator[Event, None, None]:
        """Finds the question's passages, unless that has been done."""
        if self.project.paths and self._given is None:
            yield from self._choose(past, cancel)

    def request(
        self, request: Request, past: Sequence[StoredMessage], cancel: Cancel
    ) -> Generator[Event, None, Request]:
        """`past` has a message for each of the request's, up to the question."""
        yield from self.choose(past, cancel)
        request = self._framed(request, past)
        if not (self.project.exact_quotes and self.project.paths) or _has_a_form(request):
            return request
        if not supports(self._spec.engine, "exact_quotes"):
            yield Note(_ONLY_CHECKED)
            return request
        return replace(request, quotable=tuple(passage.text for passage in self._known.values()))

    def ahead(
        self, request: Request, past: Sequence[StoredMessage], cancel: Cancel
    ) -> Generator[Event, None, Request]:
        """All that is known before the question is sent."""
        if self.project.paths:
            yield from self._take_whole(cancel)
        request = self._framed(request, past)
        if self._whole or not self.project.paths:
            return request
        # The question's passages will stand before it.
        return replace(request, messages=(*request.messages[:-1], Message("user", "…")))

    def checked(self, stream: Stream, base: Request) -> Stream:
        if not self.project.paths:
            return stream
        prefill = base.assistant_prefill.text if base.assistant_prefill else ""
        return checked(stream, self._known, self._shown, prefill, edits=not _has_a_form(base))

    def search_again(self, query: str, cancel: Cancel) -> Generator[Event, None, str]:
        """For the model's own searches. Returns what it is to be told."""
        found = yield from self._services.retrieval.search(self.project, query, cancel, top=_TOP)
        if not (passages := self._numbered(found)):
            return "No passage matches. Try other words, or say that the files don't tell."
        yield Sources(tuple(passages))
        return written_out(passages)

    def cache_whole(self, request: Request, cancel: Cancel) -> Generator[Event, None, None]:
        """A request that no chat owns is never saved, so the project saves its text by itself."""
        if self._is_cached or not self._whole or request.chat_id or not request.disk_bytes:
            return
        self._is_cached = True
        chat_cache.make_folder(self.project.id)
        bare = Request(
            (Message("user", "…"),),
            {**request.settings, "max_tokens": 1, "include": ()},
            chat_id=self.project.id,
            disk_bytes=request.disk_bytes,
            tools=request.tools,
        )
        with closing(self._services.scheduler.generate(self._spec, Job.of(bare), cancel)) as stream:
            yield from (each.event for each in stream if isinstance(each.event, Progress))

    def _choose(
        self, past: Sequence[StoredMessage], cancel: Cancel
    ) -> Generator[Event, None, None]:
        project, retrieval, answer = self.project, self._services.retrieval, self._answer
        is_begun = bool(answer and (answer.citations or answer.details.context))
        if not (is_begun or project.paused or (yield from retrieval.catch_up(project, cancel))):
            yield Note(_STILL_READING)
        yield from self._take_whole(cancel)
        earlier = [] if self._whole else [p for m in past for p in _in_the_prompt(m)]
        self._known.update((passage.number, passage) for passage in (*earlier, *self._whole))
        if answer and is_begun:
            self._known.update((passage.number, passage) for passage in answer.citations)
            self._given = _given_with(answer) if answer.details.context else answer.citations
            yield self._sources(answer.citations)
            return
        yield Progress(Phrase("progress", "Searching the project"))
        texts = [message.text for message in past[-1 - _EARLIER_MESSAGES : -1]]
        found = yield from retrieval.search(project, past[-1].text, cancel, earlier=texts, top=_TOP)
        self._given = best = self._numbered(found)
        yield self._sources(tuple(dict.fromkeys([*best, *self._whole])))
        if not best:
            nothing = _NOTHING_FITS_WHOLE if self._whole else _NOTHING_FITS
            yield Note(nothing if retrieval.status(project).passages else _NO_TEXT)

    def _sources(self, passages: tuple[Citation, ...]) -> Sources:
        self._shown.update(passage.number for passage in passages)
        given = () if self._whole else self._given or ()
        return Sources(passages, tuple(passage.number for passage in given))

    def _take_whole(self, cancel: Cancel) -> Generator[Event, None, None]:
        scheduler, spec = self._services.scheduler, self._spec
        self._context = (yield from scheduler.load(spec, cancel)).context or USUAL_SERVER_CONTEXT
        if not (found := self._services.retrieval.whole(self.project, _MOST_WHOLE_BYTES)):
            return
        passages = [_cited(number, each) for number, each in enumerate(found, 1)]
        tokens = yield from self._count(written_out(passages), cancel)
        self._whole = passages if tokens <= self._context * _WHOLE_SHARE else []

    def _count(self, text: str, cancel: Cancel) -> Generator[Event, None, int]:
        if not supports(self._spec.engine, "count_tokens"):
            return estimated_tokens(text)
        return (yield from self._services.scheduler.count_tokens(self._spec, text, cancel))

    def _numbered(self, found: "Sequence[Found]") -> list[Citation]:
        """The best that fit in their share of the context."""
        numbers = {replace(passage, number=0): number for number, passage in self._known.items()}
        passages: list[Citation] = []
        for each in found:
            number = numbers.get(_cited(0, each)) or max(self._known, default=0) + 1
            more = [*passages, _cited(number, each)]
            if passages and estimated_tokens(written_out(more)) > self._context * _PASSAGES_SHARE:
                break
            if self._whole and number not in self._known:  # Its file has just changed.
                continue
            passages, self._known[number] = more, more[-1]
        return passages

    def _framed(self, request: Request, past: Sequence[StoredMessage]) -> Request:
        project, messages = self.project, list(request.messages)
        whole = written_out(self._whole) if self._whole else ""
        texts = request.settings["system"], project.instructions, RULES * bool(project.paths), whole
        for at, message in enumerate(past if project.paths and not whole else ()):
            following = past[at + 1] if at + 1 < len(past) else None
            given = _given_with(following) if following else self._given
            is_asked = message.role == "user" and (not following or following.role == "assistant")
            if is_asked and given is not None:
                parts = Text(f"{written_out(given)}\n\n"), *messages[at].parts
                messages[at] = Message("user", parts)
        system = "\n\n".join(filter(str.strip, texts))
        if self.may_search(request):
            others = (tool for tool in request.tools if tool.name != SEARCH.name)
            request = replace(request, tools=(*others, SEARCH))
        return replace(
            request, messages=tuple(messages), settings={**request.settings, "system": system}
        )


def _uses_tools(model: LocalModel) -> bool:
    """Of a model that was named by its path, only the start of the header has been read."""
    if not model.uses_tools and model.facts.step < READ:
        with suppress(OSError):
            return read_facts(model.path).calls
    return model.uses_tools


def _cited(number: int, found: "Found") -> Citation:
    return Citation(number, str(found.path), found.text, found.page, found.line, found.heading)


def _given_with(answer: StoredMessage) -> list[Citation]:
    """The passages that stood before its question."""
    passages = {passage.number: passage for passage in answer.citations}
    return [passages[number] for number in answer.details.given if number in passages]


def _in_the_prompt(answer: StoredMessage) -> Sequence[Citation]:
    """The results of its own searches hold the others."""
    return answer.citations if answer.results else _given_with(answer)


def _has_a_form(request: Request) -> bool:
    """In JSON and the like, quotation marks and brackets mean something else."""
    return any(request.settings.get(key) for key in STRUCTURES)
