"""One repository on the hub: its quantisations, its licence and its model card."""

from collections.abc import Callable
from functools import partial
from threading import Event as Cancel

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QCloseEvent, QResizeEvent
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QLabel, QRadioButton

from inglenook.core.errors import UserError
from inglenook.core.phrases import byte_size
from inglenook.gui.app.desktop import open_outside
from inglenook.gui.models.remedies import Remedies
from inglenook.gui.models.wording import QUANTS_EXPLAINED, badge, quant_note, show_verdict
from inglenook.gui.state.app_state import AppState
from inglenook.gui.theme import theme
from inglenook.gui.transcript.text_view import TextView
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner
from inglenook.gui.widgets.basics import Button, label, literal, set_tooltip
from inglenook.gui.widgets.layouts import STRETCH, clear, column, frame, row
from inglenook.gui.widgets.pages import ColumnPage, Elided, joined, tab_before
from inglenook.library.hub.listings import Listing, Offer, preselect
from inglenook.library.hub.queries import describe_repository
from inglenook.library.hub.references import Reference
from inglenook.markup.parser import is_safe_link


class _ModelCard(TextView):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.anchorClicked.connect(_visit)
        self.document().documentLayout().documentSizeChanged.connect(self.fit_height)

    def show_html(self, html: str) -> None:
        self.document().setDefaultStyleSheet(
            "h1, h2 { font-size: large } h3, h4 { font-size: medium } pre { white-space: pre-wrap }"
            f"td, th {{ padding: 3px 8px }} a[href] {{ color: {theme().colours['accent']} }}"
        )
        self.setHtml(html)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_height()


class RepositoryView(ColumnPage):
    def __init__(self, state: AppState, reference: Reference, go_back: Callable[[], None]) -> None:
        super().__init__()
        self._state = state
        self._reference = reference
        self._asking = Cancel()
        self._remedies = Remedies(state, self)
        self._badges: list[QLabel] = []
        self._closed = False
        self.listing: Listing | None = None
        back = Button(self.tr("Models"), go_back, "quiet", "chevron-left")
        self.setFocusProxy(back)
        self.facts = label(look="muted", wrap=True)
        self._visit = Button(self.tr("Open its page"), self._open_page, "quiet")
        self.problem = Banner(closable=False)
        self.choices = QButtonGroup(self)
        self._grid = QGridLayout()
        self._grid.setColumnStretch(1, 1)
        self._grid.setHorizontalSpacing(14)
        self._grid.setVerticalSpacing(0)
        self.button = Button("", self._download, "primary")
        self._hint = label(look="small", wrap=True)
        self._offers = frame("card")
        bottom = row(self._hint, self.button, gap=16, grow=0)
        column(self._grid, bottom, on=self._offers, margins=16)
        self.card = _ModelCard(self.tr("Model card"))
        heading = row(self.facts, self._visit, grow=0)
        title = Elided(reference.repo.partition("/")[2], "title")
        self.fill(
            column(row(back, STRETCH), title, heading, gap=4),
            self.problem,
            self._offers,
            self.card,
            STRETCH,
        )
        state.installed_models.measured.connect(self._show_verdicts)
        for signal in (
            self.choices.idToggled,
            state.downloads.changed,
            state.installed_models.listed,
        ):
            signal.connect(self._show_button)
        self._look_up()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._closed = True
        self._asking.set()

    def _look_up(self) -> None:
        if self._closed:
            return
        reference, mirror = self._reference, self._state.downloads.mirror
        for widget in (self.problem, self._offers, self.card, self._visit):
            widget.hide()
        self.facts.setText(self.tr("Looking it up…"))
        work = partial(describe_repository, reference, mirror)
        self._asking = self._state.threads.query(work, self._show, self._fail)

    def _fail(self, error: UserError) -> None:
        if not self.listing:
            self.facts.setText(self._reference.repo)
        offer = self._remedies.offer_for(error, self._look_up)
        self.problem.tell_error(error, offer)

    def _show(self, listing: Listing) -> None:
        self.listing = listing
        licence = self.tr("Licence: {name}").format(name=listing.licence or self.tr("not stated"))
        sees = listing.projector_bytes and self.tr(
            "Sees pictures, with {size} more to download"
        ).format(size=byte_size(listing.projector_bytes))
        self.facts.setText(joined(listing.repo.partition("/")[0], licence, sees))
        self._visit.show()
        self.card.show_html(listing.card_html)
        self.card.setVisible(bool(listing.card_html))
        if listing.obstacle:
            self._fail(listing.obstacle)
        elif listing.warning:
            check = self.tr("Check for updates"), self._state.updates.check
            offer = check if listing.is_too_new else None
            self.problem.tell(say(listing.warning), offer, problem=True)
        if listing.offers:
            self._list_offers(listing.offers)

    def _list_offers(self, offers: tuple[Offer, ...]) -> None:
        for button in self.choices.buttons():
            self.choices.removeButton(button)
        clear(self._grid)
        self._badges = [badge() for _ in offers]
        for number, offer in enumerate(offers):
            choice = QRadioButton(literal(offer.label[-48:]))
            choice.setAccessibleName(f"{offer.label}, {byte_size(offer.size)}")
            self.choices.addButton(choice, number)
            here = any(
                model.satisfies(offer.reference) for model in self._state.installed_models.all
            )
            set_tooltip(choice, offer.label)
            notes = joined(
                quant_note(offer.label),
                offer.parts > 1 and self.tr("{count} files").format(count=offer.parts),
                here and self.tr("Installed"),
            )
            size = label(byte_size(offer.size))
            size.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            cells = (choice, Elided(notes, "small"), size, self._badges[number])
            for place, cell in enumerate(cells):
                self._grid.addWidget(cell, number, place)
        self._hint.setText(
            say(QUANTS_EXPLAINED)
            if offers[0].reference.file
            else self.tr("The original weights, {size}, are downloaded and converted here.").format(
                size=byte_size(offers[0].download)
            )
        )
        self._offers.show()
        chosen = self.choices.button(offers.index(self._preselected(offers)))
        chosen.setChecked(True)
        tab_before(self.button, self.choices.buttons())
        self._show_verdicts()

    def _show_button(self) -> None:
        if not (listing := self.listing) or not 0 <= self.choices.checkedId() < len(listing.offers):
            return
        state, reference = self._state, listing.offers[self.choices.checkedId()].reference
        task = state.downloads.task_for(reference)
        copies = (model for model in state.installed_models.all if model.satisfies(reference))
        done = ""
        if task and task.state in ("waiting", "running"):
            done = self.tr("Downloading")
        elif any(model.sees or not listing.projector_bytes for model in copies):
            done = self.tr("Installed")
        usual = self.tr("Download anyway") if listing.warning else self.tr("Download")
        self.button.show_as(done or usual)
        self.button.setEnabled(not done and not listing.obstacle)

    def _preselected(self, offers: tuple[Offer, ...]) -> Offer:
        asked, computer = self._reference, self._state.installed_models.computer
        for offer in offers:
            if asked.file == offer.reference.file and asked.file:
                return offer
        named = (offer for offer in offers if offer.reference.quant == asked.quant)
        projector = self.listing.projector_bytes if self.listing else 0
        return next(named, None) or preselect(
            offers, lambda size: computer.judge(size, projector) if computer else "fits"
        )

    def _show_verdicts(self) -> None:
        if (computer := self._state.installed_models.computer) and self.listing:
            for widget, offer in zip(self._badges, self.listing.offers, strict=False):
                show_verdict(widget, computer.judge(offer.size, self.listing.projector_bytes))

    def _download(self) -> None:
        assert self.listing
        offer = self.listing.offers[self.choices.checkedId()]
        name = joined(self.listing.repo.partition("/")[2], offer.label)
        self._state.downloads.download(name, offer.reference)

    def _open_page(self) -> None:
        if self.listing:
            _visit(QUrl(self.listing.address))


def _visit(url: QUrl) -> None:
    if is_safe_link(url.toString()):
        open_outside(url)
