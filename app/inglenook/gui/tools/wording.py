"""What several parts of the window say of tools."""

from PySide6.QtWidgets import QLabel

from inglenook.core.phrases import Phrase
from inglenook.gui.state.app_state import AppState
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import set_look
from inglenook.tools.source import Offered, Source

_STATES = {
    "unseen": (Phrase("tools", "Not yet reviewed"), "caution"),
    "stopped": (Phrase("tools", "Not running"), "small"),
    "starting": (Phrase("tools", "Starting…"), "caution"),
    "signing_in": (Phrase("tools", "Sign in with your browser"), "caution"),
    "ready": (Phrase("tools", "Running"), "good"),
    "failed": (Phrase("tools", "Failed"), "bad"),
}
_MOST_DESCRIBED = 240


def show_state(badge: QLabel, source: Source) -> None:
    badge.setHidden(source.built_in)
    if not source.built_in:
        text, look = _STATES[source.state]
        badge.setText(say(text))
        set_look(badge, look)


def cost_line(state: AppState) -> str:
    tools, facts = state.tools, state.models.facts
    if not tools.chosen:
        return ""
    if not tools.cost.is_exact or not facts:
        about = Phrase("tools", "Tools take about {tokens:,} tokens of this chat's context.")
        return say(about.fill(tokens=tools.cost.tokens))
    exact = Phrase("tools", "Tools take {tokens:,} of this chat's {size:,} tokens of context.")
    return say(exact.fill(tokens=tools.cost.tokens, size=facts.context))


def effect_of(tool: Offered) -> str:
    if tool.sends_out == "yes":
        return say(Phrase("tools", "Sends data out"))
    return say(
        Phrase("tools", "Only reads") if tool.read_only else Phrase("tools", "Can change things")
    )


def target_of(server: Source) -> str:
    """Its address or its command, without the headers or the environment."""
    lines = server.command.split("\n")
    return lines[0] if lines[0].lower().startswith(("http://", "https://")) else lines[-1]


def brief(text: str) -> str:
    words = " ".join(text[: _MOST_DESCRIBED * 4].split())
    return words[:_MOST_DESCRIBED] + "…" * (len(words) > _MOST_DESCRIBED)
