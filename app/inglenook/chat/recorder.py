"""Saves an answer while it grows."""

import threading
import time
from dataclasses import replace
from typing import Any

from inglenook.core.errors import UserError
from inglenook.core.events import Piece
from inglenook.storage.history import History
from inglenook.storage.records import StoredMessage

_SAVE_EVERY_S = 0.5


class Recorder:
    """Writes from its own thread: a slow disk never delays a token, nor a slow token a save."""

    def __init__(self, history: History, answer: StoredMessage) -> None:
        self._history = history
        self._pieces: list[Piece] = []
        self._done = threading.Event()
        self._answer = answer
        self._thought_mark: float | None = None
        self._thread = threading.Thread(target=self._keep_saving, daemon=True)
        self._thread.start()

    def add(self, piece: Piece) -> None:
        now = time.monotonic()
        if self._thought_mark is not None:
            self.note(thought_s=(self._answer.details.thought_s or 0) + now - self._thought_mark)
        self._thought_mark = now if piece.reasoning and piece.text else None
        self._pieces.append(piece)

    def note(self, **details: Any) -> None:
        self._answer = replace(self._answer, details=replace(self._answer.details, **details))

    def snapshot(self) -> StoredMessage:
        answer, pieces = self._answer, self._pieces[:]
        tokens = tuple(token for piece in pieces for token in piece.tokens)
        return replace(
            answer,
            text=answer.text + "".join(piece.text for piece in pieces if not piece.reasoning),
            reasoning=answer.reasoning + "".join(piece.text for piece in pieces if piece.reasoning),
            details=replace(answer.details, tokens=answer.details.tokens + tokens),
        )

    def stop(self) -> StoredMessage:
        """The whole answer, for the caller to end and save."""
        self._done.set()
        self._thread.join()
        return self.snapshot()

    def _keep_saving(self) -> None:
        saved = 0
        while not self._done.wait(_SAVE_EVERY_S):
            if (count := len(self._pieces)) > saved:
                try:
                    self._history.messages.save(self.snapshot())
                except UserError:
                    continue  # Space may come free; if not, the last save reports it.
                saved = count
