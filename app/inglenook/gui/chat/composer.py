"""Where the user writes, with the thinking switch, the context meter, and Send or Stop."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QFrame, QProgressBar

from inglenook.gui.theme import theme
from inglenook.gui.widgets.basics import Button, IconButton, label, set_tooltip
from inglenook.gui.widgets.layouts import STRETCH, column, row
from inglenook.gui.widgets.message_input import MessageInput


class _Field(MessageInput):
    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), self.maximumHeight())

    def _take_height(self, wanted: int, least: int) -> None:
        """In a low window it scrolls sooner, or it would cover the buttons below it."""
        self.setMinimumHeight(least)
        self.setMaximumHeight(wanted)


class _Ring(QProgressBar):
    def paintEvent(self, event: QPaintEvent) -> None:
        share = self.value() / max(1, self.maximum())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for colour, part in (("selected", 1), ("accent" if share > 0.75 else "muted", share)):
                painter.setPen(QPen(theme().colour(colour), 2.2))
                painter.drawArc(QRectF(2, 2, 12, 12), 90 * 16, -int(part * 360 * 16))


class Composer(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("look", "composer")
        self._busy = self._attached = False
        self.attach = IconButton("attach", self.tr("Attach files"))
        self.attach_more = IconButton("chevron-down", self.tr("More ways to attach"), size=22)
        self.above_field = column()
        self.field = _Field(self.tr("Message"), (1, 10), submits=True)
        self.field.setProperty("look", "bare")
        self.field.setPlaceholderText(self.tr("Ask anything"))
        self.thinking = Button(self.tr("Think"), look="chip", icon="bulb")
        self.thinking.setCheckable(True)
        set_tooltip(
            self.thinking, self.tr("Reason before answering: slower, but better at hard questions.")
        )
        self.meter = _Ring()
        self.meter.setObjectName("ring")
        self.meter.setAccessibleName(self.tr("Context used"))
        self.meter_text = label(look="small")
        self.button = IconButton("send", self.tr("Send"), look="send")
        self.queue = IconButton("send", self.tr("Send when the answer has ended"))
        self.destination = label(look="caution")
        self.destination.setContentsMargins(8, 2, 8, 2)
        self.destination.hide()
        self.tools = tools = row(
            row(self.attach, self.attach_more, gap=0),
            self.thinking,
            self.destination,
            STRETCH,
            self.meter,
            self.meter_text,
            6,
            self.queue,
            self.button,
            gap=5,
        )
        tools.setAlignment(self.destination, Qt.AlignmentFlag.AlignVCenter)
        column(self.above_field, self.field, tools, on=self, gap=2, margins=(12, 9, 9, 9))
        self.thinking.hide()
        self.show_context(0, 0)
        self.setFocusProxy(self.field)
        self.field.textChanged.connect(self._update_button)
        self.field.use_reading_font()
        self._update_button()

    def set_busy(self, busy: bool) -> None:
        if busy != self._busy:
            self._busy = busy
            self.button.show_as(*(("stop", self.tr("Stop")) if busy else ("send", self.tr("Send"))))
            self._update_button()

    def set_attached(self, attached: bool) -> None:
        self._attached = attached
        self._update_button()

    def show_destination(self, host: str) -> None:
        """Names the remote host that the chat goes to. An empty `host` hides the label."""
        text = self.tr("This chat is sent to {host}").format(host=host[-40:]) if host else ""
        self.destination.setText(text)
        self.destination.setVisible(bool(host))
        self.field.setAccessibleDescription(text)

    def show_context(self, used: int, size: int) -> None:
        hint = self.tr(
            "{used:,} of {size:,} tokens of context are in use. When it fills, the model stops "
            "seeing the oldest messages."
        ).format(used=used, size=size)
        self.meter.setRange(0, max(size, 1))
        self.meter.setValue(min(used, size))
        self.meter.update()
        self.meter_text.setText(f"{used:,} / {size:,}")
        for widget in (self.meter, self.meter_text):
            set_tooltip(widget, hint)
            widget.setVisible(bool(used and size))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.field.setFocus(Qt.FocusReason.MouseFocusReason)

    def _update_button(self) -> None:
        has_message = self._attached or not self.field.document().isEmpty()
        self.button.setEnabled(self._busy or has_message)
        self.queue.setVisible(self._busy and has_message)
