"""The tools that there are, the open chat's choice of them, and what that costs."""

from collections.abc import Callable, Sequence
from functools import partial
from threading import Event as Cancel
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from inglenook.chat.services import Services
from inglenook.chat.tool_cost import estimated_cost, exact_cost
from inglenook.core.errors import MessageRefusedError, UserError
from inglenook.core.phrases import Phrase
from inglenook.gui.state.choices import Choices
from inglenook.gui.state.models import Models
from inglenook.gui.state.open_chat import OpenChat
from inglenook.gui.threads import Threads
from inglenook.tools.source import Offered, Source


class Cost(NamedTuple):
    tokens: int = 0
    is_exact: bool = False
    refusal: Phrase | None = None  # Why the model can't be given these tools.


class Tools(QObject):
    changed = Signal()
    undone = Signal()  # A write to a file.

    def __init__(
        self, services: Services, threads: Threads, chat: OpenChat, models: Models, choices: Choices
    ) -> None:
        super().__init__(threads)
        self._choices = choices
        self._services, self._threads, self._chat, self._models = services, threads, chat, models
        self.sources: dict[str, Source] = {}
        self.cost = Cost()
        self._costed: object = None
        self._costing = Cancel()
        self._starting: dict[str, Cancel] = {}
        on_change = threads.on_gui_thread(self.refresh)
        threads.call(lambda: setattr(services.tools, "on_change", on_change))
        chat.details_changed.connect(self._update)
        models.changed.connect(self._update)
        self.refresh()

    @property
    def chosen(self) -> list[Offered]:
        """As far as they are known: a server tells its tools once it has started."""
        return [tool for source in self.sources.values() for tool in self.chosen_of(source)]

    def chosen_of(self, source: Source) -> list[Offered]:
        names = self._chat.tools
        return [tool for tool in source.tools if source.name in names or tool.key in names]

    def is_on(self, name: str) -> bool:
        return any(each.partition("/")[0] == name for each in self._chat.tools)

    def choose(self, source: str, names: Sequence[str]) -> None:
        """`names` is the source's own for all its tools, some tools' keys, or nothing."""
        others = [name for name in self._chat.tools if name.partition("/")[0] != source]
        self._chat.choose_tools([*others, *names])

    def replace_server(self, old: str, new: str = "") -> None:
        """In the open chat and for new ones. Without `new`, its tools are turned off."""

        def replaced(names: Sequence[str]) -> list[str]:
            parted = (name.partition("/") for name in names)
            return [
                (new if source == old else source) + slash + tool
                for source, slash, tool in parted
                if new or source != old
            ]

        if self.is_on(old):
            self._chat.choose_tools(replaced(self._chat.tools))
        self._choices.set("default_tools", replaced(self._choices["default_tools"]))

    def refresh(self) -> None:
        self._threads.call(lambda: self._services.tools.sources(), self._on_listed)

    def change(
        self,
        work: Callable[[], object],
        then: Callable[[], object] = lambda: None,
        on_error: Callable[[UserError], object] | None = None,
    ) -> None:
        """On a thread of its own, since the keyring may wait for the user."""
        self._threads.start(
            lambda *_: work(), on_result=lambda _: then(), on_error=on_error, on_end=self.refresh
        )

    def start(self, name: str) -> None:
        """A failure shows in the source's state."""

        def on_end() -> None:
            del self._starting[name]
            self.refresh()

        if name not in self._starting:
            self._starting[name] = self._threads.start(
                lambda _, stop: self._services.tools.start(name, stop),
                on_error=lambda _error: None,
                on_end=on_end,
            )

    def start_chosen(self) -> None:
        for name, source in self.sources.items():
            if source.state == "stopped" and self.is_on(name):
                self.start(name)

    def stop(self, name: str) -> None:
        self._starting.get(name, Cancel()).set()
        self.change(partial(self._services.tools.stop, name))

    def _on_listed(self, sources: list[Source]) -> None:
        self.sources = {source.name: source for source in sources}
        self._update()

    def _update(self) -> None:
        models, tools = self._models, [each.tool for each in self.chosen]
        model, loaded = models.current, models.loaded_for(models.current)
        if (wanted := (tools, model, loaded and loaded.engine)) != self._costed:
            self._costed = wanted
            self._costing.set()
            self.cost = Cost(sum(map(estimated_cost, tools)))
            if tools and model and loaded and models.supports("show_prompt"):
                self._costing = self._threads.query(
                    partial(exact_cost, self._services, model, tools),
                    lambda tokens: self._show_cost(Cost(tokens, is_exact=True)),
                    self._on_refused,
                )
        self.changed.emit()

    def _on_refused(self, error: UserError) -> None:
        if isinstance(error, MessageRefusedError):
            self._show_cost(self.cost._replace(refusal=error.phrase))

    def _show_cost(self, cost: Cost) -> None:
        self.cost = cost
        self.changed.emit()
