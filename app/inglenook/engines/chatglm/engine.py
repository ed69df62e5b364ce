"""Drives chatglm.cpp one token at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from threading import Event as Cancel
from typing import TYPE_CHECKING

from chatglm_cpp import _C

from inglenook.core.errors import CancelledError, SettingError, ToolsError, UserError
from inglenook.core.events import Event, Progress, Report
from inglenook.core.messages import Message, Request, plain_text
from inglenook.core.phrases import Phrase
from inglenook.core.settings.resolved import ChatSettings, ModelSettings
from inglenook.core.settings.table import NEXT_TO_ZERO
from inglenook.engines.chatglm.ggml_file import check_ggml
from inglenook.engines.generation.token_stream import Step, TokenStream, shared_length
from inglenook.engines.generation.usage import UsageMeter
from inglenook.engines.hardware.planning import Plan
from inglenook.engines.interface import Engine, ModelFacts
from inglenook.prompts.message_layout import arrange
from inglenook.prompts.prompt import Prompt
from inglenook.prompts.tool_formats import FormatName, glm_turns
from inglenook.prompts.truncation import check_room, fit_prompt

if TYPE_CHECKING:
    from inglenook.engines.tools.formats import CallFormat

# The library silently truncates a prompt to the length that it is given.
_UNCUT = 2**30
# Decoding a single token costs about as much as this many tokens in a batch.
_LONE_TOKEN_COST = 4
_TOO_OLD_FOR_TOOLS = Phrase(
    "errors", "This model can't use tools. Turn them off, or choose ChatGLM3, GLM-4 or later."
)


class ChatglmEngine(Engine):
    def __init__(self, path: Path, _settings: ModelSettings, plan: Plan, report: Report) -> None:
        file = check_ggml(path)
        self._generation, size = file.generation, plan.context
        if size > file.context:
            raise UserError(
                Phrase("errors", "This model's context can't be longer than {size}. Lower it."),
                size=file.context,
            )
        report(Progress(Phrase("progress", "Loading the model")))
        try:
            # Not the package's own Pipeline, which runs a hub's code for a path that isn't a file.
            self._pipeline = _C.Pipeline(str(path), size)
        except (RuntimeError, IndexError, TypeError) as error:
            raise UserError(
                Phrase(
                    "errors",
                    "{path} could not be loaded ({reason}). Download it again or choose another "
                    "model.",
                ),
                path=path,
                reason=str(error)[-300:],
            ) from error
        self._tokenizer, config = self._pipeline.tokenizer, self._pipeline.model.config
        self._end_tokens = {config.eos_token_id, *config.extra_eos_token_ids}
        self._count_tokens = lru_cache(maxsize=8192)(lambda text: len(self._encode(text)))
        self._cached: list[int] = []
        self.facts = ModelFacts(size, None)

    def prompt(self, request: Request) -> Prompt:
        markers = self._markers_in(request.settings["stop"])
        if request.raw:
            text = plain_text(request.messages[-1].parts)
            prompt = Prompt(text, self._encode(text), answer_prefix="…", stop_markers=markers)
            check_room(prompt, self.facts.context, request)
            return prompt
        prefill = request.assistant_prefill.text if request.assistant_prefill else ""
        build = self._rounds if self._generation < 3 else self._roles
        if request.tools:
            build = partial(self._roles_with_tools, request)
        return fit_prompt(
            request,
            self.facts.context,
            lambda messages: replace(
                build(messages, prefill), answer_prefix=prefill, stop_markers=markers
            ),
            self._count_tokens,
        )

    def answer(self, request: Request, cancel: Cancel, meter: UsageMeter) -> Iterator[Event]:
        calls = self._call_format(request.with_named_tool_only()) if request.tools else None
        prompt = calls.prompt if calls else self.prompt(request)
        config, size = self._config(request.settings), self.facts.context
        tokens = prompt.tokens + [forced.token for forced in request.forced_tokens]
        meter.prompt_tokens = len(prompt.tokens)
        meter.cached_tokens = self._reusable(prompt.tokens)
        yield prompt.started(None, self.facts.context)
        yield Progress(Phrase("progress", "Reading the chat"))
        steps = self._steps(tokens, meter.cached_tokens, config, cancel)
        stream = TokenStream(self._decode, prompt, request, size, meter, (), calls)
        yield from stream.run(steps, cancel)

    def count_tokens(self, text: str, cancel: Cancel) -> int:
        return len(self._encode(text))

    def _config(self, settings: ChatSettings) -> _C.GenerationConfig:
        temperature, top_p = settings["temperature"], settings["top_p"]
        random = settings["sampling"] and min(temperature, top_p) >= NEXT_TO_ZERO
        cuts = random and settings["top_k"] != 1 and top_p < 1
        if cuts and not hasattr(_C, "top_p_is_patched"):  # See packaging/patches.
            raise SettingError(
                Phrase(
                    "errors",
                    "This build of chatglm.cpp gets top-p wrong. Set top-p to 1, or build ours "
                    "with: python3 run.py --with chatglm",
                )
            )
        return _C.GenerationConfig(
            max_length=self.facts.context,
            max_context_length=self.facts.context,
            do_sample=random,
            top_k=settings["top_k"],
            top_p=top_p,
            temperature=temperature,
            repetition_penalty=settings["repeat_penalty"],
        )

    def _steps(
        self, tokens: list[int], cached: int, config: _C.GenerationConfig, cancel: Cancel
    ) -> Iterator[Step]:
        model = self._pipeline.model
        # ChatGLM-6B attends to its question bidirectionally, up to the token that opens the answer.
        question = len(tokens)
        if self._generation == 1:
            question -= tokens[::-1].index(self._encode("")[-1])
        self._cached = []
        for past in range(cached, len(tokens) - 1) if cached else ():
            if cancel.is_set():
                raise CancelledError
            model.generate_next_token(tokens[: past + 1], None, config, past, question)
        past = len(tokens) - 1 if cached else 0
        while True:
            token = model.generate_next_token(tokens, None, config, past, question)
            self._cached, past = tokens[:], len(tokens)
            if token in self._end_tokens:
                return
            yield Step(token)
            tokens.append(token)

    def _reusable(self, prompt: list[int]) -> int:
        """How many cached tokens to reuse. The library extends a cache one token at a time."""
        shared = shared_length(self._cached, prompt[:-1])
        worthwhile = (len(prompt) - shared) * _LONE_TOKEN_COST < len(prompt)
        return shared if worthwhile and self._generation > 1 else 0

    def _rounds(self, messages: Sequence[Message], prefill: str) -> Prompt:
        texts, first = [m.text for m in arrange(messages, system_role=False)], self._generation == 1
        gap = "\n" if first else "\n\n"
        pairs = zip(texts[::2], [*texts[1::2], ""], strict=False)
        text = gap.join(
            f"[Round {number}]{gap}问：{question}{gap}答：{answer}"
            for number, (question, answer) in enumerate(pairs, 0 if first else 1)
        )
        if not first:
            return Prompt(text + prefill, self._encode(text + prefill))
        text = texts[0] if len(texts) == 1 else text
        return Prompt(
            f"{text}[gMASK]<sop>{prefill}", self._encode(text) + self._encode(prefill)[:-2]
        )

    def _roles(self, messages: Sequence[Message], prefill: str) -> Prompt:
        turns = [
            *arrange(messages, system_role=True),
            *[Message("assistant", prefill)] * bool(prefill),
        ]
        theirs = [_C.ChatMessage(message.role, message.text) for message in turns]
        tokens = self._tokenizer.apply_chat_template(theirs, _UNCUT)
        text = "[gMASK]sop" if self._generation == 3 else "[gMASK]<sop>"
        text += "".join(f"<|{message.role}|>\n{message.text}" for message in turns)
        return Prompt(text, tokens[:-1]) if prefill else Prompt(f"{text}<|assistant|>", tokens)

    @property
    def _tool_format(self) -> FormatName:
        if self._generation < 3:
            raise ToolsError(_TOO_OLD_FOR_TOOLS)
        return "chatglm3" if self._generation == 3 else "glm4"

    def _roles_with_tools(
        self, request: Request, messages: Sequence[Message], prefill: str
    ) -> Prompt:
        """The library's own template has no metadata, which is where a call names its tool."""
        arranged = arrange(messages, system_role=True, tool_role=True)
        tools = [tool.openai_fields() for tool in request.tools]
        turns = list(glm_turns(self._tool_format, arranged, tools))
        turns += [("assistant", "", prefill)] * bool(prefill)
        text, tokens = "[gMASK]sop" if self._generation == 3 else "[gMASK]<sop>", self._encode("")
        for role, metadata, said in turns:
            text += f"<|{role}|>{metadata}\n{said}"
            tokens += [self._role(role), *self._piece(f"{metadata}\n"), *self._piece(said)]
        if prefill:
            return Prompt(text, tokens)
        return Prompt(f"{text}<|assistant|>", [*tokens, self._role("assistant")])

    def _call_format(self, request: Request) -> "CallFormat":
        from inglenook.engines.tools.formats import CallFormat, table_syntax

        prompt, markers = self.prompt(request), {"<|assistant|>": self._role("assistant")}
        syntax = table_syntax(self._tool_format, request.tools, markers, False, request.must_call)
        return CallFormat(syntax, request, prompt).with_call_begun(self._piece)

    def _role(self, role: str) -> int:
        """The binding doesn't name its control tokens, but a role's follows a prompt's prefix."""
        return int(self._tokenizer.apply_chat_template([_C.ChatMessage(role, "")], _UNCUT)[2])

    def _piece(self, text: str) -> list[int]:
        return self._encode(text)[2:]

    def _markers_in(self, stops: Sequence[str]) -> dict[int, str]:
        roles = ("system", "assistant") if self._generation >= 3 else ()
        return {
            self._role(role): f"<|{role}|>"
            for role in roles
            if any(f"<|{role}|>" in stop for stop in stops)
        }

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, _UNCUT))

    def _decode(self, tokens: Sequence[int]) -> str:
        try:
            return str(self._tokenizer.decode(list(tokens)))
        except UnicodeDecodeError as error:  # GLM-4's tokens can end inside a character.
            return error.object.decode(errors="replace")
