"""Chooses the open chat's tools, and shows what they cost."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QScrollArea, QWidget

from inglenook.chat.tool_cost import estimated_cost
from inglenook.core.phrases import Phrase
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.tools.consent import review_server
from inglenook.gui.tools.web_form import show_web_form
from inglenook.gui.tools.wording import brief, cost_line, effect_of, show_state, target_of
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, IconButton, label, literal, set_look, set_tooltip
from inglenook.gui.widgets.file_dialogs import ask_for_folder
from inglenook.gui.widgets.layouts import STRETCH, clear, column, row, scrolling
from inglenook.gui.widgets.pages import Elided, joined, tab_after, tab_before, tab_stops
from inglenook.gui.widgets.sheet import Sheet
from inglenook.gui.widgets.switch import Switch
from inglenook.tools.source import Offered, Source

_ABOUT = Phrase("tools", "≈ {tokens:,} tokens")


class ToolChooser(Sheet):
    def __init__(self, state: AppState, parent: QWidget, manage: Callable[[], object]) -> None:
        super().__init__(parent, 520)
        self._state = state
        self._rows: dict[str, _SourceRow] = {}
        self._lines = column(gap=12)
        column(self._lines, STRETCH, on=(content := QWidget()), margins=(0, 0, 8, 0))
        self._cost = label(wrap=True)
        self._allowed = Banner(closable=False, look="card")
        self._usual = QCheckBox(self.tr("Start new chats with these"))
        self._usual.setAccessibleName(self._usual.text())
        self._usual.clicked.connect(self._make_usual)
        more = Button(self.tr("Add or set up…"), self.reject)
        more.clicked.connect(lambda: manage())
        done = Button(self.tr("Done"), self.accept, "primary")
        done.setDefault(True)
        area = scrolling(QScrollArea(), content)
        footer = self._allowed, self._cost, self._usual, row(more, STRETCH, done)
        self.fill(self.tr("Tools for this chat"), area, *footer).setStretchFactor(area, 1)
        self.prefer_size(560, 470)
        state.tools.changed.connect(self._update)
        state.tools.refresh()
        state.chat.reload()  # An answer may have added approvals.
        self._update()

    def _update(self) -> None:
        state, sources = self._state, self._state.tools.sources
        if list(sources) != list(self._rows):
            clear(self._lines)
            self._rows = {name: _SourceRow(state, source) for name, source in sources.items()}
            for line in self._rows.values():
                self._lines.addWidget(line)
                line.show()  # Or it could not take the focus in a sheet that is just opening.
            tab_before(self._usual, [w for line in self._rows.values() for w in tab_stops(line)])
            next(iter(self._rows.values())).switch.setFocus()
            state.tools.start_chosen()
        for name, line in self._rows.items():
            line.show_source(sources[name])
        cost = state.tools.cost
        text = say(cost.refusal) if cost.refusal else cost_line(state)
        self._cost.setText(text or self.tr("The model can use the tools that you turn on here."))
        set_look(self._cost, "danger" if cost.refusal else "muted")
        is_usual = sorted(state.chat.tools) == sorted(state.choices["default_tools"])
        self._usual.setChecked(is_usual and bool(state.chat.tools))
        self._usual.setEnabled(bool(state.chat.tools or state.choices["default_tools"]))
        self._show_allowed()

    def _show_allowed(self) -> None:
        chat = self._state.chat
        keys = (str(key).rpartition("#")[0] for key in chat.details.get("allowed_tools", ()))
        allowed = brief(", ".join(dict.fromkeys(keys)))
        text = self.tr("Allowed without asking in this chat: {tools}").format(tools=allowed)
        forget = partial(chat.change_details, allowed_tools=[])
        self._allowed.keep_telling(allowed and text, (self.tr("Ask again"), forget))

    def _make_usual(self, on: bool) -> None:
        tools = self._state.chat.tools
        self._state.chat.choose_tools(tools)  # This chat's stay, whatever the default becomes.
        self._state.choices.set("default_tools", tools if on else [])


class _SourceRow(QWidget):
    def __init__(self, state: AppState, source: Source) -> None:
        super().__init__()
        self._state, self._source = state, source
        self._boxes: dict[str, QCheckBox] = {}
        title, self._purpose = say(source.label), say(source.purpose) if source.purpose else ""
        self.switch = Switch()
        self.switch.setAccessibleName(title)
        self.switch.clicked.connect(self._turn)
        self._badge, self._cost = label(), label(look="small")
        self._about = label(look="small", wrap=True)
        self._about.setMinimumWidth(1)
        self._fold_name = self.tr("The tools of {name}").format(name=title)
        self._fold = IconButton("chevron-right", self._fold_name, self._toggle, size=28)
        policy = self._fold.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self._fold.setSizePolicy(policy)
        self._again = Button(self.tr("Try again"), self._prepare, "quiet")
        self._list = QWidget()
        self._tools = column(on=self._list, gap=1, margins=(theme().px(40) + 10, 4, 36, 0))
        words = column(row(Elided(title), self._badge, STRETCH), self._about, gap=1)
        head = row(self.switch, words, self._again, self._cost, self._fold, gap=10, grow=1)
        head.setAlignment(self.switch, Qt.AlignmentFlag.AlignTop)
        column(head, self._list, on=self, gap=0)
        self._list.hide()

    def show_source(self, source: Source) -> None:
        before, self._source, tools = self._source, source, self._state.tools
        is_on, chosen = tools.is_on(source.name), tools.chosen_of(source)
        self.switch.setChecked(is_on)
        show_state(self._badge, source)
        about = self._purpose or target_of(source)
        if is_on and 0 < len(chosen) < len(source.tools):
            about = self.tr("{count:,} of its {all:,} tools").format(
                count=len(chosen), all=len(source.tools)
            )
        has_problem = source.state == "failed" or (is_on and source.state == "off")
        self._about.setText(brief(say(source.problem) if source.problem and has_problem else about))
        self.switch.setAccessibleDescription(self._about.text())
        tokens = sum(estimated_cost(each.tool) for each in (chosen if is_on else source.tools))
        self._cost.setText(say(_ABOUT.fill(tokens=tokens)) if tokens else "")
        self._again.setVisible(is_on and source.state in ("failed", "unseen", "off"))
        self._again.show_as(
            self.tr("Try again") if source.state == "failed" else self.tr("Set up…")
        )
        self._fold.setVisible(len(source.tools) > (1 if source.built_in else 0))
        if before.tools != source.tools and not self._list.isHidden():
            self._list_tools()
        keys = {each.key for each in chosen}
        for key, box in self._boxes.items():
            box.setChecked(key in keys)

    def _turn(self, on: bool) -> None:
        if on:
            self._prepare()
        else:
            self._state.tools.choose(self._source.name, [])
        self.show_source(self._source)

    def _prepare(self, names: list[str] | None = None) -> None:
        """Asks for what the source lacks, and then turns it on."""
        state, source, tools = self._state, self._source, self._state.tools
        chat_id = state.chat.id

        def turn_on() -> None:
            if state.chat.id == chat_id and (names or not tools.is_on(source.name)):
                tools.choose(source.name, names or [source.name])

        def grant(folder: Path) -> None:
            tools.change(lambda: state.services.tools.choices.grant(folder), turn_on)

        if source.state == "unseen":
            review_server(state, self, source.name, turn_on)
        elif source.state == "off" and source.name == "files":
            ask_for_folder(self, self.tr("Grant a folder"), grant)
        elif source.state == "off":
            show_web_form(state, self, turn_on)
        else:
            turn_on()
            if source.state in ("stopped", "failed"):
                tools.start(source.name)

    def _toggle(self) -> None:
        if unfolds := self._list.isHidden():
            self._list_tools()
        self._list.setVisible(unfolds)
        self._fold.show_as("chevron-down" if unfolds else "chevron-right", self._fold_name)
        self.show_source(self._source)

    def _list_tools(self) -> None:
        clear(self._tools)
        self._boxes = {tool.key: self._add_line(tool) for tool in self._source.tools}
        tab_after(self._fold, list(self._boxes.values()))

    def _add_line(self, tool: Offered) -> QCheckBox:
        name = brief(tool.own_name)
        box = QCheckBox(
            literal(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 200))
        )
        box.setAccessibleName(name)
        box.setAccessibleDescription(description := brief(tool.tool.description))
        box.clicked.connect(self._choose_some)
        facts = label(
            joined(effect_of(tool), say(_ABOUT.fill(tokens=estimated_cost(tool.tool)))), "small"
        )
        about = Elided(description, "small", is_prose=True)
        set_tooltip(about, tool.tool.description[:2000])
        about.setContentsMargins(22, 0, 0, 6)
        self._tools.addLayout(row(box, STRETCH, facts))
        self._tools.addWidget(about)
        return box

    def _choose_some(self) -> None:
        keys = [key for key, box in self._boxes.items() if box.isChecked()]
        if keys:
            self._prepare([self._source.name] if len(keys) == len(self._boxes) else keys)
        else:
            self._state.tools.choose(self._source.name, [])
        self.show_source(self._source)
