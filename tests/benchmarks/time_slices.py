"""Has servers do the same work by turns of a tenth of a second, so that all meet the same noise.

On a shared machine the speed drifts by a fifth within seconds, which whole requests in turn would
take hundreds of rounds to average out.
"""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil

SLICE_S = 0.1


class Pausable:
    """A server's processes, with a clock that stands still while they are paused."""

    def __init__(self):
        self.processes = []
        self._pauses = 0.0, None  # The time lost so far, and when the present pause began.

    def clock(self):
        lost, since = self._pauses
        return (since or time.perf_counter()) - lost

    def pause(self):
        self._each(psutil.Process.suspend)
        self._pauses = self._pauses[0], time.perf_counter()

    def resume(self):
        lost, since = self._pauses
        self._pauses = lost + (time.perf_counter() - since if since else 0), None
        self._each(psutil.Process.resume)

    def _each(self, signal):
        for process in self.processes:
            with suppress(psutil.NoSuchProcess):
                signal(process)


def in_slices(turns, servers):
    """Both are by side. Each turn must time itself by its server's clock."""
    for server in servers.values():
        server.pause()
    with ThreadPoolExecutor(len(turns)) as pool:
        results = {side: pool.submit(measure) for side, measure in turns.items()}
        try:
            while at_work := [side for side, result in results.items() if not result.done()]:
                for side in at_work:
                    servers[side].resume()
                    wait([results[side]], SLICE_S)
                    servers[side].pause()
        finally:
            for server in servers.values():
                server.resume()
    return {side: result.result() for side, result in results.items()}
