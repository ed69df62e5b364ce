"""Leaves other programs the cores that they take anyway.

llama.cpp's threads wait for each other hundreds of times in a token. If one must also wait for its
core, all run far slower than fewer would. Only Linux says how long a thread has waited.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_MEASURING_S = 0.3
# A core is given up once a thread has waited for this share of the time. The window takes less.
_TAKEN_SHARE = 0.45
# Then all threads are tried again, since those that are left can't tell when the core is free.
_RETRY_S = 2


def run_queue_waits() -> dict[str, float]:
    """For each thread of this process, the seconds that it has spent waiting for a core."""
    waits = {}
    for file in Path("/proc/self/task").glob("*/schedstat"):
        with suppress(OSError):  # The thread has ended.
            waits[file.parent.name] = int(file.read_bytes().split()[1]) / 1e9
    return waits


class Contention:
    def __init__(
        self,
        read_waits: Callable[[], dict[str, float]] = run_queue_waits,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._read_waits, self._clock = read_waits, clock
        self._waits = dict[str, float]()
        self._measured_at = self._retry_at = 0.0
        self._most: int | None = None

    def most_threads(self, wanted: int) -> int:
        """For the next step of decoding."""
        if (now := self._clock()) >= self._measured_at + _MEASURING_S:
            waits, before = self._read_waits(), self._waits
            waited = sum(waits[thread] - before[thread] for thread in waits.keys() & before.keys())
            taken = int(waited / (now - self._measured_at) + 1 - _TAKEN_SHARE)
            if taken:
                self._most, self._retry_at = max(1, (self._most or wanted) - taken), now + _RETRY_S
            elif now >= self._retry_at:
                self._most = None
            self._waits, self._measured_at = waits, now
        return min(wanted, self._most or wanted)
