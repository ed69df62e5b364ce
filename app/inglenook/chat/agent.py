"""The tool loop: the model takes a step, its calls are run, and it goes on from their results.

Each step is a job of its own, so no slot is held while a tool runs or the user is asked.
"""

import secrets
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from threading import Event as Cancel

from inglenook.chat.completion import Completion, variations
from inglenook.chat.projects.search_tool import search_tool
from inglenook.chat.result_limits import shorter, with_limit
from inglenook.chat.services import Services
from inglenook.chat.tool_runner import ToolRunner
from inglenook.core.answer import Answer
from inglenook.core.errors import CancelledError, TooLongError, ToolsError, UserError
from inglenook.core.events import (
    Event,
    Finish,
    Note,
    Notice,
    Progress,
    Started,
    ToolCallDelta,
    Usage,
)
from inglenook.core.jobs import Stream, always_finishing, enveloped, new_job_id
from inglenook.core.messages import Attachment, Citation, Message, Part, ToolResult, joined
from inglenook.core.phrases import Phrase
from inglenook.core.tool_events import ResultsShortened, ToolCalled, ToolFinished
from inglenook.storage.records import Chat
from inglenook.tools.approval import Ask, Mode, Policy
from inglenook.tools.files.changes import remember_chatless
from inglenook.tools.source import Context, Offered

_MOST_REPEATS, _MOST_ROOM_TO_ANSWER = 2, 1024
_STARTING = Phrase("progress", "Starting the tools")
_AT_LIMIT = Phrase(
    "notices", "The model reached the limit of {count} steps with tools, and had to answer."
)
_REPEATING = Phrase("notices", "The model kept repeating a call, and had to answer without more.")
_SHORTENED = Phrase("notices", "Results of tools were shortened for the model, to fit the context.")
_NO_ANSWER = Phrase(
    "errors",
    "The model went on calling tools instead of answering. Continue, or try another model.",
)
_NO_MORE = "No more calls can be made, so this one didn't run. Answer with what you have."


@dataclass(frozen=True)
class ToolUse:
    """Whatever is left out follows the chat and the preferences. Without `ask`, calls are declined.

    `remembers` is whether earlier approvals, for the chat or for always, hold.
    """

    ask: Ask | None = None
    names: Sequence[str] | None = None
    mode: Mode | None = None
    max_steps: int | None = None
    remembers: bool = True
    extra: Sequence[Offered] = ()  # Tools that belong to no source.


def answers_with_tools(
    services: Services,
    completion: Completion,
    chat: Chat | None,
    use: ToolUse,
    job_id: int,
    count: int,
    cancel: Cancel,
) -> Stream:
    """Like `Completion.answers`. Several answers are written one after another."""
    chosen = chat.details.get("tools", ()) if chat else ()
    names = chosen if use.names is None else use.names
    grounding = completion.grounding
    searches = grounding and grounding.may_search(completion.base)
    if not (names or use.extra or searches) or completion.past[-1].details.reading == "parts":
        return completion.answers(job_id, count, cancel)

    def answers() -> Stream:
        tools = yield from enveloped(job_id, None, prepared(services, names, cancel))
        own = {each.tool.name for each in use.extra}
        tools = [*(each for each in tools if each.tool.name not in own), *use.extra]
        search = [search_tool(grounding)] if grounding else []  # It adds that to the request.
        if grounding:
            yield from enveloped(job_id, None, grounding.choose(completion.past, cancel))
        for index, base in enumerate(variations(completion.base, count)):
            each = replace(completion, base=replace(base, tools=tuple(o.tool for o in tools)))
            runner = _runner(services, each, chat, use, [*tools, *search], cancel)
            steps = use.max_steps or services.tools.choices.max_steps()
            yield from enveloped(job_id, index, _Loop(each, runner, steps, cancel).events())

    return always_finishing(job_id, count, answers())


def prepared(
    services: Services, names: Sequence[str], cancel: Cancel
) -> Generator[Event, None, list[Offered]]:
    """A source that is missing costs only its own tools, unless no others are left."""
    yield Progress(_STARTING)
    tools, problems = services.tools.prepare(names, cancel)
    yield from map(Note, problems if tools else problems[1:])
    if problems and not tools:
        raise ToolsError(problems[0])
    return tools


def _runner(
    services: Services,
    completion: Completion,
    chat: Chat | None,
    use: ToolUse,
    tools: Sequence[Offered],
    cancel: Cancel,
) -> ToolRunner:
    history, choices = services.history.of(chat.id if chat else None), services.tools.choices
    prefill = completion.base.assistant_prefill
    earlier = prefill.parts if prefill else ()
    # The whole branch, since a summary or an answer can quote a file that is no longer sent.
    branch = history.messages.branch(completion.past[-1].id) if chat else completion.past
    parts = [part for message in branch for part in message.parts]
    mode = use.mode or ("none" if choices.asks_always() else "read-only")
    policy = Policy(choices, mode, uses_always=use.remembers)
    if chat and use.remembers:
        policy.allowed += history.chats.get(chat.id).details.get("allowed_tools", ())
        policy.remember = lambda allowed: history.chats.note(chat.id, allowed_tools=allowed)
    policy.notice([*parts, *(part for m in completion.past for part in m.parts)])
    if completion.grounding:  # A project's files may come whole.
        policy.notice([Citation(0, "")])

    def keep(result: ToolResult) -> None:
        if chat:
            history.blobs.take(result.images)
        elif result.change:
            remember_chatless(result.change)

    context = Context(
        [part for part in parts if isinstance(part, Attachment)],
        history.blobs,
        lambda path, data: services.documents.read_files(path, "", cancel, data),
        cancel,
    )
    previous = branch[-2].parts if len(branch) > 1 else ()
    return ToolRunner(tools, policy, use.ask, context, earlier, previous, keep)


class _Loop:
    def __init__(
        self, completion: Completion, runner: ToolRunner, max_steps: int, cancel: Cancel
    ) -> None:
        self._completion, self._runner = completion, runner
        self._max_steps, self._cancel = max_steps, cancel
        prefill = completion.base.assistant_prefill
        self._earlier = prefill.parts if prefill else ()
        self._answer = Answer()
        self._usage: Usage | None = None
        self._context = 0

    def events(self) -> Generator[Event, None, None]:
        told: list[Notice] = []
        with closing(self._steps()) as events:
            for event in events:
                self._answer.add(event)
                if isinstance(event, Finish):
                    yield replace(event, usage=self._usage or event.usage, call_problems=())
                elif event not in told:  # Each step would repeat a notice.
                    told += [event] if isinstance(event, Notice) else []
                    yield event

    @property
    def _parts(self) -> tuple[Part, ...]:
        return joined(self._earlier, self._answer.parts)

    def _steps(self) -> Generator[Event, None, None]:
        for number in range(self._max_steps + 1):
            is_repeating = self._runner.repeats >= _MOST_REPEATS
            if is_last := is_repeating or number == self._max_steps:
                yield Note(_REPEATING if is_repeating else _AT_LIMIT.fill(count=number))
            step = yield from self._step_that_fits(is_first=not number, is_last=is_last)
            if step.finish.reason != "tool_calls":
                yield step.finish
                return
            for call, problem in step.finished_calls:
                yield ToolCalled(call)
                refusal = _NO_MORE if is_last else problem
                result = yield from self._runner.result_of(call, refusal, self._parts)
                yield ToolFinished(with_limit(result, self._context))
                yield from self._runner.events
            if self._cancel.is_set() or is_last:
                yield Finish.after(
                    CancelledError() if self._cancel.is_set() else UserError(_NO_ANSWER)
                )
                return

    def _step_that_fits(self, *, is_first: bool, is_last: bool) -> Generator[Event, None, Answer]:
        while True:
            limits = shorter(self._parts)
            if step := (yield from self._step(is_first, is_last, can_shorten=bool(limits))):
                return step
            shortened = ResultsShortened(limits)
            self._earlier = shortened.applied_to(self._earlier)
            yield shortened
            yield Note(_SHORTENED)

    def _step(
        self, is_first: bool, is_last: bool, *, can_shorten: bool
    ) -> Generator[Event, None, Answer | None]:
        """None if it didn't begin, because the results leave too little room for it."""
        base, step, parts = self._completion.base, Answer(), self._parts
        if not is_first:
            base = replace(base, forced_tokens=(), answer_now=False, answer_tokens=self._room)
        base = replace(
            base,
            assistant_prefill=Message("assistant", parts) if parts else None,
            tool_choice="none" if is_last else "auto",
        )
        ids = [call.id for call in Message("assistant", parts).calls]
        calls_before, numbers = (
            len(Message("assistant", self._answer.parts).calls),
            dict[int, int](),
        )
        completion = replace(self._completion, base=base)
        with closing(completion.answers(new_job_id(), 1, self._cancel)) as stream:
            for event in (envelope.event for envelope in stream):
                if can_shorten and not step.delta_count and self._lacks_room(event, is_first):
                    return None
                if isinstance(event, ToolCallDelta):
                    if event.call not in numbers:
                        numbers[event.call] = calls_before + len(numbers)
                        ids.append(_unused_id(event.id, ids))
                        event = replace(event, id=ids[-1])
                    event = replace(event, call=numbers[event.call])
                step.add(event)
                yield from self._passed_on(event)
        return step

    def _passed_on(self, event: Event) -> Iterator[Event]:
        if isinstance(event, Started):
            self._context = event.context
        if not isinstance(event, Finish):
            yield event
        elif not (before := self._usage):
            self._usage = event.usage
        elif event.usage.prompt_tokens or event.usage.output_tokens:
            self._usage = replace(
                event.usage,
                output_tokens=before.output_tokens + event.usage.output_tokens,
                guessed_tokens=before.guessed_tokens + event.usage.guessed_tokens,
                ttft_s=before.ttft_s,
            )

    @property
    def _room(self) -> int:
        """The tokens that a step should have left to write in."""
        return min(self._context // 8, _MOST_ROOM_TO_ANSWER)

    def _lacks_room(self, event: Event, is_first: bool) -> bool:
        if isinstance(event, Started) and event.context and not is_first:
            return event.prompt_tokens + self._room > event.context
        return isinstance(event, Finish) and isinstance(event.error, TooLongError)


def _unused_id(wanted: str, taken: Sequence[str]) -> str:
    """Some servers number the calls of each step from one. Mistral needs nine characters."""
    return wanted if wanted and wanted not in taken else secrets.token_hex(5)[:9]
