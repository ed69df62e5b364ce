"""Takes one call from the model to its result: checks it, asks if need be, and runs it."""

import json
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from inglenook.core.errors import CancelledError, ToolsError, UserError, as_user_error, check_cancel
from inglenook.core.events import Event
from inglenook.core.messages import Message, Part, ToolCall, ToolResult, well_formed
from inglenook.core.tool_calls import with_results_apart
from inglenook.core.tool_events import ToolStarted
from inglenook.tools.approval import Ask, Policy
from inglenook.tools.source import MAX_RESULT_CHARACTERS, Context, Offered, Output, ToolError

_MAY_HAVE_RUN = " It may have done a part of its work."
STOPPED = f"The user stopped this call while it ran.{_MAY_HAVE_RUN}"
NOT_STARTED = "The user stopped the answer before this call ran."
_DECLINED = "The user declined this call, so it didn't run. Don't try it again."
_NOBODY = (
    "This call was declined and didn't run: it needs the user's approval, and nobody can be asked."
)
_REPEATED = "You have made this same call already, so it didn't run again. Use the earlier result."
_TOO_LONG = f"\n[The result went on beyond its limit of {MAX_RESULT_CHARACTERS:,} characters.]"
_TRIES = 2  # A call that failed may have met a passing fault.

_Signature = tuple[str, str]


class ToolRunner:
    """For one answer. `earlier` is what it held when it was continued.

    `previous` is the answer before it, which the user may be asking to go on with.
    """

    def __init__(
        self,
        tools: Sequence[Offered],
        policy: Policy,
        ask: Ask | None,
        context: Context,
        earlier: Sequence[Part],
        previous: Sequence[Part],
        keep: Callable[[ToolResult], object],
    ) -> None:
        self._tools = {offered.tool.name: offered for offered in tools}
        self._policy, self._ask, self._context, self._keep = policy, ask, context, keep
        self.repeats = 0
        self.events: tuple[Event, ...] = ()  # What the last call reports beside its result.
        self._tries = Counter[_Signature]()
        self._may_have_run: set[_Signature] = set()
        for call, result in _with_results(previous):
            if not self._only_reads(call):
                self._note_ending(call, result)
        for call, result in _with_results(earlier):
            self._note_ending(call, result)
            if result and result.seconds is not None and not result.is_error:
                self._count(call, _TRIES, has_run=True)

    def result_of(
        self, call: ToolCall, problem: str, answer: Sequence[Part]
    ) -> Generator[Event, None, ToolResult]:
        """`problem` is why the call mustn't run, if there is a reason."""
        self._context, self.events = replace(self._context, answer=answer), ()
        self._policy.notice(answer)
        if self._context.cancel.is_set():
            return ToolResult(call.id, NOT_STARTED, True)
        if self._tries[_signature(call)] >= _TRIES:
            self.repeats += 1
            return ToolResult(call.id, problem or _REPEATED, True)
        result = yield from self._attempt(call, problem)
        self._note_ending(call, result)
        is_final = result.declined or not result.is_error
        self._count(call, _TRIES if is_final else 1, has_run=not result.is_error)
        return result

    def _count(self, call: ToolCall, tries: int, *, has_run: bool) -> None:
        if has_run and not self._only_reads(call):  # Other calls may now give other results.
            self._tries.clear()
        self._tries[_signature(call)] += tries

    def _note_ending(self, call: ToolCall, result: ToolResult | None) -> None:
        if not result or (result.is_error and result.text.endswith(_MAY_HAVE_RUN)):
            self._may_have_run.add(_signature(call))
        elif not result.is_error:
            self._may_have_run.discard(_signature(call))

    def _only_reads(self, call: ToolCall) -> bool:
        return call.name not in self._tools or self._tools[call.name].read_only

    def _attempt(self, call: ToolCall, problem: str) -> Generator[Event, None, ToolResult]:
        if problem:
            return ToolResult(call.id, problem, True)
        offered, cancel = self._tools[call.name], self._context.cancel
        refused = ToolResult(call.id, "", True, source=offered.source)
        try:
            plan = offered.plan(json.loads(call.arguments), self._context)
            may_have_run = _signature(call) in self._may_have_run
            if question := self._policy.question(call, offered, plan, may_have_run=may_have_run):
                decision = self._ask(question, cancel) if self._ask else "decline"
                check_cancel(cancel)
                if decision == "decline":
                    return replace(refused, text=_DECLINED if self._ask else _NOBODY, declined=True)
                with suppress(UserError):  # If it can't be stored, the user is asked again.
                    self._policy.record(offered, question, decision)
        except CancelledError:
            return replace(refused, text=NOT_STARTED)
        except Exception as error:
            return replace(refused, text=_told(error))
        yield ToolStarted(call.id)
        if cancel.is_set():
            return replace(refused, text=NOT_STARTED)
        began = time.monotonic()
        try:
            output = plan.run()
        except CancelledError:
            output = Output(STOPPED, True)
        except Exception as error:
            # Its server died or fell silent, perhaps after it had sent the mail.
            is_unsure = isinstance(error, ToolsError) and not offered.read_only
            output = Output(_told(error) + _MAY_HAVE_RUN * is_unsure, True)
        self.events = output.events
        text = output.text[:MAX_RESULT_CHARACTERS] + _TOO_LONG * (
            len(output.text) > MAX_RESULT_CHARACTERS
        )
        result = ToolResult(
            call.id,
            well_formed(text),
            output.is_error,
            output.images,
            seconds=round(time.monotonic() - began, 3),
            source=offered.source,
            holds=offered.holds,
            change=output.change,
        )
        with suppress(UserError):  # The model can do without the copies.
            self._keep(result)
        return result


def _with_results(parts: Sequence[Part]) -> Iterator[tuple[ToolCall, ToolResult | None]]:
    return zip(Message("assistant", parts).calls, with_results_apart(parts)[1], strict=True)


def _signature(call: ToolCall) -> _Signature:
    with suppress(ValueError, RecursionError):
        return call.name, json.dumps(json.loads(call.arguments), sort_keys=True)
    return call.name, call.arguments


def _told(error: Exception) -> str:
    if isinstance(error, OSError):
        return well_formed(f"{error.strerror or error}: {error.filename or ''}".rstrip(": "))
    return well_formed(str(error if isinstance(error, ToolError) else as_user_error(error)))
