"""The tools that a request offers to the model."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

MAX_TOOLS = 1000


@dataclass(frozen=True)
class Tool:
    """`parameters` is the JSON Schema of its arguments, which are an object."""

    name: str
    description: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def openai_fields(self) -> dict[str, Any]:
        """As chat templates and servers take it. Many insist on a type and properties."""
        parameters = {"type": "object", **self.parameters}
        parameters.setdefault("properties", {})
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}


@dataclass(frozen=True)
class NamedTool:
    """The model must call this one."""

    name: str


# With "none" the tools stay in the prompt, which keeps its cached prefix, but aren't called.
ToolChoice = Literal["auto", "none", "required"] | NamedTool


def parsed_arguments(text: str) -> dict[str, Any] | None:
    """None unless it is a whole JSON object. Python would also take NaN and infinity."""
    with suppress(ValueError, RecursionError):
        json.dumps(values := json.loads(text), allow_nan=False)
        return values if isinstance(values, dict) else None
    return None
