"""Lines above the composer for when the next message won't go the usual way."""

from PySide6.QtWidgets import QWidget

from inglenook.gui.models.wording import name_with_host
from inglenook.gui.state.app_state import AppState
from inglenook.gui.widgets.banner import Banner, Offer
from inglenook.gui.widgets.layouts import column


class ChatNotes(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._version, self._model = Banner(closable=False, look="card"), Banner(look="card")
        self._on_chat_page = True
        self._shown: dict[Banner, object] = {}
        self._temporary, self._several = (Banner(closable=False, look="card") for _ in range(2))
        self.summary = Banner(look="card")
        self._banners = self._temporary, self._version, self._model, self._several, self.summary
        self._declined: set[str | None] = set()  # The chats in which a summary isn't wanted.
        column(*self._banners, on=self)
        self._model.dismissed.connect(self._fit)
        self.summary.dismissed.connect(self._decline_summary)
        for signal in (
            state.chat.changed,
            state.models.changed,
            state.installed_models.listed,
            state.chat_actions.busy_changed,
            state.chat_actions.next_models_changed,
            state.summaries.changed,
        ):
            signal.connect(self._update)
        self.hide()

    def set_on_chat_page(self, on: bool) -> None:
        self._on_chat_page = on
        self._fit()

    def _update(self) -> None:
        chat = self._state.chat
        text = self.tr("You are looking at another version of this chat.")
        back = self.tr("Back to the current one"), lambda: chat.open(chat.id)
        self._show(self._version, text if chat.previewed else "", back)
        self._show(self._model, *self._about_the_model())
        self._show(self._temporary, *self._about_saving())
        self._show(self._several, *self._about_several_models())
        self._show(self.summary, *self._about_a_summary())
        if work := self._state.summaries.running.get(chat.id):
            self.summary.progress.show_fraction(work.fraction)
        self._fit()

    def _about_saving(self) -> tuple[str, Offer | None]:
        state = self._state
        text = self.tr("Temporary chat. Nothing of it is saved, and it ends when you leave it.")
        keep = (self.tr("Keep this chat"), state.keep_temporary_chat)
        return text * state.chat.temporary, None if state.chat_actions.busy else keep

    def _about_several_models(self) -> tuple[str, Offer | None]:
        actions = self._state.chat_actions
        names = self.tr(", ").join(map(name_with_host, actions.next_models))
        text = self.tr("Your next message goes to {names}.").format(names=names)
        return text * bool(names), (self.tr("Cancel"), lambda: actions.ask_next(()))

    def _about_a_summary(self) -> tuple[str, Offer | None]:
        summaries, chat_id = self._state.summaries, self._state.chat.id
        if work := summaries.running.get(chat_id):
            return self.tr("Summarising the older messages…"), (self.tr("Cancel"), work.cancel.set)
        if chat_id in self._declined or not summaries.is_advised:
            return "", None
        text = self.tr(
            "The context is full, so the model loses sight of the oldest messages. A summary can "
            "stand in for them, and nothing is deleted."
        )
        return text, (self.tr("Summarise and go on"), summaries.write)

    def _decline_summary(self) -> None:
        self._declined.add(self._state.chat.id)
        self._fit()

    def _about_the_model(self) -> tuple[str, Offer | None]:
        models = self._state.models
        (name, last), now = self._state.chat_model.last, models.current
        if not name or not now or self._state.chat.live or now == last:
            return "", None
        if not last and (name == now.name or not self._state.installed_models.known):
            return "", None
        text = self.tr("The last answer came from {last}. The next will come from {next}.")
        text = text.format(last=last.label if last else name[:80], next=now.label)
        return text, (self.tr("Switch back"), lambda: models.use(last)) if last else None

    def _show(self, banner: Banner, text: str, offer: Offer | None) -> None:
        """Updates the banner only on a change, so that a dismissed one stays away."""
        if self._shown.get(banner) != (shown := (self._state.chat.id, text, bool(offer))):
            self._shown[banner] = shown
            if text:
                banner.tell(text, offer)
            else:
                banner.hide()

    def _fit(self) -> None:
        wanted = not all(banner.isHidden() for banner in self._banners)
        self.setVisible(wanted and self._on_chat_page)
