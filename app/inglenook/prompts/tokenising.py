"""Messages to prompt tokens, keeping the template's markers apart from typed look-alikes."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache, partial

from inglenook.core.errors import TemplateError, UserError
from inglenook.core.messages import Message, Part, Reasoning, Text, ToolCall, ToolResult
from inglenook.core.phrases import Phrase
from inglenook.core.tools import Tool
from inglenook.prompts.escaping import Escaper
from inglenook.prompts.glm import Glm
from inglenook.prompts.pictures import See, split_at_pictures, unused_characters, with_stand_ins
from inglenook.prompts.prompt import Prompt, Vocabulary
from inglenook.prompts.template import ChatTemplate, Thinking
from inglenook.prompts.thought_probe import thought_formats
from inglenook.streaming.thought_formats import ThoughtFormat

_DROPS_A_PICTURE = Phrase(
    "errors",
    "This model's chat template leaves out the picture {name}. Start a new chat with it, or choose "
    "another model.",
)
# A GLM model ends its turn by opening the next one, and many of its files don't say so.
_NEXT_SPEAKERS = ("<|user|>", "<|observation|>")
_END_OF_TEXT = "<|endoftext|>"
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


class Prompter:
    def __init__(
        self, vocabulary: Vocabulary, template_source: str, glm: Glm | None = None
    ) -> None:
        self._vocabulary = vocabulary
        self.source = template_source
        self._markers = self._markers_to_mask()
        self._escaper = Escaper.for_format(self._markup, vocabulary.special, self._markers)
        self.glm = glm
        # The prompt that is sent has usually just been prefilled ahead.
        self._encode_whole = lru_cache(maxsize=2)(partial(vocabulary.encode, parse_control=True))
        spellings = sorted(self._markers, key=len, reverse=True)
        self._spelling = re.compile("|".join(map(re.escape, spellings)) or "(?!)")
        # ChatGLM3's sop and eop have no brackets, and are markers only in its prefix.
        self._has_bare_words = "sop" in spellings
        patterns = (r"(?<=\[gMASK\])" * (s in ("sop", "eop")) + re.escape(s) for s in spellings)
        self._marker = re.compile(f"({'|'.join(patterns) or '(?!)'})")

    @property
    def _markup(self) -> str:
        """A text with all the markers that the format uses."""
        return self.source

    def _markers_to_mask(self) -> dict[str, int]:
        return self._vocabulary.markers

    def _compile(self, special_tokens: dict[str, str]) -> ChatTemplate:
        return ChatTemplate(self.source, special_tokens)

    def _offering(self, tools: str) -> ChatTemplate:
        """The template for these tools, which are a list in JSON."""
        return self._template

    @property
    def _template(self) -> ChatTemplate:
        if isinstance(self._compiled, UserError):
            raise self._compiled.with_traceback(None)
        return self._compiled

    @cached_property
    def _compiled(self) -> ChatTemplate | UserError:
        """Caches a failure too, since it can take a second to find."""
        vocabulary = self._vocabulary
        special_tokens = {
            "bos_token": vocabulary.spelling(vocabulary.bos),
            "eos_token": vocabulary.spelling(vocabulary.eos),
        }
        try:
            return self._compile(special_tokens)
        except UserError as error:
            return error

    @cached_property
    def turn_end_tokens(self) -> frozenset[int]:
        """The tokens that end an answer in a chat, beyond those that the file declares."""
        markers = self._vocabulary.markers
        names = (*_NEXT_SPEAKERS, _END_OF_TEXT) if self.glm else _NEXT_SPEAKERS
        end_tokens = {markers[name] for name in names if name in markers}
        probe = "inglenook-answer-probe"
        chat = [Message("user", "Hello"), Message("assistant", probe), Message("user", "Go on")]
        with suppress(UserError):
            after_answer = self._template.render(chat).partition(probe)[2].lstrip()
            closing = self._marker.match(after_answer)
            # In some formats it also ends the reasoning, and another token ends the turn.
            is_last = closing and closing[0] not in self.thought_formats[0].closing
            if closing and is_last and self._vocabulary.is_control(markers[closing[0]]):
                end_tokens.add(markers[closing[0]])
        return frozenset(end_tokens)

    @cached_property
    def thought_formats(self) -> tuple[ThoughtFormat, ...]:
        def render(chat: Sequence[Message], thinking: bool) -> str:
            return self._template.render(chat, thinking)

        return thought_formats(self.source, render, self._vocabulary.special)

    def thinks_by_default(self) -> bool | None:
        with suppress(UserError):  # The first message will report it.
            return self._template.thinks_by_default()
        return None

    def raw(self, text: str) -> Prompt:
        """Without a template the author writes the markers, so they count as markers."""
        text = self.glm.with_prefix(text) if self.glm else text
        if self._has_bare_words:
            return self._with_bos(text, self._encode_masked(text, {}))
        return self._with_bos(text, self._encode_whole(text)[:])

    def chat(
        self,
        messages: Sequence[Message],
        thinking: Thinking = None,
        see: See | None = None,
        tools: Sequence[Tool] = (),
    ) -> Prompt:
        """Without `see`, pictures are marked in the text."""
        messages, pictures = with_stand_ins(messages, self.source) if see else (messages, {})
        messages = self._template.arrange(self._escaper.messages(messages))
        tools = list(map(self._escaper.tool, tools))
        texts = [text for message in messages for part in message.parts for text in _texts(part)]
        # Tools are JSON with typed strings in it, as a call's arguments are.
        listed = ToolCall("", "", json.dumps([tool.openai_fields() for tool in tools]))
        texts += _texts(listed)
        typed = {found for text in texts for found in self._marker.findall(text)}
        if not (typed or pictures):
            return self.raw(self._offering(listed.arguments).prompt(messages, thinking))
        # Typed markers cross the template disguised as characters that occur nowhere else.
        masks = dict(zip(sorted(typed), unused_characters(self.source, *texts), strict=False))
        disguise = partial(self._marker.sub, lambda hit: masks[hit[0]])
        messages = [Message(m.role, [_changed(p, disguise) for p in m.parts]) for m in messages]
        masked = self._offering(_changed_json(listed.arguments, disguise)).prompt(
            messages, thinking
        )
        masked = self.glm.with_prefix(masked) if self.glm else masked
        unmask = {ord(mask): spelling for spelling, mask in masks.items()}
        if dropped := [image for stand_in, image in pictures.items() if stand_in not in masked]:
            raise TemplateError(_DROPS_A_PICTURE, name=dropped[0].label)
        text, tokens, placed = "", self._with_bos(masked, []).tokens, []
        for piece in split_at_pictures(masked, pictures):
            if isinstance(piece, str):
                text += piece.translate(unmask)
                tokens += self._encode_masked(piece, unmask)
            elif see:
                placed.append((len(tokens), piece))
                tokens += (own := see(piece))
                text += f"[Picture: {piece.label}, {len(own)} tokens]"
        return Prompt(text, tokens, pictures=tuple(placed))

    def encode_alternating(self, parts: Sequence[str]) -> list[int]:
        """Encode markup, text, markup, text... where only the markup may hold markers."""
        tokens: list[int] = []
        for markup, text in zip(parts[::2], parts[1::2], strict=True):
            tokens += self._vocabulary.encode(markup, parse_control=True) + self._encode_plain(text)
        return tokens

    def _with_bos(self, text: str, tokens: list[int]) -> Prompt:
        vocabulary = self._vocabulary
        written = self.glm or text.lstrip().startswith(vocabulary.spelling(vocabulary.bos))
        return Prompt(
            text, [vocabulary.bos, *tokens] if vocabulary.wants_bos and not written else tokens
        )

    def _encode_masked(self, masked: str, unmask: dict[int, str]) -> list[int]:
        """Split at the template's markers as llama.cpp would, so other text keeps its tokens."""
        parts = self._marker.split(masked)
        texts, markers = parts[::2], [self._markers[part] for part in parts[1::2]]
        for index, marker in enumerate(markers):
            before, after = self._vocabulary.absorbs_whitespace(marker)
            if before:
                texts[index] = texts[index].rstrip(" \t\n\r\v\f")
            if after:
                texts[index + 1] = texts[index + 1].lstrip(" \t\n\r\v\f")
        tokens = self._encode_plain(texts[0].translate(unmask))
        for marker, text in zip(markers, texts[1:], strict=True):
            tokens += [marker, *self._encode_plain(text.translate(unmask))]
        return tokens

    def _encode_plain(self, text: str) -> list[int]:
        vocabulary = self._vocabulary
        # llama.cpp always matches user-defined tokens, unless it never sees them in one piece.
        cuts = [
            hit.start() + 1
            for hit in self._spelling.finditer(text)
            if not vocabulary.is_control(self._markers[hit[0]])
        ]
        first, *rest = (text[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))
        tokens = vocabulary.encode(first)
        for part in rest:
            # The newline takes the space that SentencePiece puts before every text.
            tokens += vocabulary.encode("\n" + part)[len(vocabulary.encode("\n")) :]
        return tokens


def _changed(part: Part, change: Callable[[str], str]) -> Part:
    """A part of an arranged message, with `change` applied to every string that it shows."""
    if isinstance(part, ToolCall):
        return ToolCall(change(part.id), change(part.name), _changed_json(part.arguments, change))
    if isinstance(part, ToolResult):
        return ToolResult(change(part.call_id), change(part.text))
    assert isinstance(part, (Text, Reasoning))
    return replace(part, text=change(part.text))


def _changed_json(text: str, change: Callable[[str], str]) -> str:
    """A marker may hold a quote, which JSON escapes and a template may print bare."""
    return _JSON_STRING.sub(
        lambda found: json.dumps(change(json.loads(found[0])), ensure_ascii=False), text
    )


def _texts(part: Part) -> list[str]:
    if isinstance(part, (Text, Reasoning)):
        return [part.text]
    texts: list[str] = []

    def collect(text: str) -> str:
        texts.append(text)
        return text

    _changed(part, collect)
    return texts
