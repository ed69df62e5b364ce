"""Names that several parts of the Models page share."""

import re
from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy

from inglenook.core.phrases import Phrase
from inglenook.engines.hardware.planning import Verdict
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import label, set_look, set_tooltip
from inglenook.library.local_model import LocalModel, Source

# Each verdict's look, name and meaning.
VERDICTS: dict[Verdict, tuple[str, Phrase, Phrase]] = {
    "fits": (
        "good",
        Phrase("models", "Fits"),
        Phrase("models", "There is enough free memory for it."),
    ),
    "tight": (
        "caution",
        Phrase("models", "Tight"),
        Phrase("models", "It should run if you close other apps."),
    ),
    "too large": (
        "bad",
        Phrase("models", "Too large"),
        Phrase("models", "It needs more memory than this computer has."),
    ),
}
SEES = Phrase("models", "Sees pictures")
USES_TOOLS = Phrase("models", "Uses tools")
QUANTS_EXPLAINED = Phrase(
    "models",
    "A name such as Q4_K_M says how far the model is compressed: 4 is the bits kept of each "
    "number, and S, M or L a smaller or larger variant. Fewer bits are quicker and need less "
    "memory; more answer a little better.",
)
# By the least number of bits.
_QUANT_NOTES = (
    (16, Phrase("models", "the original quality")),
    (8, Phrase("models", "half the size, hardly any loss")),
    (6, Phrase("models", "larger, with very little loss")),
    (5, Phrase("models", "a little larger and better than usual")),
    (4, Phrase("models", "a third of the size, the usual choice")),
    (3, Phrase("models", "smaller, noticeably worse")),
    (1, Phrase("models", "the smallest, much worse")),
)
_APPS: dict[Source, str] = {
    "lm-studio": "LM Studio",
    "ollama": "Ollama",
    "jan": "Jan",
    "gpt4all": "GPT4All",
    "llama.cpp": "llama.cpp",
}


def origin(model: LocalModel) -> str:
    """Where a model comes from. Empty for those in our own folder."""
    if model.owned:
        return ""
    if model.server:
        return model.server[0].host
    if model.source == "huggingface-cache":
        return say(Phrase("models", "Hugging Face cache"))
    return _APPS.get(model.source) or say(Phrase("models", "Your file"))


def name_with_host(model: LocalModel) -> str:
    """For wherever choosing a model sends it the chat at once."""
    if not model.server:
        return model.label
    remote = Phrase("ModelChoice", "{name} (the chat is sent to {host})")
    return say(remote.fill(name=model.label, host=model.server[0].host))


def quant_note(quant: str) -> str:
    """What a name such as Q4_K_M means for the user. Empty for a name that we don't know."""
    named = re.match(r"(?:UD-)?(?:[IT]?Q|B?F|MXFP|INT)(\d+)", quant, re.IGNORECASE)
    notes = (note for least, note in _QUANT_NOTES if named and int(named[1]) >= least)
    return say(next(notes, ""))


def explain_quant(quant: str) -> str:
    note = quant_note(quant)
    return note and f"{quant}: {note}\n{say(QUANTS_EXPLAINED)}"


def badge() -> QLabel:
    widget = label(look="small")
    widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    widget.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    return widget


def show_verdict(widget: QLabel, verdict: Verdict) -> None:
    look, name, meaning = VERDICTS[verdict]
    set_look(widget, look)
    widget.setText(say(name))
    set_tooltip(widget, say(meaning))


def placement(layers: Mapping[str, int]) -> str:
    """Where a loaded model's layers are."""
    part = Phrase("models", "{count} on {device}")
    parts = (say(part.fill(count=count, device=name)) for name, count in layers.items())
    return say(Phrase("models", "Layers: {places}").fill(places=", ".join(parts)))
