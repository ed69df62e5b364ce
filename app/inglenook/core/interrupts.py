"""Holds Ctrl+C back where its exception would come between a step and that step's undoing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _State(threading.local):
    """Signal handlers run on the main thread, so other threads' blocks hold nothing back."""

    is_allowed = True
    is_pending = False


_state = _State()


def interrupt(*_: object) -> None:
    """A signal handler that raises KeyboardInterrupt, as soon as that is allowed."""
    _state.is_pending = True
    _allow(is_allowed=_state.is_allowed)


@contextmanager
def interrupts(*, allowed: bool) -> Iterator[None]:
    before = _state.is_allowed
    try:
        _allow(is_allowed=allowed)
        yield
    finally:
        _allow(is_allowed=before)


def _allow(*, is_allowed: bool) -> None:
    _state.is_allowed = is_allowed
    if is_allowed and _state.is_pending:
        _state.is_pending = False
        raise KeyboardInterrupt
