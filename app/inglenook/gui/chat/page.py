"""The page above the composer while chatting, and what the composer does."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from inglenook.chat.past import worth_sending
from inglenook.core.errors import TooLongError, UserError
from inglenook.core.events import Started
from inglenook.core.jobs import Envelope
from inglenook.core.messages import MAX_MESSAGE_CHARACTERS, TOO_MANY_CHARACTERS, Reading, plain_text
from inglenook.gui.chat.composer import Composer
from inglenook.gui.chat.composer_chips import ComposerChips
from inglenook.gui.chat.long_texts import LongTexts
from inglenook.gui.chat.message_commands import MessageCommands
from inglenook.gui.chat.notes import ChatNotes
from inglenook.gui.chat.queue_list import QueueList
from inglenook.gui.chat.reading_commands import ReadingCommands
from inglenook.gui.chat.sight_note import SightNote
from inglenook.gui.chat.welcome import Welcome
from inglenook.gui.state.answers import LiveAnswer
from inglenook.gui.state.app_state import AppState
from inglenook.gui.state.commands import Section
from inglenook.gui.state.typed.drafts import Drafts
from inglenook.gui.state.typed.queue import Queued
from inglenook.gui.translation import say
from inglenook.gui.widgets.banner import Banner, announce
from inglenook.gui.widgets.basics import IconButton, add_action, pop_up_below, popup_menu
from inglenook.gui.widgets.message_input import LONG_PASTE_CHARACTERS
from inglenook.gui.widgets.pages import tab_after
from inglenook.storage.records import StoredMessage

if TYPE_CHECKING:
    from inglenook.chat.pipeline import Outcome
    from inglenook.gui.chat.greeting import Greeting
    from inglenook.gui.transcript.transcript import Transcript

_METER_EVERY_TOKENS = 32
_BYTES_FOR_A_TOKEN = 3


class ChatPage(QWidget):
    wanted = Signal()  # It must be shown, whichever page is.

    def __init__(self, state: AppState, composer: Composer) -> None:
        super().__init__()
        self._state = state
        self._transcript: Transcript | None = None
        self.greeting: Greeting | None = None
        self._metered_tokens = 0
        self.welcome = Welcome(state)
        self.refusal = Banner()
        self.notes = ChatNotes(state)
        self.composer = composer
        composer.field.paste_limit = MAX_MESSAGE_CHARACTERS
        composer.field.long_paste_from = LONG_PASTE_CHARACTERS
        self.sight_note = SightNote(state)
        composer.above_field.addWidget(self.sight_note)
        self.long_texts = LongTexts(state, composer.field, self.refusal, self.send)
        self.chips = ComposerChips(state, composer, self.refusal)
        composer.field.files_pasted.connect(self.chips.attach)
        self.drafts = Drafts(state.unsent, state.chat, composer.field)
        self.queue = QueueList(state, composer)
        self.commands = MessageCommands(state, self, lambda: self.transcript)
        self._add_commands()
        self._add_ways_to_attach()
        self._reading = ReadingCommands(state, self, composer.field, lambda: self.transcript)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.welcome)
        self.setMinimumHeight(1)  # In a low window, a call that waits for approval comes first.

        composer.field.submitted.connect(self.send)
        composer.field.paste_refused.connect(self._refuse_paste)
        composer.button.clicked.connect(self._send_or_stop)
        composer.queue.clicked.connect(lambda: self.send())
        composer.thinking.clicked.connect(self._set_thinking)
        state.chat.switched.connect(self.refusal.hide)
        state.chat.changed.connect(self._show_chat)
        state.chat.details_changed.connect(self._show_chat)
        state.summaries.written.connect(self._on_summarised)
        for signal in (
            state.chat_actions.busy_changed,
            state.chat.settings_changed,
            state.models.changed,
            state.installed_models.listed,
        ):
            signal.connect(self._show_controls)
        state.chat_actions.asked.connect(self._on_asked)
        state.chat_actions.returned.connect(self._take_back)
        state.chat_actions.refused.connect(self.refusal.tell_error)
        state.answers.advanced.connect(self._on_advanced)
        state.answers.ended.connect(self._on_ended)

    @property
    def transcript(self) -> "Transcript":
        """Built on first use: the Markdown libraries would slow the window's start."""
        if not self._transcript:
            from inglenook.gui.transcript.transcript import Transcript

            self._transcript = Transcript(self._state)
            self._stack.addWidget(self._transcript)
            self._transcript.typed.connect(self._type_in_composer)
            self._reading.attach(self._transcript)
            self._transcript.selection.offer(
                self.tr("Rewrite…"),
                lambda passage: self.commands.rewrite(passage.message, passage.start, passage.end),
                lambda passage: not self._state.chat_actions.busy,
            )
            self._transcript.show_chat()
        return self._transcript

    def shut_down(self) -> None:
        self._state.close()
        if self._transcript:
            self._transcript.formulas.close()

    def ask_for_files(self) -> None:
        (self.commands.question_editor() or self.chips).ask_for_files()

    def edit_last_question(self) -> None:
        questions = [message for message in self._state.chat.messages if message.role == "user"]
        if questions and not self._state.chat_actions.busy:
            self.commands.edit(questions[-1])

    def _add_commands(self) -> None:
        state, composer = self._state, self.composer
        add = partial(state.commands.add, Section.CHAT)
        temporary = add(self.tr("Temporary chat"), "Ctrl+Shift+N", self._start_temporary)
        add(
            self.tr("Keep this chat"),
            "Shift+F9",
            state.keep_temporary_chat,
            lambda: state.chat.temporary and not state.chat_actions.busy,
        )
        several = add(
            self.tr("Ask several models…"),
            "Ctrl+Shift+R",
            self._choose_models,
            lambda: len(state.installed_models.usable) > 1,
        )
        summaries = state.summaries
        add(
            self.tr("Summarise the older messages"),
            "F9",
            summaries.write,
            lambda: summaries.is_possible,
        )
        add(
            self.tr("Think before answering"),
            "Ctrl+T",
            composer.thinking.click,
            composer.thinking.isVisible,
        )
        self._temporary = IconButton("temporary", temporary.text, temporary.run)
        self._several = IconButton("columns", several.text, several.run)
        for button in (self._temporary, self._several):
            composer.tools.insertWidget(1, button)
        tab_after(composer.attach_more, [self._several, self._temporary])
        self._several.hide()

    def _add_ways_to_attach(self) -> None:
        add, button = partial(self._state.commands.add, Section.CHAT), self.composer.attach_more
        texts = self.long_texts
        add(self.tr("Attach files"), "Ctrl+U", self.ask_for_files)
        ways = (
            add(self.tr("Attach a folder"), "Ctrl+1", self.chips.ask_for_folder),
            add(self.tr("Go part by part…"), "Ctrl+2", texts.offer_ways, lambda: texts.has_text),
        )

        def show() -> None:
            menu = popup_menu(self.composer)
            for way in ways:
                add_action(menu, way.text, way.run, enabled=way.is_possible())
            pop_up_below(button, menu)

        button.clicked.connect(show)

    def _choose_models(self) -> None:
        from inglenook.gui.chat.model_choice import choose_models

        choose_models(self._state, self, self._state.chat_actions.ask_next)

    def _start_temporary(self) -> None:
        self._state.temporary_chats.start()
        self.wanted.emit()

    def _on_summarised(self, last: StoredMessage) -> None:
        """An answer that the full context cut short goes on."""
        state = self._state
        if last.chat_id != state.chat.id or state.chat_actions.busy or not state.chat.messages:
            return
        answer = state.chat.messages[-1]
        is_cut = answer.ending == "length" and not answer.details.settings.get("max_tokens")
        if is_cut and state.chat_actions.may_resume(answer):
            state.chat_actions.resume(answer)
        else:
            self.transcript.go_to(next(m.id for m in state.chat.messages if m.id >= last.id))
            if (view := self.transcript.views.get(last.id)) and view.summary:
                self.transcript.hold(view, view.footer.y() - 40)

    def _send_or_stop(self) -> None:
        if self._state.chat_actions.busy:
            self._state.chat_actions.stop()
        else:
            self.send()

    def send(self, reading: Reading = "") -> None:
        text, attachments = self.composer.field.text(), self._state.attachments
        files = attachments.files
        if attachments.being_read:
            self.chips.when_read(partial(self.send, reading))
        elif (text.strip() or files) and not self.sight_note.holds_back():
            self.composer.field.clear()
            if self._state.chat_actions.busy:
                self._state.queue.add(Queued(text, files, reading))
            else:
                self._state.chat_actions.send(text, files, reading)
            attachments.remove(*files)
            self.drafts.save()  # After the question, so that the text is on disk at every moment.

    def _on_asked(self) -> None:
        self.refusal.hide()
        self.transcript.go_to_end()
        self.composer.setFocus()

    def _type_in_composer(self, event: QKeyEvent) -> None:
        self.composer.setFocus()
        self.composer.field.keyPressEvent(event)

    def _take_back(self, chat_id: str | None, text: str, error: UserError | None) -> None:
        self.drafts.give_back(chat_id, text)
        if error and chat_id != self._state.chat.id:
            told = self.tr("A message in another chat was not sent. {problem}")
            self.refusal.tell(told.format(problem=say(error.phrase)), problem=True)
        elif isinstance(error, TooLongError) and (tokens := error.phrase.values.get("used")):
            self.long_texts.tell_too_long(tokens)
        elif error:
            self.refusal.tell_error(error)

    def _refuse_paste(self) -> None:
        self.refusal.tell(say(TOO_MANY_CHARACTERS), problem=True)

    def _set_thinking(self, on: bool) -> None:
        chat = self._state.chat
        chat.change_settings({**chat.settings, "thinking": "on" if on else "off"})

    def _show_chat(self) -> None:
        chat = self._state.chat
        if chat.messages:
            self._stack.setCurrentWidget(self.transcript)
        elif greeting := chat.details.get("greeting"):
            self._show_greeting(str(chat.details.get("speaker", "")), str(greeting))
        else:
            self._stack.setCurrentWidget(self.welcome)
        self._show_controls()

    def _show_greeting(self, speaker: str, text: str) -> None:
        if not self.greeting:
            from inglenook.gui.chat.greeting import Greeting

            self.greeting = Greeting(self.transcript.formulas)
            self._stack.addWidget(self.greeting)
        self.greeting.show_greeting(speaker, text)
        self._stack.setCurrentWidget(self.greeting)

    def _show_controls(self) -> None:
        state, composer = self._state, self.composer
        composer.set_busy(state.chat_actions.busy)
        self._temporary.setVisible(state.chat.id is None and not state.chat_actions.busy)
        self._several.setVisible(len(state.installed_models.usable) > 1)
        model = state.models.current
        host = model.server[0].host if model and model.server else ""
        composer.show_destination(host)
        self.welcome.show_destination(host)
        facts = state.models.facts
        default = facts.thinks_by_default if facts else None
        composer.thinking.setVisible(default is not None)
        choice = state.chat.settings.get("thinking", "auto")
        composer.thinking.setChecked(bool(default) if choice == "auto" else choice == "on")
        questions = (m for m in reversed(state.chat.messages) if m.role == "user")
        if next((m.details.reading == "parts" for m in questions), False):
            composer.show_context(0, 0)  # Each part has the context to itself.
        elif (live := state.chat.live) and live.started:
            composer.show_context(live.started.prompt_tokens + live.tokens, live.started.context)
        elif last := next((m.details for m in state.chat.messages[::-1] if m.details.usage), None):
            assert last.usage
            used = last.usage.prompt_tokens + last.usage.output_tokens
            if any(m.details.summary for m in state.chat.messages[-3:]):  # Maybe written since.
                texts = (plain_text(m.parts) for m in worth_sending(state.chat.messages))
                used = min(used, sum(len(text.encode()) for text in texts) // _BYTES_FOR_A_TOKEN)
            composer.show_context(used, facts.context if facts else last.context or 0)
        else:
            composer.show_context(0, 0)

    def _on_advanced(self, live: LiveAnswer, envelope: Envelope) -> None:
        if live is not self._state.chat.live:
            return
        has_started = isinstance(envelope.event, Started)
        if has_started or abs(live.tokens - self._metered_tokens) >= _METER_EVERY_TOKENS:
            self._metered_tokens = live.tokens
            self._show_controls()

    def _on_ended(self, live: LiveAnswer, outcome: "Outcome") -> None:
        turn, answer = live.turn, outcome.answer
        is_as_before = (
            answer and answer.ending == "stop" and answer.text.strip() == turn.answer.text.strip()
        )
        if turn.was_finished and is_as_before and turn.chat.id == self._state.chat.id:
            self.refusal.tell(
                self.tr(
                    "The model had nothing to add. Write the next words yourself, and continue."
                )
            )
        if outcome.answer:
            text = self.tr("The answer in “{title}” has ended.").format(title=live.turn.chat.title)
            announce(self, text)
