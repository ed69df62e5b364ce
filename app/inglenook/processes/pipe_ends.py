"""Hands a new process its end of a pipe, so that its death always closes the pipe.

On Windows, multiprocessing keeps a copy of that end in our process until the child fetches it. If
the child died while it was starting, we would wait for it for ever.
"""

import sys
from multiprocessing import connection, context
from typing import Any


def for_child(end: Any) -> object:
    """What to put among a `Process`'s arguments, for it to receive `end`."""
    if sys.platform == "win32":
        return _CopiedAtOnce(end.fileno())
    return end


if sys.platform == "win32":

    class _CopiedAtOnce:
        def __init__(self, handle: int) -> None:
            self._handle = handle

        def __reduce__(self) -> tuple[object, tuple[int]]:
            child: Any = context.get_spawning_popen()
            return connection.PipeConnection, (child.duplicate_for_child(self._handle),)
