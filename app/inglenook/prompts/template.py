"""A model's Jinja chat template, rendered in a sandbox as transformers renders it."""

import json
import re
import sys
import time
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import jinja2
from jinja2 import nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser

from inglenook.core.errors import TemplateError, UserError
from inglenook.core.messages import Message, Role, Text, ToolCall, ToolResult
from inglenook.core.phrases import Phrase
from inglenook.prompts.message_layout import arrange, openai_fields, with_late_instructions_as_users
from inglenook.prompts.sandbox import Sandbox, SandboxLimitError

# On or off, on with an effort such as "low", or None for the template's own default.
Thinking = bool | str | None

_UNPADDED = "%#" if sys.platform == "win32" else "%-"
_THINKING_SWITCHES = ("enable_thinking", "thinking")
_EFFORTS = ("reasoning_effort", "reasoning_strength", "thinking_effort")
# Of the processor's time. Some real templates go through the chat once for every message.
_BASE_S, _S_FOR_A_MESSAGE, _S_FOR_A_PAIR = 0.7, 0.01, 2e-5
# Without these, Llama 3.1 and its kin state the day of their release. llama.cpp gives the same.
_DATES = {"date_string": "%d %b %Y", "datetime": "%b %d %Y"}
_LONGEST_DATE_PATTERN = 1000
# Digits, which no template changes or escapes.
_FIRST_WORD, _LAST_WORD = "730194826507", "618402957318"
_PRINTED_PART = re.compile(rf"""['"]text['"]: ?['"](?:{_FIRST_WORD}|{_LAST_WORD})""")
_FAILED = Phrase(
    "errors",
    "This model's chat template failed: {reason}. Start a new chat, or get a newer "
    "copy of the model.",
)
_NOT_FOR_CHAT = Phrase(
    "errors",
    "This model's chat template failed: {reason}. It doesn't take a plain chat, so choose "
    "another model, or give this one another template.",
)


class _GenerationTag(Extension):
    """`{% generation %}` marks answers for training, and renders as its body."""

    tags = {"generation"}  # noqa: RUF012 (Jinja declares it as an instance attribute)

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.Scope(body, lineno=line)


def _raise_exception(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def _to_json(value: object, ensure_ascii: bool = False, **options: Any) -> str:
    # Jinja's own filter sorts keys and escapes HTML.
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def _strftime_now(pattern: str, days: int = 0) -> str:
    if len(pattern) > _LONGEST_DATE_PATTERN or re.search(r"%\D?\d{3}", pattern):
        raise ValueError("a date's format is too long")
    return (datetime.now() + timedelta(days)).strftime(pattern.replace("%-", _UNPADDED))


def _unusable(error: Exception, phrase: Phrase = _FAILED) -> UserError:
    if isinstance(error, SandboxLimitError):
        return TemplateError(_FAILED, reason=error.phrase)
    return TemplateError(phrase, reason=str(error)[:300].rstrip(".") or type(error).__name__)


def template_in(folder: Path, tokenizer_settings: Mapping[str, Any]) -> str:
    """Where transformers keeps it."""
    if (file := folder / "chat_template.jinja").exists():
        return file.read_text("utf-8-sig")
    if isinstance(found := tokenizer_settings.get("chat_template") or "", list):
        return next((str(t["template"]) for t in found if t["name"] == "default"), "")
    return str(found)


@dataclass(frozen=True)
class _Dialect:
    """The values that a template expects for what a plain chat lacks, such as tools."""

    absent: Mapping[str, object]
    empty_reasoning: bool


# As transformers calls a template, and then the ways that templates need which fail on that.
_DIALECTS = [
    _Dialect(absent, empty_reasoning)
    for absent in (
        {"tools": None, "documents": None},
        {},
        {"tools": [], "documents": [], "functions": "[]"},
    )
    for empty_reasoning in (False, True)
]


class ChatTemplate:
    def __init__(self, source: str, special_tokens: Mapping[str, str]) -> None:
        self.source = source
        self._tools: Sequence[Mapping[str, Any]] = ()
        self._sandbox = environment = Sandbox(
            trim_blocks=True,
            lstrip_blocks=True,
            optimized=False,
            extensions=[_GenerationTag, loopcontrols],
        )
        environment.filters["tojson"] = _to_json
        environment.globals.update(
            special_tokens, raise_exception=_raise_exception, strftime_now=_strftime_now
        )
        try:
            self._template = environment.guarded(source)
        except (jinja2.TemplateError, RecursionError, SyntaxError, SandboxLimitError) as error:
            raise _unusable(error) from error
        # The roles whose content the template reads as a list of parts.
        self._in_parts: Set[Role] = set()
        self._takes_a_chat = self._takes_system_role = False
        self._parses_arguments = True
        try:
            self._probe(time.thread_time() + _BASE_S)
        except SandboxLimitError as error:
            raise _unusable(error) from error

    def arrange(self, messages: Sequence[Message]) -> list[Message]:
        tool_role = any(message.calls for message in messages) and self._takes_tool_role
        return self._arranged(messages, tool_role=tool_role)

    def prompt(self, messages: Sequence[Message], thinking: Thinking = None) -> str:
        """Like `render`, but makes sure that the user's last message is in the result."""
        text = self.render(messages, thinking)
        questions = (at for at, m in enumerate(messages) if m.role == "user" and not m.results)
        at = max(questions, default=None)
        if at is None or not (question := messages[at].text.strip()):
            return text
        others = [self.source, *(m.role + m.text + m.reasoning for m in messages[:at])]
        if self._takes_a_chat and text.count(question) > sum(o.count(question) for o in others):
            return text

        def with_question(stand_in: str) -> str:
            changed = Message("user", stand_in)
            return self.render([*messages[:at], changed, *messages[at + 1 :]], thinking)

        # A template may edit the message, such as to take out a switch like /no_think.
        framed = with_question(f"{_FIRST_WORD} {question} {_LAST_WORD}")
        if _FIRST_WORD in framed and _LAST_WORD in framed:
            return text
        # Or it cuts it, as some do at a </think>, which they expect only in answers.
        if _FIRST_WORD in (around := with_question(_FIRST_WORD)):
            return around.replace(_FIRST_WORD, messages[at].text)
        raise TemplateError(_NOT_FOR_CHAT, reason=Phrase("errors", "it leaves your message out"))

    def render(self, messages: Sequence[Message], thinking: Thinking = None) -> str:
        """With `thinking` left at None, the template's own default holds."""
        seconds = _BASE_S + len(messages) * (_S_FOR_A_MESSAGE + _S_FOR_A_PAIR * len(messages))
        seconds += len(self._tools) * _S_FOR_A_MESSAGE
        try:
            return self._render(messages, self._in_parts, thinking, time.thread_time() + seconds)
        except Exception as error:  # A template is a stranger's program: it can raise anything.
            raise _unusable(error, _FAILED if self._takes_a_chat else _NOT_FOR_CHAT) from error

    def thinks_by_default(self) -> bool | None:
        """None if the template has no switch."""
        on, off, unset = (self.render([Message("user", "Hi")], s) for s in (True, False, None))
        return None if on == off else unset != off

    def _arranged(self, messages: Sequence[Message], *, tool_role: bool) -> list[Message]:
        if any(m.role == "system" for m in messages[1:]) and not self._takes_late_system:
            messages = with_late_instructions_as_users(messages)
        return arrange(
            messages,
            system_role=self._takes_system_role,
            tool_role=tool_role,
            user_after_result=tool_role and self._takes_user_after_result,
        )

    @cached_property
    def _takes_late_system(self) -> bool:
        """Others refuse it, drop it or move it to the start, which would spoil the cache."""
        chat = [Message("user", "Hi"), Message("assistant", _FIRST_WORD)]
        late, question = Message("system", _LAST_WORD), Message("user", "Hi")
        places = [*chat, late, question], [*chat, question, late]
        return all(map(self._between_words, places))

    @cached_property
    def _takes_user_after_result(self) -> bool:
        """Otherwise a stand-in answer must come between, which a model may go on to imitate."""
        first, last = Message("user", "Hi"), Message("user", _LAST_WORD)
        call = Message("assistant", [ToolCall("call00000", "f", "{}")])
        result = Message("user", [ToolResult("call00000", _FIRST_WORD)])
        usual = self._between_words([first, Message("assistant", _FIRST_WORD), last])
        # Gemma 4 takes it, but leaves the model's turn open.
        return bool(usual) and self._between_words([first, call, result, last]).endswith(usual)

    def _between_words(self, chat: Sequence[Message]) -> str:
        """What it writes from the first word to the last. Empty unless it shows them in order."""
        try:
            text = self.render(chat)
        except TemplateError:
            return ""
        between, found, _ = text.partition(_FIRST_WORD)[2].partition(_LAST_WORD)
        return between if found else ""

    def _render(
        self,
        messages: Sequence[Message],
        in_parts: Set[Role],
        thinking: Thinking,
        deadline: float,
    ) -> str:
        switches: dict[str, object] = {}
        if thinking is not None:
            switches |= dict.fromkeys(_THINKING_SWITCHES, bool(thinking))
        if isinstance(thinking, str):
            switches |= dict.fromkeys(_EFFORTS, thinking)
        dates = {name: _strftime_now(pattern) for name, pattern in _DATES.items()}
        errors = []
        for dialect in _DIALECTS:
            try:
                return self._sandbox.run(
                    self._template,
                    deadline,
                    **switches,
                    **dates,
                    **{**dialect.absent, **({"tools": self._tools} if self._tools else {})},
                    messages=list(self._as_dicts(messages, in_parts, dialect)),
                    add_generation_prompt=True,
                )
            except SandboxLimitError:
                raise
            except Exception as error:
                errors.append(error.with_traceback(None))  # Its frames hold the template's values.
        if thinking == "medium":  # Some templates know only low and high.
            return self._render(messages, in_parts, "high", deadline)
        raise errors[0]

    def _as_dicts(
        self, messages: Sequence[Message], in_parts: Set[Role], dialect: _Dialect
    ) -> Iterator[dict[str, Any]]:
        names: dict[str, str] = {}
        for message in messages:
            fields = openai_fields(message)
            if message.role in in_parts:
                fields["content"] = [{"type": "text", "text": fields["content"]}]
            # The template decides whether earlier reasoning goes back to the model; few want it.
            if message.reasoning or (dialect.empty_reasoning and message.role == "assistant"):
                fields |= dict.fromkeys(("reasoning_content", "thinking"), message.reasoning)
            for call in fields.get("tool_calls", ()):
                names[call["id"]] = call["function"]["name"]
                if self._parses_arguments:
                    call["function"]["arguments"] = json.loads(call["function"]["arguments"])
            if message.results:
                fields["name"] = names.get(fields["tool_call_id"], "")
            yield fields

    def _tried(self, messages: Sequence[Message], in_parts: Set[Role], deadline: float) -> str:
        """A trial render. Given the wrong shape, some templates raise, and some drop messages."""
        try:
            text = self._render(messages, in_parts, None, deadline)
        except SandboxLimitError:
            raise
        except Exception:
            return ""
        return "" if _PRINTED_PART.search(text) else text

    @cached_property
    def _takes_tool_role(self) -> bool:
        """True only if the template shows all of an answer with two calls. Many drop a part."""
        words = [f"{_FIRST_WORD}{at}" for at in range(9)]
        calls = [
            ToolCall(f"call_{n}", f"f{words[n]}", f'{{"a": "{words[n + 2]}"}}') for n in (0, 1)
        ]
        results = [ToolResult(call.id, words[n + 4]) for n, call in enumerate(calls)]
        answer = Message("assistant", [Text(words[6]), *calls, *results, Text(words[7])])
        chat = [Message("user", "Hi"), answer, Message("user", words[8])]
        chat = arrange(chat, system_role=True, tool_role=True)
        deadline = time.thread_time() + _BASE_S
        for parses in (True, False):
            self._parses_arguments = parses
            try:
                text = self._tried(chat, self._in_parts, deadline)
            except SandboxLimitError:
                break
            if all(word in text for word in words):
                return True
        return False

    def _probe(self, deadline: float) -> None:
        def shown(messages: Sequence[Message], in_parts: Set[Role]) -> list[bool]:
            text = self._tried(messages, in_parts, deadline)
            return [message.text in text for message in messages]

        roles: list[Role] = ["user", "assistant", "user"]
        chat = [Message(role, f"{_FIRST_WORD}{at}") for at, role in enumerate(roles)]
        shapes: list[Set[Role]] = [set(), {"user", "assistant"}, {"user"}, {"assistant"}]
        most = 0
        for in_parts in shapes:
            if most < len(chat) and (count := sum(found := shown(chat, in_parts))) > most:
                most, self._in_parts, self._takes_a_chat = count, in_parts, found[-1]
        for in_parts in (self._in_parts, {*self._in_parts, "system"}):
            if shown([Message("system", _LAST_WORD), chat[0]], in_parts)[0]:
                self._in_parts, self._takes_system_role = in_parts, True
                break
