"""Chats and messages as they are stored."""

import json
import sqlite3
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from inglenook.core.events import Reason, Usage
from inglenook.core.messages import Role
from inglenook.core.phrases import Phrase
from inglenook.core.setting_types import Values

# "interrupted": the program that was writing the answer died.
Ending = Reason | Literal["interrupted"]


@dataclass(frozen=True)
class Chat:
    id: str
    title: str
    created: float
    updated: float
    leaf_id: int | None
    settings: Values

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> "Chat":
        return cls(
            row["id"],
            row["title"],
            row["created"],
            row["updated"],
            row["leaf_id"],
            json.loads(row["settings"]),
        )


@dataclass(frozen=True)
class Details:
    """How an answer was made."""

    model: str = ""
    model_name: str = ""
    settings: Values = field(default_factory=dict)
    seed: int | None = None
    tokens: tuple[int, ...] = ()
    usage: Usage | None = None
    error: Phrase | None = None
    # The oldest message that the model saw, if older ones were left out.
    first_seen_id: int | None = None

    def to_json(self) -> dict[str, Any]:
        data = {
            name: value for name, value in vars(self).items() if value not in (None, "", (), {})
        }
        if self.usage:
            data["usage"] = asdict(self.usage)
        if self.error:
            data["error"] = self.error.to_json()
        return data

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Details":
        usage, error = data.get("usage"), data.get("error")
        parsed: dict[str, Any] = {
            "tokens": tuple(data.get("tokens", ())),
            "usage": usage and Usage(**usage),
            "error": error and Phrase.from_json(error),
        }
        return cls(**data | parsed)


@dataclass(frozen=True)
class StoredMessage:
    id: int
    chat_id: str
    parent_id: int | None
    role: Role
    text: str
    created: float
    ending: Ending | None = None
    details: Details = field(default_factory=Details)
    # The ids of this message and its siblings, oldest first.
    versions: tuple[int, ...] = ()

    @property
    def unfinished(self) -> bool:
        return self.role == "assistant" and self.ending is None

    def parts(self) -> list[dict[str, str]]:
        return [{"type": "text", "text": self.text}]

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> "StoredMessage":
        parts = json.loads(row["parts"])
        return cls(
            row["id"],
            row["chat_id"],
            row["parent_id"],
            row["role"],
            "".join(part["text"] for part in parts if part["type"] == "text"),
            row["created"],
            row["ending"],
            Details.from_json(json.loads(row["details"])),
            tuple(sorted(json.loads(row["versions"]))),
        )
