"""Which calls run unasked, and what the user is shown about the others."""

import json
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from threading import Event as Cancel
from typing import Literal

from inglenook.core.messages import Attachment, Citation, Image, Part, ToolCall, ToolResult
from inglenook.core.phrases import Phrase
from inglenook.tools.choices import Choices
from inglenook.tools.source import Offered, Plan

Mode = Literal["all", "read-only", "none"]
Decision = Literal["once", "chat", "always", "decline"]

_INVISIBLE = ("Cc", "Cf", "Cs", "Co", "Zl", "Zp")
_COULD_LEAK = Phrase(
    "tools", "This chat holds your files or data, and this call can send them off your computer."
)
_MAY_HAVE_RUN = Phrase(
    "tools", "This call was made before and was interrupted, so it may have run already."
)
_HIDDEN = Phrase(
    "tools", "This file or folder is hidden. Those often hold keys, or commands for other programs."
)


@dataclass(frozen=True)
class Question:
    call: ToolCall
    source: str
    tool: str
    arguments: str
    diff: str = ""
    sends: str = ""
    destination: str = ""
    warning: Phrase | None = None

    @property
    def may_remember(self) -> bool:
        """A call with a warning is asked about every time."""
        return not self.warning


Ask = Callable[[Question, Cancel], Decision]


@dataclass
class Policy:
    """For one answer. `allowed` is the chat's list, and `remember` stores it when it has grown."""

    choices: Choices
    mode: Mode
    allowed: list[str] = field(default_factory=list)
    remember: Callable[[list[str]], object] = lambda _: None
    uses_always: bool = True
    # Who has brought the user's files, or other data that may be private, into the chat.
    _files_from: set[str] = field(default_factory=set)
    _data_from: set[str] = field(default_factory=set)

    def notice(self, parts: Iterable[Part]) -> None:
        """Takes in what the chat holds."""
        for part in parts:
            if isinstance(part, Attachment | Image | Citation):
                self._files_from.add("")
            elif isinstance(part, ToolResult) and part.holds:
                (self._files_from if part.holds == "files" else self._data_from).add(part.source)

    def question(
        self, call: ToolCall, offered: Offered, plan: Plan, *, may_have_run: bool
    ) -> Question | None:
        """None if the call may run unasked."""
        warning = _MAY_HAVE_RUN if may_have_run else self._risk(offered, plan)
        if not warning and self._is_allowed(offered):
            return None
        arguments = json.dumps(json.loads(call.arguments), ensure_ascii=False, indent=2)
        texts = (offered.own_name, arguments, plan.diff, plan.sends, plan.destination)
        name, arguments, diff, sends, destination = map(visible, texts)
        return Question(call, offered.source, name, arguments, diff, sends, destination, warning)

    def record(self, offered: Offered, question: Question, decision: Decision) -> None:
        if question.may_remember and decision == "chat":
            self.allowed.append(_versioned(offered))
            self.remember(self.allowed)
        elif question.may_remember and decision == "always":
            self.choices.allow_always(offered.key, offered.version)

    def _risk(self, offered: Offered, plan: Plan) -> Phrase | None:
        if self.mode == "all":
            return None
        return _COULD_LEAK if self._could_leak(offered) else _HIDDEN if plan.is_sensitive else None

    def _is_allowed(self, offered: Offered) -> bool:
        if self.mode == "all" or offered.never_asks or _versioned(offered) in self.allowed:
            return True
        # What only reads may still send the chat's words away, in its arguments.
        if self.mode == "read-only" and offered.read_only and offered.sends_out in ("no", "maybe"):
            return True
        return self.uses_always and self.choices.is_always_allowed(offered.key, offered.version)

    def _could_leak(self, offered: Offered) -> bool:
        """What goes back to the server that it came from hasn't left, unless that passes it on."""
        others = (self._files_from | self._data_from) - {offered.source}
        passes_on = offered.sends_out == "yes" and self._files_from
        return offered.sends_out != "no" and bool(others or passes_on)


def visible(text: str) -> str:
    """Escapes what has no shape on screen, in which text could hide or seem to be other text."""

    def is_unseen(character: str) -> bool:
        is_selector = "\U000e0100" <= character <= "\U000e01ef"
        return is_selector or unicodedata.category(character) in _INVISIBLE

    return "".join(
        c.encode("unicode_escape").decode() if c not in "\n\t" and is_unseen(c) else c for c in text
    )


def _versioned(offered: Offered) -> str:
    return f"{offered.key}#{offered.version}"
