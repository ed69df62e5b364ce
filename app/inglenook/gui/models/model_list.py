"""The models on this computer, as painted rows: hundreds of them would be too many widgets."""

from collections.abc import Callable
from functools import lru_cache

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from inglenook.core.phrases import byte_size
from inglenook.engines.hardware.planning import Verdict
from inglenook.engines.model_spec import ModelKey
from inglenook.engines.registry import FORMATS
from inglenook.gui.models.wording import (
    SEES,
    USES_TOOLS,
    VERDICTS,
    explain_quant,
    origin,
    placement,
)
from inglenook.gui.state.installed_models import InstalledModels
from inglenook.gui.theme import theme
from inglenook.gui.translation import say
from inglenook.gui.widgets.basics import Button, set_tooltip
from inglenook.gui.widgets.layouts import row
from inglenook.gui.widgets.pages import joined
from inglenook.gui.widgets.painted_rows import Index, draw_elided
from inglenook.gui.widgets.text_input import ENTER_KEYS
from inglenook.library.file_facts import FileFacts
from inglenook.library.local_model import LocalModel
from inglenook.library.recommending import Computer
from inglenook.runtime.loaded_model import LoadedModel

_INKS = {"good": "good", "caution": "caution", "bad": "danger"}


class ModelList(QListWidget):
    """As tall as its rows. The current one carries the buttons."""

    used = Signal(object)
    opened = Signal(object)
    ejected = Signal(object)
    moved_to = Signal(int)

    def __init__(self, installed_models: InstalledModels) -> None:
        super().__init__()
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self._installed_models = installed_models
        self.models: list[LocalModel] = []
        self.loaded: dict[ModelKey, LoadedModel] = {}
        self.setAccessibleName(self.tr("Models on this computer"))
        self.setItemDelegate(_Painter(self))
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.buttons = QWidget(self.viewport())
        self._details = Button(self.tr("Details"), lambda: self._act(self.opened.emit), "flat")
        self._chat = Button(self.tr("Chat"), self._use, "primary")
        self._eject = Button(self.tr("Eject"), lambda: self._act(self.ejected.emit), "flat")
        row(self._eject, self._details, self._chat, on=self.buttons, gap=4)
        self.currentRowChanged.connect(self._on_moved)
        self.doubleClicked.connect(self._use)
        self.entered.connect(lambda index: self.point_at(index.row()))
        theme().changed.connect(self._restyle)

    @property
    def row_height(self) -> int:
        return 2 * self.fontMetrics().height() + 32

    def show_models(self, models: list[LocalModel]) -> None:
        chosen = self.models[self.currentRow()] if self.currentRow() >= 0 else None
        self.blockSignals(True)
        self.clear()
        self.models = models
        self.addItems([f"{model.name}, {self.facts(model)}" for model in models])
        for number, model in enumerate(models):
            set_tooltip(self.item(number), f"{model.name}\n{explain_quant(model.quant)}".strip())
        self.setCurrentRow(models.index(chosen) if chosen in models else 0)
        self.blockSignals(False)
        self.setFixedHeight(len(models) * self.row_height + 2)
        self.setVisible(bool(models))
        self._place_buttons()

    def held(self, model: LocalModel) -> LoadedModel | None:
        return self.loaded.get((model.path, model.variant))

    def facts(self, model: LocalModel) -> str:
        sees = bool(model.projector) and say(SEES)
        calls = model.facts.calls and say(USES_TOOLS)
        if loaded := self.held(model):
            plan = loaded.plan
            return joined(
                model.quant,
                sees,
                calls,
                self.tr("{size} of RAM").format(size=byte_size(plan.ram_bytes)),
                plan.shares and self.tr("{size} of VRAM").format(size=byte_size(plan.vram_bytes)),
                plan.shares and placement(loaded.engine.facts.layers),
                origin(model),
            )
        size = model.size_bytes and byte_size(model.size_bytes)
        engine = model.engine in FORMATS and model.engine
        return joined(model.quant, size, sees, calls, engine, origin(model))

    def mark(self, model: LocalModel) -> tuple[str, str] | None:
        """The look and the text of its badge."""
        if self.held(model):
            return "good", self.tr("In memory")
        if not model.available:
            return "caution", self.tr("Drive unplugged")
        if model.server:
            return "caution", self.tr("On a server")
        if not model.facts.chats:
            return "caution", self.tr("For embeddings only")
        if not model.facts.known_architecture:
            return "bad", self.tr("Not supported")
        if computer := self._installed_models.computer:
            verdict = _judge(computer, model.facts, model.size_bytes, model.projector_bytes)
            look, name, _ = VERDICTS[verdict]
            return look, say(name)
        return None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self._use()
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_buttons()

    def _restyle(self) -> None:
        self.show_models(self.models)

    def _use(self) -> None:
        self._act(
            lambda model: (
                self.used if model in self._installed_models.usable else self.opened
            ).emit(model)
        )

    def _act(self, act: Callable[[LocalModel], object]) -> None:
        if self.currentRow() >= 0:
            act(self.models[self.currentRow()])

    def point_at(self, number: int) -> None:
        self.blockSignals(True)  # Otherwise the page would scroll under the pointer.
        self.setCurrentRow(number)
        self.blockSignals(False)
        self._place_buttons()

    def _on_moved(self, number: int) -> None:
        self._place_buttons()
        self.moved_to.emit(number * self.row_height + self.row_height // 2)

    def _place_buttons(self) -> None:
        if (number := self.currentRow()) < 0:
            return
        model = self.models[number]
        self._chat.setEnabled(model.available and model.facts.chats)
        self._chat.setAccessibleName(self.tr("Chat with {name}").format(name=model.label))
        self._details.setAccessibleName(self.tr("Details of {name}").format(name=model.label))
        self._eject.setVisible(bool(self.held(model)))
        self._eject.setAccessibleName(self.tr("Eject {name}").format(name=model.label))
        self.buttons.adjustSize()
        top = number * self.row_height + (self.row_height - 6 - self.buttons.height()) // 2
        self.buttons.move(self.viewport().width() - self.buttons.width() - 12, top + 1)


@lru_cache(maxsize=2048)
def _judge(computer: Computer, facts: FileFacts, size_bytes: int, projector_bytes: int) -> Verdict:
    return computer.plan_with_projector(facts.footprint(size_bytes), projector_bytes).verdict


class _Painter(QStyledItemDelegate):
    def __init__(self, view: ModelList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(10, self._view.row_height)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, colour = self._view, theme().colour
        model, card = view.models[index.row()], option.rect.adjusted(0, 0, 0, -6)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(
            colour("accent" if option.state & QStyle.StateFlag.State_HasFocus else "line")
        )
        painter.setBrush(colour("card"))
        painter.drawRoundedRect(card.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 12, 12)
        taken = view.buttons.width() + 8 if index.row() == view.currentRow() else 0
        top = card.adjusted(16, 9, -12 - taken, -card.height() // 2 + 1)
        self._set_font(painter, 0.9, QFont.Weight.Normal)
        mark = view.mark(model)
        mark_width = painter.fontMetrics().horizontalAdvance(mark[1]) + 16 if mark else 0
        draw_elided(
            painter, top.translated(0, top.height() + 1), view.facts(model), "muted", middle=True
        )
        self._set_font(painter, 1.05, QFont.Weight.DemiBold)
        ink = "text" if model.available else "muted"
        width = draw_elided(
            painter, top.adjusted(0, 0, -mark_width - 8, 0), model.name, ink, middle=True
        )
        if mark:
            pill = QRect(
                top.left() + width + 8, top.center().y() - theme().px(8), mark_width, theme().px(18)
            )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour(f"{_INKS[mark[0]]}_wash"))
            painter.drawRoundedRect(pill, 8, 8)
            self._set_font(painter, 0.9, QFont.Weight.Normal)
            painter.setPen(colour(_INKS[mark[0]]))
            painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, mark[1])
        painter.restore()

    def _set_font(self, painter: QPainter, scale: float, weight: QFont.Weight) -> None:
        font = self._view.font()
        font.setPointSizeF(font.pointSizeF() * scale)
        font.setWeight(weight)
        painter.setFont(font)
