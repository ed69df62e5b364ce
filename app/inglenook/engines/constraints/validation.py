"""Checks a finished answer against its schema, since llguidance enforces some keywords roughly."""

import json
from collections.abc import Iterator
from contextvars import ContextVar
from datetime import date
from decimal import Decimal, localcontext
from functools import lru_cache, partial
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, exceptions, validators
from llguidance import LLMatcher, LLTokenizer
from referencing import Registry

from inglenook.core.errors import ConstraintError
from inglenook.core.phrases import Phrase
from inglenook.engines.constraints.schemas import parts_of, read_schema

_Faults = Iterator[ValidationError]
_BYTES = LLTokenizer("byte")
# Forty definitions that each refer twice to the next would be followed for years.
_MOST_REFERENCES, _MORE_FOR_A_CHARACTER = 50_000, 20
_references_left = ContextVar[int]("references_left")


def misfit(answer: str, schema_text: str) -> str:
    """Where and how the JSON breaks the schema, or nothing if it fits."""
    _references_left.set(_MOST_REFERENCES + _MORE_FOR_A_CHARACTER * len(answer))
    try:
        with localcontext(prec=1000):  # Otherwise multipleOf gives up on a number of 29 digits.
            faults = _validator(schema_text).iter_errors(json.loads(answer, parse_float=_number))
            fault = exceptions.best_match(faults)
        return f"{fault.json_path}: {fault.message}"[:300] if fault else ""
    except Exception as error:  # The validator raises anything for a schema that is malformed.
        return str(error)[:300] or type(error).__name__


def check_answer(answer: str, schema_text: str) -> None:
    if problem := misfit(answer, schema_text):
        raise ConstraintError(
            Phrase(
                "errors",
                "The answer doesn't fit the JSON Schema ({problem}). Try again, or make that part "
                "of the schema simpler.",
            ),
            problem=problem,
        )


def _number(text: str) -> int | Decimal:
    """2.0 counts as an integer."""
    number = Decimal(text)
    return int(number) if number.adjusted() < 400 and number == number.to_integral() else number


@lru_cache(maxsize=4)
def _validator(text: str) -> Any:
    schema = read_schema(text)
    draft = validators.validator_for(schema, default=Draft202012Validator)
    for _, part in parts_of(schema):
        part.pop("$schema", None)  # `$schema` would bring back the library's own keywords.
    own = {
        "format": _format,
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        **{keyword: partial(_reference, keyword) for keyword in ("$ref", "$dynamicRef")},
    }
    # An empty registry, since the default one fetches a $ref from the network.
    kind = validators.extend(draft, Draft202012Validator.VALIDATORS | own)
    return kind(schema, registry=Registry())


@lru_cache(maxsize=256)
def _matcher(pattern: str) -> LLMatcher:
    grammar = LLMatcher.grammar_from_json_schema({"type": "string", "pattern": pattern})
    return LLMatcher(_BYTES, grammar, log_level=0)


def _matches(pattern: str, text: str) -> bool:
    """Matches without Python's `re`, which has another dialect and can take for ever."""
    matcher, data = _matcher(pattern).deep_copy(), json.dumps(text, ensure_ascii=False).encode()
    if matcher.is_error():  # A tool's pattern may look ahead. The tool then checks that itself.
        return True
    return matcher.consume_tokens(list(data.replace(b"\x7f", rb"\u007f")))


def _reference(keyword: str, validator: Any, target: Any, value: Any, schema: Any) -> _Faults:
    if not (left := _references_left.get()):
        raise ValueError("its references are too intricate to check")
    _references_left.set(left - 1)
    yield from Draft202012Validator.VALIDATORS[keyword](validator, target, value, schema)


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> _Faults:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, parts: Any, value: Any, _schema: Any) -> _Faults:
    for name in value if isinstance(value, dict) else ():
        for pattern in parts:
            if _matches(pattern, name):
                yield from validator.descend(value[name], parts[pattern], path=name)


def _additional_properties(validator: Any, part: Any, value: Any, schema: Any) -> _Faults:
    named, patterns = schema.get("properties", ()), schema.get("patternProperties", ())
    for name in value if isinstance(value, dict) else ():
        if name not in named and not any(_matches(pattern, name) for pattern in patterns):
            yield from validator.descend(value[name], part, path=name)


def _format(_validator: Any, name: str, value: Any, _schema: Any) -> _Faults:
    """llguidance holds a format to its pattern, which allows a 29 February in every year."""
    if name in ("date", "date-time") and isinstance(value, str):
        try:
            date.fromisoformat(f"{2000 + int(value[:4]) % 400}{value[4:10]}")  # There is no year 0.
        except ValueError:
            yield ValidationError(f"{value!r} is not a date")
