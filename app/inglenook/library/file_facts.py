"""What a model's header says about it, learnt in steps of growing cost."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from inglenook.core.errors import UserError
from inglenook.core.settings.kinds import Values
from inglenook.engines.files.detection import engine_for
from inglenook.engines.files.gguf_header import (
    OPENING_BYTES,
    Header,
    check_model,
    names_a_drafter,
    read_opening,
)
from inglenook.engines.files.recommendations import sampling_in, thinks_unless_told
from inglenook.engines.hardware.footprint import Footprint, even_footprint, guess_footprint
from inglenook.engines.registry import FORMATS, Summary

# The steps: the header's first bytes; the whole header; a dry run in llama.cpp.
OPENING_READ, READ, DRY_RUN_DONE = range(3)

_GLM_WITHOUT_TOOLS = re.compile(r"edge|chatglm2|chatglm-6b", re.IGNORECASE)
# enum llama_ftype, for files whose name doesn't say.
_FILE_TYPES = {
    **dict(enumerate(("F32", "F16", "Q4_0", "Q4_1"))),
    **dict(enumerate(("Q8_0", "Q5_0", "Q5_1", "Q2_K", "Q3_K_S", "Q3_K_M", "Q3_K_L"), 7)),
    **dict(enumerate(("Q4_K_S", "Q4_K_M", "Q5_K_S", "Q5_K_M", "Q6_K"), 14)),
    25: "IQ4_NL",
    30: "IQ4_XS",
    32: "BF16",
    38: "MXFP4",
}


@dataclass(frozen=True)
class FileFacts:
    step: int = OPENING_READ
    chats: bool = False
    embeds: bool = False
    architecture: str = ""
    context: int = 0
    licence: str = ""
    quant: str = ""
    parameters: int = 0
    known_architecture: bool = True
    memory: tuple[int, int, float, int] | None = None
    sampling: Values = field(default_factory=dict, hash=False)  # What the file recommends.
    thinks: bool = False  # Whether its template has thinking on, unless that is switched off.
    calls: bool = False  # Whether it has a format for tool calls.

    def footprint(self, size_bytes: int) -> Footprint:
        return even_footprint(*self.memory) if self.memory else guess_footprint(size_bytes)


def read_opening_facts(path: Path) -> FileFacts:
    if engine_for(path) != "llama.cpp":
        return read_facts(path)  # These have no long header.
    with path.open("rb") as file:
        facts = facts_in(read_opening(file.read(OPENING_BYTES)))
    return replace(facts, chats=facts.chats and not names_a_drafter(path.name))


def read_facts(path: Path) -> FileFacts:
    """Raises OSError if the file can't be read now, which says nothing about the file."""
    try:
        if kind := FORMATS.get(engine_for(path)):
            return _facts_of(kind.check(path, {}), kind.template(path))
        header = check_model(path)
    except UserError as error:
        if isinstance(error.__cause__, OSError):
            raise error.__cause__ from None
        return FileFacts(READ)
    facts = facts_in(header)
    # Picture and speech models come as GGUF too, without a vocabulary.
    chats = facts.chats and header.vocabulary_size > 0 and not names_a_drafter(path.name)
    parameters = sum(tensor.weights for tensor in header.tensors)
    templates = (header.text(f"tokenizer.chat_template{kind}") for kind in ("", ".tool_use"))
    model = f"{header.architecture} {header.text('general.name')} {path.name}"
    calls = _has_calls("".join(templates), model, parameters)
    return replace(facts, step=READ, chats=chats, parameters=parameters, calls=calls)


def _has_calls(template: str, model: str, parameters: int) -> bool:
    """A quick guess at what the engine will find. `model` begins with the architecture."""
    if "named SmolLM," in template:  # Only the largest was taught to call.
        return parameters > 1e9
    is_glm = re.match(r"(?i)chatglm|glm-?4", model) and not _GLM_WITHOUT_TOOLS.search(model)
    writes_calls = "tool_calls" in template or "<|tool_call|>" in template
    return bool(is_glm or (writes_calls and re.search(r"\btools\b", template)))


def _facts_of(model: Summary, template: str) -> FileFacts:
    return FileFacts(
        DRY_RUN_DONE,
        chats=True,
        architecture=model.architecture,
        context=model.context,
        quant=model.quant,
        parameters=model.parameters,
        memory=model.footprint.totals(),
        calls=_has_calls(template, model.architecture, model.parameters),
    )


def facts_in(header: Header) -> FileFacts:
    architecture, file_type = header.architecture, header.metadata.get("general.file_type")
    embeds = (
        header.number("pooling_type") > 0
        or header.metadata.get(f"{architecture}.attention.causal") is False
        or any(word in architecture for word in ("bert", "embed", "t5"))
    )
    return FileFacts(
        chats=not header.is_add_on and not embeds,
        sampling=sampling_in(header),
        thinks=thinks_unless_told(header),
        embeds=embeds and "t5" not in architecture,
        architecture=architecture[:100],
        context=header.number("context_length"),
        licence=(header.text("general.license.name") or header.text("general.license"))[:100],
        quant=_FILE_TYPES.get(file_type, "") if isinstance(file_type, int) else "",
    )
