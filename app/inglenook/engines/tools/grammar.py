"""GBNF for arguments, wherever llama.cpp's own grammar would let a schema be broken.

That ignores the bounds of fractional numbers, any limit on a string without quotes, and in Gemma's
format all but the keys. In the first two cases a stand-in constant takes the value's place in the
schema, and its literal is then replaced in the grammar.
"""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from inglenook.engines.constraints.schemas import parts_of
from inglenook.engines.tools.shim import ShimError, schema_grammar

Schema = dict[str, Any]

_FIRST_STAND_IN = 7301948265000
# llama.cpp unrolls a bounded repetition, and refuses a large one.
_MOST_REPEATS = 300
_WIDEST = 10**15
_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*")( space ":")?|\[(?:[^\]\\]|\\.)*\]|([a-zA-Z][\w-]*)')
_ANY_STRING = r'"\"" char* "\""'
_LIMITS_A_STRING = re.compile(r'"(enum|const|pattern|minLength|maxLength)":|"(date|time|uuid)')


def literal(text: str) -> str:
    escaped = json.dumps(text, ensure_ascii=False)
    return re.sub(r"\\.", lambda e: {r"\b": r"\x08", r"\f": r"\x0c"}.get(e[0], e[0]), escaped)


@dataclass(frozen=True)
class Spelling:
    """How a format's values differ from JSON. `rules` are replaced by rules of the format's own."""

    quote: str
    character: str
    escaped: Callable[[str], str] = str
    bare_keys: bool = False
    words: Mapping[str, str] = field(default_factory=dict)
    rules: Mapping[str, str] = field(default_factory=dict)


def ended_by(end: str, quote: str = "") -> Spelling:
    """For strings that have no escapes, and so can't hold their `end`."""
    ways = (f"{literal(end[:at])} [^\\U{ord(end[at]):08x}]" for at in range(len(end)))
    return Spelling(quote, " | ".join(ways))


def usable(parameters: Mapping[str, Any]) -> Schema:
    """A copy without what llama.cpp can't turn into a grammar. Validation still checks that."""
    schema: Schema = json.loads(json.dumps(parameters))
    for _, part in parts_of(schema):
        if not isinstance(part.get("required", []), list):  # Old drafts say `true`.
            del part["required"]
        for key in ("minLength", "maxLength", "minItems", "maxItems"):
            if isinstance(part.get(key), int) and part[key] > _MOST_REPEATS:
                del part[key]
        if "pattern" in part and not _converts({"type": "string", "pattern": part["pattern"]}):
            del part["pattern"]
    if not _converts(schema):
        named = schema["properties"].items()
        schema["properties"] = {k: v if _converts(_alone(v, schema)) else {} for k, v in named}
    return schema if _converts(schema) else {"type": "object", "additionalProperties": True}


class Rules:
    """Collects the rules that one grammar needs."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._stand_ins: dict[str, str] = {}

    def added_to(self, grammar: str) -> str:
        text = "\n".join((grammar, *self._lines, ""))
        return re.sub(r'"(\d{13})"', lambda found: self._stand_ins.get(found[1], found[0]), text)

    def add(self, body: str) -> str:
        self._lines.append(f"{(name := f'own{len(self._lines)}')} ::= {body}")
        return name

    def with_bounded_numbers(self, schema: Schema) -> Schema:
        """A copy with stand-ins."""
        changed: Schema = json.loads(json.dumps(schema))
        for _, part in parts_of(changed):
            types = part["type"] if isinstance(part.get("type"), list) else [part.get("type")]
            is_free = "number" in types and not part.keys() & {"enum", "const"}
            if is_free and (ways := " | ".join(self._numbers_within(part))):
                others = [part | {"type": kind} for kind in types if kind != "number"]
                stand_in = self._stand_in(self.add(ways))
                part.clear()
                part |= {"anyOf": [stand_in, *others]} if others else stand_in
        return changed

    def with_limited_strings(self, schema: Schema, spelling: Spelling) -> Schema:
        """Stand-ins for the arguments that are strings with limits."""
        named = dict(schema.get("properties", {}))
        for key, part in named.items():
            whole = _alone(part, schema)
            is_limited = _LIMITS_A_STRING.search(json.dumps(whole))
            grammar = schema_grammar(whole) if is_limited else ""
            if r"\"" in grammar and not any(s in grammar for s in ('"["', '"{"', _ANY_STRING)):
                named[key] = self._stand_in(self.value(whole, spelling))
        return schema | {"properties": named}

    def value(self, schema: Schema, spelling: Spelling | None = None) -> str:
        """The name of a rule for a value that fits. It is JSON, unless there is a `spelling`."""
        prefix = f"value{len(self._lines)}-"
        grammar, own = schema_grammar(schema), spelling.rules if spelling else {}
        grammar = grammar.replace(_ANY_STRING, "string") if "string" in own else grammar

        def changed(token: re.Match[str]) -> str:
            if name := token[3]:
                return own.get(name, prefix + name)
            if spelling and token[1]:
                return _respelt(token[1], spelling, is_key=bool(token[2])) + (
                    ' ":"' * bool(token[2])
                )
            return f'{token[1]} ":"' if token[2] else token[0]

        for name, _, body in (line.partition(" ::= ") for line in grammar.split("\n") if line):
            is_own = spelling and name == "char"
            body = spelling.character if spelling and is_own else _TOKEN.sub(changed, body)
            self._lines.append(f"{prefix}{name} ::= {body}")
        return f"{prefix}root"

    def members(
        self, schema: Schema, spelling: Spelling, keys: Sequence[str], equals: str, comma: str
    ) -> str:
        """The arguments in the order of `keys`, each after its bare key."""
        schema, required = self.with_bounded_numbers(schema), schema.get("required", ())
        rest, first = "", '""'
        for key in reversed(keys):
            value = self.value(_alone(schema["properties"][key], schema), spelling)
            member = f'{literal(key + equals)} " "? {value}'
            is_needed = key in required
            first = self.add(f"{member} {rest}" + f" | {first}" * (not is_needed))
            rest = self.add(f"({comma} {member}){'?' * (not is_needed)} {rest}")
        return first

    def _stand_in(self, rule: str) -> Schema:
        self._stand_ins[str(number := _FIRST_STAND_IN + len(self._stand_ins))] = rule
        return {"type": "integer", "const": number}

    def _numbers_within(self, part: Schema) -> Iterator[str]:
        """Any fraction between two whole numbers within the bounds, and hundredths beyond them."""

        def bound(*keys: str) -> list[float]:
            return [part[key] for key in keys if type(part.get(key)) in (int, float)]

        lows, highs = bound("minimum", "exclusiveMinimum"), bound("maximum", "exclusiveMaximum")
        if not (lows or highs):
            return
        low, high = max([*lows, -_WIDEST]), min([*highs, _WIDEST])
        excluded = bound("exclusiveMinimum", "exclusiveMaximum")
        first, last = math.ceil(low), math.floor(high)
        fraction = '"." "0"{0,8} [1-9] [0-9]{0,8}'
        for sign, least, most, ending in (
            ("", first + (first in excluded), last - (last in excluded), '".0"?'),
            ("", max(first, 0), last - 1, fraction),
            ('"-"', max(-last, 0), -first - 1, fraction),
        ):
            if least <= most:
                whole = self.value({"type": "integer", "minimum": least, "maximum": most})
                yield f"{sign} {whole} {ending}"
        steps = (n / 100 + edge for edge in (first - 1, last) for n in range(1, 100))
        for number in {low, high, (low + high) / 2, *(round(step, 2) for step in steps)}:
            if low <= number <= high and not first <= number <= last and number not in excluded:
                yield literal(repr(number))


def _respelt(written: str, spelling: Spelling, *, is_key: bool) -> str:
    with suppress(ValueError):
        if (text := json.loads(written)) == '"':
            return literal(spelling.quote)
        if text in spelling.words:
            return literal(spelling.words[text])
        if text.startswith('"'):
            quote = "" if is_key and spelling.bare_keys else spelling.quote
            return literal(quote + spelling.escaped(json.loads(text)) + quote)
    return written


def _alone(part: Any, schema: Schema) -> Schema:
    """A property's schema, with the definitions that it may refer to."""
    own: Schema = part if isinstance(part, dict) else {}
    keys = ("$defs", "definitions") if "$ref" in json.dumps(own) else ()
    return {key: schema[key] for key in keys if key in schema} | own


def _converts(schema: Schema) -> bool:
    try:
        return bool(schema_grammar(schema))
    except ShimError:
        return False
