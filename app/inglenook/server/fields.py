"""Reads a request's body into pydantic models, which pass over the fields that they don't know."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from starlette.requests import Request

from inglenook.chat.json_messages import MAX_MESSAGES, checked_text
from inglenook.server.errors import ApiError, invalid, unsupported
from inglenook.server.log import Entry

Json = dict[str, Any]
T = TypeVar("T")
F = TypeVar("F", bound="Fields")

MAX_BODY_BYTES = 16 * 2**20
MAX_OBJECTS = 100_000


def _as_parts(content: object) -> object:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


Items = Annotated[list[T], Field(max_length=MAX_MESSAGES, fail_fast=True)]
# Every dialect lets a text stand for a list with one part.
Content = Annotated[Items[T], BeforeValidator(_as_parts)]


@dataclass
class _Reading:
    objects: int = 0
    unknown: set[str] = field(default_factory=set)


class Fields(BaseModel):
    """A field that is null counts as absent."""

    model_config = ConfigDict(extra="allow", strict=True)

    # What would change the answer and can't be done, with the values that ask for nothing.
    unsupported_fields: ClassVar[Mapping[str, tuple[object, ...]]] = {}
    # Further fields that are read from `model_extra`, or that change no answer.
    expected: ClassVar[frozenset[str]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: object, info: ValidationInfo) -> object:
        if not isinstance(given, dict) or not isinstance(info.context, _Reading):
            return given
        info.context.objects += 1
        if info.context.objects > MAX_OBJECTS:
            raise invalid(f"A request may hold {MAX_OBJECTS:,} messages and parts.", "messages")
        return {key: value for key, value in given.items() if value is not None}

    @model_validator(mode="after")
    def _check_other_fields(self, info: ValidationInfo) -> Self:
        for key, value in (self.model_extra or {}).items():
            if key in self.unsupported_fields:
                if value not in self.unsupported_fields[key]:
                    raise unsupported(key)
            elif key not in self.expected and isinstance(info.context, _Reading):
                info.context.unknown.add(key)
        return self


class Body(Fields):
    model: str = ""


async def read_body(request: Request) -> bytearray:
    too_large = ApiError(413, f"A request may have {MAX_BODY_BYTES:,} bytes.", "request_too_large")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > MAX_BODY_BYTES:
            raise too_large
    return data


def parse(kind: type[F], data: bytes | bytearray, entry: Entry) -> F:
    reading = _Reading()
    try:
        return kind.model_validate(_json_object(data), context=reading)
    except ValidationError as error:
        raise _refusal(error) from None
    finally:
        entry.pass_over(reading.unknown)


def _json_object(data: bytes | bytearray) -> Json:
    try:
        # The round trip mends halves of surrogate pairs, and refuses NaN.
        text = json.dumps(json.loads(data), ensure_ascii=False, allow_nan=False)
        if isinstance(body := json.loads(checked_text(text)), dict):
            return body
    except (ValueError, RecursionError):
        pass
    raise ApiError(400, "The body is not a JSON object.", "invalid_json")


def _refusal(error: ValidationError) -> ApiError:
    first = error.errors(include_url=False, include_input=False)[0]
    # The place of an error in a union also names the alternative.
    steps = (str(step) for step in first["loc"] if step not in ("str", "int", "bool"))
    place = ".".join(step for step in steps if "[" not in step)[:100]
    code = "invalid_type" if first["type"].endswith("_type") else "invalid_value"
    if first["type"] == "missing":
        code = "missing_required_parameter"
    return ApiError(400, f"{place}: {first['msg']}.", code, place)
