"""Turns the settings that restrict an answer's form into llguidance's grammars."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Final

from llguidance import LLMatcher, LLTokenizer, grammar_from, regex_to_lark

from inglenook.core.settings.constraints import CONSTRAINT_SETTINGS
from inglenook.core.settings.forms import read_script
from inglenook.core.settings.resolved import ChatSettings
from inglenook.core.words import joins
from inglenook.engines.constraints import gbnf, schemas
from inglenook.engines.constraints.lark import as_lark
from inglenook.engines.constraints.matchers import compiled, is_a_limit, takes, unusable

RESTRICTIONS: Final = ("words", "scripts")
LABELS = {row.key: row.label for row in CONSTRAINT_SETTINGS}
_WIDE_SCRIPTS = {"Han", "Hiragana", "Katakana", "Hangul"}
_BETWEEN_WORDS = r"[\s\p{P}]"
# With free whitespace, a model can pad for ever.
_JSON_STYLE: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_MORE_INDENT = 16
_WORD_BREAK = r"[\x00-\x7F&&[^0-9A-Za-z]]"
_MAX_OVERLAP_AVOIDED, _MAX_OVERLAP_INCLUDED = 100, 4


def matchers_for(
    key: str, value: Any, tokenizer: LLTokenizer, prefill: str = ""
) -> list[LLMatcher]:
    """New matchers for a setting. A schema's also accept the layout of `prefill`."""
    try:
        if key == "json_schema":
            return _schema_matchers(value, tokenizer, prefill)
        return [compiled(_grammar(key, value, tokenizer), tokenizer)]
    except RecursionError:
        problem = "it is nested too deeply"
    except ValueError as error:
        problem = str(error)
    raise unusable(LABELS[key], problem)


def overlap_of(settings: ChatSettings, tokenizer: LLTokenizer) -> LLMatcher | None:
    """For a regular grammar, a matcher for its texts that may meet the other constraints too."""
    key = next((key for key in ("regex", "grammar") if settings[key]), None)
    others = [f"/{_scripts(settings['scripts'])}/"] if settings["scripts"] else []
    for phrase in settings["include"][:_MAX_OVERLAP_INCLUDED]:
        others.append(f"/(?s:.*{regex_to_lark(_escaped(phrase), '')}.*)/")
    if avoided := list(filter(str.strip, settings["avoid"][:_MAX_OVERLAP_AVOIDED])):
        others.append(f"~/{regex_to_lark('|'.join(map(_holding, avoided)), '')}/")
    if not key or not others:
        return None
    start, _, rest = _grammar(key, settings.get(key), tokenizer).partition("\n")
    with suppress(ValueError):
        if start == "start: T0":
            return compiled(f"start: ALL\nALL: T0 & {' & '.join(others)}\n{rest}", tokenizer)
    return None


def _holding(phrase: str) -> str:
    """A regex for the texts that certainly contain the avoided `phrase`."""
    before = f"(.*{_WORD_BREAK})?" if joins(phrase.strip()[0]) else ".*"
    after = f"({_WORD_BREAK}.*)?" if joins(phrase.strip()[-1]) else ".*"
    return f"(?s:{before}(?i:{_escaped(phrase)}){after})"


def _grammar(key: str, value: Any, tokenizer: LLTokenizer) -> str:
    if key == "grammar":
        return as_lark(gbnf.parse(value, partial(tokenizer.tokenize_str, parse_special=True)))
    if key == "choices":
        return grammar_from("choice", json.dumps(value))
    return f"start: T0\nT0: /{_PATTERNS[key](value)}/"


def _schema_matchers(text: str, tokenizer: LLTokenizer, prefill: str) -> list[LLMatcher]:
    schema = schemas.read_schema(text)
    others = [compiled(grammar, tokenizer) for grammar in schemas.fit_numbers(schema)]
    try:
        matcher = compiled(_schema_grammar(schema, _JSON_STYLE), tokenizer)
    except ValueError as error:
        raise ValueError(_placed(str(error), schema, tokenizer)) from None
    if not takes(matcher, tokenizer.tokenize_str(prefill)):
        longest = max(map(len, re.findall(r"\s*", prefill)))
        most = longest + _MORE_INDENT if "\n" in prefill else max(longest, 1)
        style = {"whitespace_pattern": rf"[ \t\r\n]{{1,{most}}}"}
        matcher = compiled(_schema_grammar(schema, style), tokenizer)
        if not takes(matcher, tokenizer.tokenize_str(prefill)):
            schemas.put_prefilled_properties_first(schema, prefill)
            matcher = compiled(_schema_grammar(schema, style), tokenizer)
    return [matcher, *others]


def _schema_grammar(schema: dict[str, Any], style: Any) -> str:
    return LLMatcher.grammar_from_json_schema(schemas.as_json(schema), defaults=style)


def _placed(problem: str, schema: dict[str, Any], tokenizer: LLTokenizer) -> str:
    """llguidance names an error but not its location, so find the smallest part that has it."""
    gist = problem.partition("\n")[0]
    for place, part in () if is_a_limit(problem) else schemas.parts_of(schema):
        try:
            compiled(_schema_grammar(part, _JSON_STYLE), tokenizer)
        except ValueError as fault:
            if str(fault).partition("\n")[0] == gist:
                return f"at {place}: " + problem.replace("Unimplemented keys:", "nothing enforces")
    return problem


def _regex(pattern: str) -> str:
    """As in a schema, and in JavaScript, digits and word characters are those of ASCII."""
    pattern = pattern.rstrip("\r\n")
    if (len(pattern) - len(pattern.rstrip("\\"))) % 2:
        raise ValueError("it ends in a lone backslash")
    return regex_to_lark(pattern, "dw")


def _escaped(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$/]", r"\\\g<0>", text.strip())


def _words(words: Sequence[str]) -> str:
    def either(spaced: bool) -> str:
        chosen = [_escaped(w) for w in words if w.strip() and joins(w.strip()[-1]) == spaced]
        # Ignoring case would also let in the long ſ and the Kelvin sign.
        plain = re.sub("[sSkK]", lambda m: f"(?-i:[{m[0]}{m[0].swapcase()}])", "|".join(chosen))
        return f"(?i:{plain})" if chosen else ""

    spaced = either(True)
    parts = filter(None, (_BETWEEN_WORDS, either(False), spaced and spaced + _BETWEEN_WORDS))
    return regex_to_lark(f"(?:{'|'.join(parts)})*{spaced and spaced + '?'}", "")


def _scripts(names: Sequence[str]) -> str:
    scripts = set(map(read_script, names))
    allowed = "".join(rf"\p{{scx={name}}}" for name in (*sorted(scripts), "Common"))
    wide_marks = "" if scripts & _WIDE_SCRIPTS else r"&&[^\u{3000}-\u{303F}\u{FF00}-\u{FFEF}]"
    return rf"[{allowed}\p{{sc=Inherited}}{wide_marks}]*"


_PATTERNS: dict[str, Callable[[Any], str]] = {
    "regex": _regex,
    "words": _words,
    "scripts": _scripts,
}
