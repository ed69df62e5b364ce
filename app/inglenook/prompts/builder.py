"""The prompts of an engine whose models bring a chat template."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from inglenook.core.errors import MessageRefusedError, TemplateError
from inglenook.core.events import Notice, Report
from inglenook.core.messages import Message, Request, plain_text
from inglenook.core.phrases import Phrase
from inglenook.prompts.assistant_prefill import AnswerOpener
from inglenook.prompts.default_templates import usual_template
from inglenook.prompts.glm import Glm, recognise
from inglenook.prompts.pictures import See
from inglenook.prompts.prompt import Prompt, Vocabulary
from inglenook.prompts.recipe import Recipe
from inglenook.prompts.template import Thinking
from inglenook.prompts.tokenising import Prompter
from inglenook.prompts.truncation import TOO_LONG, check_room, fit_prompt

if TYPE_CHECKING:
    from inglenook.prompts.tool_prompter import ToolPrompter

_NO_TEMPLATE = Phrase(
    "notices",
    "This file has no chat template, so the common {format} format is used. "
    "If answers look odd, get an “instruct” or “chat” version of the model.",
)
_UNMATCHED = Phrase(
    "notices",
    "Ollama's template for this model can't be followed ({part}), so another is used. If answers "
    "look odd, download the model's GGUF version from Hugging Face.",
)


class TemplatedPrompts:
    def __init__(
        self,
        vocabulary: Vocabulary,
        template: str,
        context: int,
        report: Report,
        architecture: str = "",
        name: str = "",
        recipe: Recipe | None = None,
        tool_template: str = "",
    ) -> None:
        """Some files have a second template, for tools."""
        recipe = recipe or Recipe()
        self._name = name
        # A translation of Ollama's template has no tools, so the file's own is used for those.
        self._tool_template = tool_template or (template if "tools" in template else "")
        for problem in recipe.problems:
            report(Notice(problem))
        glm = recognise(vocabulary.markers, architecture, name)
        # Early GLM files hold a format's name, such as "ChatGLM4", in a template's place.
        has_template = "{" in template
        if not (prompter := _ollamas(vocabulary, recipe, glm, has_template, report)):
            if glm and not has_template:
                template = glm.template
            elif not has_template:
                format_name, template = usual_template(vocabulary.special)
                report(Notice(_NO_TEMPLATE.fill(format=format_name)))
            prompter = _prompter(vocabulary, template, glm)
        self._examples, glm = recipe.examples, prompter.glm
        self._context = context
        self._vocabulary = vocabulary
        self._prompter = prompter
        self._opener = AnswerOpener(self._prompter, glm.lead_in if glm else "")
        self._count_tokens = lru_cache(maxsize=8192)(lambda text: len(vocabulary.encode(text)))
        self.thought_formats = prompter.thought_formats
        self.thinks_by_default = self._prompter.thinks_by_default()

    @cached_property
    def for_tools(self) -> "ToolPrompter":
        from inglenook.prompts.tool_prompter import ToolPrompter

        source = self._tool_template or self._prompter.source
        return ToolPrompter(self._vocabulary, source, self._prompter.glm, self._name)

    def end_tokens(self, request: Request) -> frozenset[int]:
        """A control token has no text in which a stop string could be found."""
        markers = self._vocabulary.markers
        stops = frozenset(markers[stop] for stop in request.settings["stop"] if stop in markers)
        ends_turns = not request.raw or self._prompter.glm
        return stops | self._prompter.turn_end_tokens if ends_turns else stops

    def prompt(self, request: Request, see: See | None = None) -> Prompt:
        markers = self._vocabulary.markers
        longer = [stop for stop in request.settings["stop"] if stop not in markers]
        inside = {
            markers[marker]: marker for stop in longer for marker in markers if marker in stop
        }
        return replace(self._fitted(request, see), stop_markers=inside)

    def for_scoring(
        self, request: Request, texts: Sequence[str], see: See | None = None
    ) -> tuple[Prompt, list[list[int]]]:
        """The prompt, and the tokens of each text."""
        answers = [self._prompter.encode_alternating(["", text]) for text in texts]
        prompt = self.prompt(
            replace(request, answer_tokens=(longest := max(map(len, answers)))), see
        )
        if (used := len(prompt.tokens) + longest) > self._context:
            raise MessageRefusedError(TOO_LONG, used=used, size=self._context)
        return prompt, answers

    def _fitted(self, request: Request, see: See | None) -> Prompt:
        if request.raw:
            prompt = self._prompter.raw(plain_text(request.messages[-1].parts))
            check_room(prompt, self._context, request)
            # Any text will do: a raw answer has no reasoning.
            return replace(prompt, answer_prefix="…")
        thinking: Thinking = {"on": True, "off": False}.get(request.settings["thinking"])
        if thinking is not False and (effort := request.settings["reasoning_effort"]) != "auto":
            thinking = effort

        def build(messages: Sequence[Message]) -> Prompt:
            first = next((at for at, m in enumerate(messages) if m.role != "system"), 0)
            messages = [*messages[:first], *self._examples, *messages[first:]]
            prompter = self.for_tools if request.tools else self._prompter
            prompt = prompter.chat(messages, thinking, see, request.tools)
            return self._opener.open_answer(prompt, request)

        return fit_prompt(request, self._context, build, self._count_tokens, see)


def _prompter(vocabulary: Vocabulary, template: str, glm: Glm | None) -> Prompter:
    is_another_format = "<|" not in template or "<|im_start|>" in template
    return Prompter(vocabulary, template, None if is_another_format else glm)


def _ollamas(
    vocabulary: Vocabulary, recipe: Recipe, glm: Glm | None, has_template: bool, report: Report
) -> Prompter | None:
    """Ollama's template, or None to use the file's own or the default one."""
    if recipe.renderer:  # Ollama's copy of the makers' template.
        if not has_template:
            report(Notice(_UNMATCHED.fill(part=recipe.renderer)))
        return None
    # Ollama stores the bare prompt for a file whose template it doesn't know.
    is_bare = "".join(recipe.template.split()) == "{{.Prompt}}"
    if not recipe.template.strip() or (is_bare and (has_template or glm)):
        return None
    from inglenook.prompts.go_template import to_jinja

    try:
        prompter = _prompter(vocabulary, to_jinja(recipe.template), glm)
        prompter.chat([Message(role, "Hi") for role in ("system", "user", "assistant", "user")])
    except (ValueError, TemplateError) as error:
        part = error.phrase.values["reason"] if isinstance(error, TemplateError) else str(error)
        report(Notice(_UNMATCHED.fill(part=part)))
        return None
    return prompter
