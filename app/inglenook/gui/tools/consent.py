"""Shows what servers would run, before anything is started."""

from collections.abc import Callable, Collection, Sequence

from PySide6.QtWidgets import QCheckBox, QScrollArea, QSizePolicy, QWidget
from shiboken6 import isValid

from inglenook.gui.state.app_state import AppState
from inglenook.gui.tools.exact_text import ExactText
from inglenook.gui.widgets.basics import Button, label, literal
from inglenook.gui.widgets.layouts import STRETCH, column, row, scrolling
from inglenook.gui.widgets.pages import Elided
from inglenook.gui.widgets.sheet import Sheet
from inglenook.tools.servers.config import ServerConfig


class ConsentDialog(Sheet):
    """`start` is given those that the user agrees to. Names that are `taken` can't be."""

    def __init__(
        self,
        parent: QWidget,
        servers: Sequence[ServerConfig],
        start: Callable[[list[ServerConfig]], object],
        taken: Collection[str] = (),
    ) -> None:
        super().__init__(parent, 520)
        self._boxes: list[QCheckBox] = []
        lines = column(on=(content := QWidget()), gap=4, margins=(0, 0, 8, 0))
        self._start = Button(self.tr("Start"), self.accept, "primary")
        for server in servers:
            self._boxes.append(box := QCheckBox(literal(server.name[:60])))
            box.setAccessibleName(server.name)
            box.setEnabled(server.name not in taken)
            box.setChecked(box.isEnabled())
            box.toggled.connect(self._update)
            kind = self.tr("Connects to") if server.url else self.tr("Runs on this computer")
            if not box.isEnabled():
                kind = self.tr("You have a server of this name already")
            lines.addLayout(row(box, STRETCH, Elided(kind, "small")))
            lines.addWidget(command := ExactText(server.name, server.shown, most_lines=1000))
            command.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            lines.addSpacing(8)
        lines.addStretch(1)
        caution = self.tr(
            "A program that you start can do all that you can on this computer, and a server "
            "sees what is sent to its tools. Start only what you trust."
        )
        cancel = Button(self.tr("Cancel"), self.reject)
        area = scrolling(QScrollArea(), content)
        body = label(caution, wrap=True), area, row(STRETCH, cancel, self._start)
        self.fill(self.tr("Start these servers?"), *body).setStretchFactor(area, 1)
        self.prefer_size(580, min(170 + 130 * len(servers), 540))
        cancel.setDefault(True)
        cancel.setFocus()
        chosen = list(zip(servers, self._boxes, strict=True))
        self.accepted.connect(lambda: start([each for each, box in chosen if box.isChecked()]))
        self._update()

    def _update(self) -> None:
        self._start.setEnabled(any(box.isChecked() for box in self._boxes))


def review_server(
    state: AppState, parent: QWidget, name: str, then: Callable[[], object] = lambda: None
) -> None:
    """For one that is stored, but whose command the user hasn't seen."""
    store = state.services.tools.servers

    def start() -> None:
        state.tools.start(name)
        then()

    def confirm(chosen: list[ServerConfig]) -> None:
        state.tools.change(lambda: store.confirm(chosen[0]), start)

    def show(server: ServerConfig | None) -> None:
        if server and isValid(parent):
            ConsentDialog(parent, [server], confirm).open()

    state.threads.call(lambda: store.all().get(name), show)
