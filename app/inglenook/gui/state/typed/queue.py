"""Messages that were sent while an answer was being written, and wait for its end."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from inglenook.core.messages import Message, Reading, Text
from inglenook.gui.state.answers import Answers, LiveAnswer
from inglenook.gui.state.chat_actions import ChatActions
from inglenook.gui.state.open_chat import OpenChat
from inglenook.gui.state.typed.edits import Files, files_among
from inglenook.gui.state.typed.unsent import Unsent, paragraphs
from inglenook.storage.parts import part_from_json, part_to_json

if TYPE_CHECKING:
    from inglenook.chat.pipeline import Outcome


_FIELD = "queue"


@dataclass(frozen=True, eq=False)
class Queued:
    text: str
    files: Files
    reading: Reading = ""


class MessageQueue(QObject):
    """After a stop, an error or a restart, they wait for the user, who may have other plans."""

    changed = Signal()

    def __init__(
        self, unsent: Unsent, chat: OpenChat, answers: Answers, actions: ChatActions
    ) -> None:
        super().__init__(chat)
        self._unsent, self._chat, self._actions = unsent, chat, actions
        self._read: dict[str | None, tuple[str, list[Queued]]] = {}
        answers.ended.connect(self._on_ended)
        chat.id_changed.connect(self._move)
        chat.switched.connect(self.changed)
        unsent.loaded.connect(self.changed)

    @property
    def waiting(self) -> list[Queued]:
        return self._of(self._chat.id)

    def add(self, message: Queued) -> None:
        self._keep(self._chat.id, [*self.waiting, message])

    def send(self, message: Queued, *, unattended: bool = False) -> None:
        if not self._actions.busy:
            self._actions.send(message.text, message.files, message.reading, unattended=unattended)
            self._take_out(self._chat.id, message)

    def edit(self, message: Queued) -> None:
        """Moves it back into the composer."""
        self._actions.files_returned.emit(message.files, self._chat.id)
        self._actions.returned.emit(self._chat.id, message.text, None)
        self._take_out(self._chat.id, message)

    def remove(self, message: Queued) -> None:
        self._take_out(self._chat.id, message)
        self._chat.undo_here(self.tr("A queued message was removed."), lambda: self.add(message))

    def _of(self, chat_id: str | None) -> list[Queued]:
        stored = self._unsent.get(chat_id, _FIELD)
        if self._read.get(chat_id, ("", []))[0] != stored:
            self._read[chat_id] = stored, _parsed(stored)
        return self._read.get(chat_id, ("", []))[1]

    def _keep(self, chat_id: str | None, messages: list[Queued]) -> None:
        records = [
            {"parts": list(map(part_to_json, (*m.files, Text(m.text)))), "reading": m.reading}
            for m in messages
        ]
        stored = json.dumps(records, ensure_ascii=False) if records else ""
        self._read[chat_id] = stored, messages
        self._unsent.put(chat_id, _FIELD, stored, paragraphs(*(m.text for m in messages)))
        self._unsent.save()
        self.changed.emit()

    def _take_out(self, chat_id: str | None, message: Queued) -> None:
        """Called once it is on its way to its new place, so that it is on disk at every moment."""
        self._keep(chat_id, [other for other in self._of(chat_id) if other is not message])

    def _move(self, before: str | None, now: str | None) -> None:
        if moving := self._of(before):
            self._keep(now, [*moving, *self._of(now)])
            self._keep(before, [])

    def _on_ended(self, live: LiveAnswer, outcome: "Outcome") -> None:
        chat_id = live.turn.chat.id
        has_ended_well = outcome.finish.reason in ("stop", "length") and not live.cancel.is_set()
        # Of several answers, the user has yet to choose one.
        if not has_ended_well or outcome.others or not (waiting := self._of(chat_id)):
            return
        first = waiting[0]
        if chat_id == self._chat.id:
            self.send(first, unattended=True)
        else:
            self._actions.send_in(chat_id, live.model, first.text, first.files, first.reading)
            self._take_out(chat_id, first)


def _parsed(stored: str) -> list[Queued]:
    messages = []
    with suppress(ValueError, LookupError, TypeError):
        for record in json.loads(stored):
            message = Message("user", map(part_from_json, record["parts"]))
            messages.append(Queued(message.text, files_among(message.parts), record["reading"]))
    return messages
