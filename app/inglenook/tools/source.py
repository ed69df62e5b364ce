"""What every source of tools has in common, whether it is built in or a server."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event as Cancel
from typing import Any, Literal

from inglenook.core.events import Event
from inglenook.core.messages import Attachment, File, FileChange, Holds, Image, Part
from inglenook.core.phrases import Phrase
from inglenook.core.tools import Tool
from inglenook.storage.blobs import Blobs

Arguments = Mapping[str, Any]
State = Literal["off", "unseen", "stopped", "starting", "signing_in", "ready", "failed"]
# "maybe" is a server on this computer that doesn't say whether its tool uses the network.
# "to_server" is one on another computer, whose tool isn't known to reach any further.
SendsOut = Literal["no", "maybe", "to_server", "yes"]
MAX_RESULT_CHARACTERS = 2_000_000


class ToolError(Exception):
    """A call failed. The text is for the model, and so isn't translated."""


@dataclass(frozen=True)
class Context:
    """What a call may use of its chat. `read` parses a file, or bytes under its name."""

    attachments: Sequence[Attachment]
    blobs: Blobs
    read: Callable[[Path, bytes | None], list[File]]
    cancel: Cancel
    answer: Sequence[Part] = ()  # So far.


@dataclass(frozen=True)
class Output:
    text: str
    is_error: bool = False
    images: tuple[Image, ...] = ()
    change: FileChange | None = None
    events: tuple[Event, ...] = ()  # They follow the result.


@dataclass(frozen=True)
class Plan:
    """A call that is ready to run, with what the user must know to allow it."""

    run: Callable[[], Output]
    diff: str = ""
    sends: str = ""
    destination: str = ""
    is_sensitive: bool = False  # It uses a hidden file, which no earlier approval covers.


@dataclass(frozen=True)
class Offered:
    """`version` changes with a server's command, which voids the approvals of its tools."""

    tool: Tool
    source: str
    own_name: str
    plan: Callable[[Arguments, Context], Plan]
    read_only: bool = False
    sends_out: SendsOut = "no"
    holds: Holds = ""  # What its results may hold.
    version: str = ""
    never_asks: bool = False

    @property
    def key(self) -> str:
        return f"{self.source}/{self.own_name}"


@dataclass(frozen=True)
class Source:
    name: str
    label: Phrase
    purpose: Phrase | None  # Only a built-in one has it.
    state: State
    problem: Phrase | None = None
    tools: tuple[Offered, ...] = ()
    command: str = ""

    @property
    def built_in(self) -> bool:
        return bool(self.purpose)


def tool_of(name: str, description: str, required: Sequence[str], /, **properties: str) -> Tool:
    """`properties` gives each argument's JSON type."""
    typed = {key: {"type": kind} for key, kind in properties.items()}
    schema = {"type": "object", "properties": typed, "required": list(required)}
    return Tool(name, description, schema | {"additionalProperties": False})
