"""The one shape that every format is read into, and the checks on its values."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from inglenook.core.errors import SettingError
from inglenook.core.messages import Attachment, File, Part, Reasoning, Role, Text, as_parts
from inglenook.core.phrases import Phrase
from inglenook.core.settings.table import CHAT_ROWS
from inglenook.storage.importers.calls import Step
from inglenook.storage.importers.json_records import RepeatedKeys
from inglenook.storage.importers.omissions import Omission
from inglenook.storage.records import Ending

Json = dict[str, Any]

_YEAR_3000 = 32_503_680_000
_ROLES: dict[str, Role] = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "system": "system",
    "developer": "system",
}
_KEPT_IN_LINKS = "%/:=&?~#+!,;@"


class DamagedChatError(Exception):
    def __init__(self, reason: Phrase) -> None:
        self.reason = reason


@dataclass
class Node:
    """Without a role it is no turn: its reasoning, files and tool calls go to the next answer.

    `left_out` counts what the message has beside these.
    """

    key: str
    parent: str | None
    role: Role | None = None
    text: str = ""
    reasoning: str = ""
    created: float | None = None
    ending: Ending = "stop"
    details: Json = field(default_factory=dict)
    attachments: tuple[File, ...] = ()
    # If it used tools: its calls and their results, in order with its text and reasoning.
    steps: tuple[Step, ...] = ()
    left_out: tuple[Omission, ...] = ()
    # All of it in order, from a format that has one. The fields above then only repeat it.
    parts: tuple[Part, ...] = ()

    def all_parts(self) -> tuple[Part, ...]:
        return self.parts or as_parts([*self.attachments, *self.all_steps()])

    def all_steps(self) -> tuple[Step, ...]:
        return self.steps or (Reasoning(self.reasoning), Text(self.text if self.role else ""))

    def spoken_by(self, name: object) -> "Node":
        """Sets its role, if it is worth keeping. Call this once it is filled."""
        role = role_of(name)
        if role and (self.text.strip() or self.reasoning.strip() or self.attachments):
            self.role = role
        elif self.text.strip():
            self.left_out += (Omission.TOOLS if name in ("tool", "function") else Omission.TURNS,)
        return self


@dataclass
class IncomingChat:
    id: str
    title: str
    created: float | None
    updated: float | None
    nodes: list[Node]
    leaf: str | None = None
    pinned: bool = False
    folder: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    left_out: Counter[Omission] = field(default_factory=Counter)
    blobs: dict[str, bytes] = field(default_factory=dict)  # By their SHA-256.
    details: dict[str, str] = field(default_factory=dict)  # Those in `PORTABLE_DETAILS`.
    project: Json | None = None  # The fields of the `Project` that its folder is.

    def take_settings(self, values: Json) -> None:
        """They are named as ours. A system prompt is kept however long it is."""
        for key, value in values.items():
            try:
                is_prompt = key == "system" and isinstance(value, str)
                self.settings[key] = value if is_prompt else CHAT_ROWS[key].parse(value)
            except (KeyError, SettingError):
                self.left_out[Omission.SETTINGS] += 1


def entries(mapping: Json) -> Iterable[tuple[str, Any]]:
    """Messages by their ids, even two under one."""
    if isinstance(mapping, RepeatedKeys):
        mapping.all_read = True
        return mapping.pairs
    return mapping.items()


def key_of(value: object) -> str | None:
    """A message's id, which some write as a number."""
    return str(value) if isinstance(value, int) else text_of(value) or None


def chat_id(app: str, *identity: object) -> str:
    """The same chat gets the same id on every import."""
    return hashlib.sha256(ascii((app, *identity)).encode()).hexdigest()[:16]


def text_of(value: object) -> str:
    if value is not None and not isinstance(value, str):
        raise TypeError(f"text expected, not {type(value).__name__}")
    return value or ""


def time_of(value: object) -> float | None:
    """Seconds since 1970, from seconds, milliseconds or ISO 8601. A bad date costs only itself."""
    try:
        if isinstance(value, str) and "-" in value:
            moment = datetime.fromisoformat(value.strip())
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        else:
            seconds = float(str(value))
    except ValueError:
        return None
    seconds = seconds / 1000 if seconds > _YEAR_3000 else seconds
    return seconds if 0 < seconds < _YEAR_3000 else None


def role_of(name: object) -> Role | None:
    return _ROLES.get(str(name).strip().lower())


def paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, texts))


def unspaced(text: str) -> str:
    return "".join(text.split())


def attachment(name: object, text: object = "", fallback: str = "file") -> Attachment:
    return Attachment(text_of(name) or fallback, text_of(text))


def source_link(title: object, url: object) -> str:
    """A citation as Markdown, or nothing if it has no web address."""
    if not isinstance(url, str) or not url.startswith(("https://", "http://")):
        return ""
    label = title if isinstance(title, str) and title.strip() else url.split("/")[2]
    words = re.sub(r"[\[\]\\`*$\s]+", " ", label).strip()[:200]
    return f" ([{words}]({quote(url, safe=_KEPT_IN_LINKS)}))"


def made_by(model: object) -> Json:
    return {"model_name": model} if model and isinstance(model, str) else {}


def system_prompt(text: object) -> Json:
    return {"system": text} if isinstance(text, str) and text.strip() else {}
