"""Looks for a newer Inglenook: when the user asks, and once a day if they have chosen that."""

import time
from threading import Event as Cancel
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from inglenook.gui.state.choices import Choices
from inglenook.gui.threads import Threads
from inglenook.library.updates import Release, latest_release, releases_page
from inglenook.storage.preferences import Preferences

_DAY_S, _HOUR_MS = 86_400, 3_600_000


class Updates(QObject):
    """An unasked check tells only of a newer version, and of each only once."""

    asked = Signal(object)  # The event that cancels it.
    found = Signal(object)
    failed = Signal(object)

    def __init__(self, preferences: Preferences, threads: Threads, choices: Choices) -> None:
        super().__init__(threads)
        self._preferences, self._threads, self._choices = preferences, threads, choices
        self._cancel = Cancel()
        self._timer = QTimer(self, interval=_HOUR_MS)
        self._timer.timeout.connect(self._check_if_due)
        choices.changed.connect(self._follow_choice)

    def check(self) -> None:
        self._cancel.set()
        self._cancel = self._threads.query(latest_release, self.found.emit, self.failed.emit)
        self.asked.emit(self._cancel)

    def _follow_choice(self) -> None:
        if not self._choices["check_for_updates"]:
            self._timer.stop()
        elif not self._timer.isActive():
            self._timer.start()
            self._check_if_due()

    def _check_if_due(self) -> None:
        def tell(release: Release | None) -> None:
            if release:
                self.found.emit(release)

        # Being offline is no news. The next hour brings another try.
        self._threads.query(self._untold_release, tell, lambda _error: None)

    def _untold_release(self, cancel: Cancel) -> Release | None:
        last = self._preferences.get("updates", dict[str, Any]())
        # A time in the future comes from a clock that was wrong.
        if not releases_page() or 0 <= time.time() - last.get("checked_at", 0) < _DAY_S:
            return None
        release = latest_release(cancel)
        self._preferences.set("updates", {"checked_at": time.time(), "offered": release.version})
        return release if release.is_newer and release.version != last.get("offered") else None
