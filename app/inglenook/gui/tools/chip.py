"""Says in the composer that the chat has tools, or that its model can't use them."""

from collections.abc import Callable
from functools import partial

from inglenook.gui.chat.composer import Composer
from inglenook.gui.state.app_state import AppState
from inglenook.gui.tools.wording import cost_line
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner, Offer
from inglenook.gui.widgets.basics import Button, set_tooltip
from inglenook.library.file_facts import READ


class ToolsChip(Button):
    def __init__(self, state: AppState, composer: Composer, choose: Callable[[], object]) -> None:
        super().__init__("", choose, "chip", "tools")
        self._state = state
        self.setProperty("on", True)
        self.note = Banner(closable=False)
        composer.tools.insertWidget(1, self)
        composer.above_field.addWidget(self.note)
        # Their descriptions can then be read while the user types.
        composer.field.textChanged.connect(
            lambda: None if composer.field.document().isEmpty() else state.tools.start_chosen()
        )
        state.tools.changed.connect(self._update)
        state.installed_models.listed.connect(self._update)
        self._update()

    def _update(self) -> None:
        state = self._state
        names = list(dict.fromkeys(name.partition("/")[0] for name in state.chat.tools))
        self.setVisible(bool(names))
        self.show_as(f"{len(names)}", "tools")
        self.setAccessibleName(self.tr("Tools for this chat…"))
        self.setAccessibleDescription(about := f"{', '.join(names)}\n{cost_line(state)}")
        set_tooltip(self, about)
        self.note.keep_telling(*((names and self._problem(names)) or ("", None)))

    def _problem(self, names: list[str]) -> tuple[str, Offer] | None:
        state, model = self._state, self._state.models.current
        turn_off = self.tr("Turn tools off"), partial(state.chat.choose_tools, [])
        # The list reads a file's template some time after the file was opened.
        model = next((each for each in state.installed_models.usable if each == model), model)
        is_known = model and (model.facts.step >= READ or state.tools.cost.refusal)
        if model and is_known and not model.uses_tools:
            text = self.tr(
                "{model} can't use tools. Choose one marked “Uses tools”, or turn them off."
            ).format(model=model.label)
            # Never a server: the chat may be private.
            able = [m for m in state.installed_models.usable if m.uses_tools and not m.server]
            if not able:
                return text, turn_off
            other = min(able, key=lambda each: abs(each.size_bytes - model.size_bytes))
            use = self.tr("Use {name}").format(name=other.label[:30])
            return text, (use, partial(state.models.use, other))
        if refusal := state.tools.cost.refusal:
            return say(refusal), turn_off
        for name in names if state.tools.sources else ():
            if not (source := state.tools.sources.get(name)):
                text = self.tr("{name} is no longer among your servers.").format(name=name)
                return text, (
                    self.tr("Go on without it"),
                    partial(state.tools.replace_server, name),
                )
            if source.state in ("failed", "unseen", "off"):
                text = self.tr("The tools of {name} aren't ready.").format(name=name)
                return text, (self.tr("Show why"), self.click)
        return None
