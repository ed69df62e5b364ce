"""A time limit on pure Python code that has no way to be stopped."""

import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_AGAIN_S = 0.5


class _Overdue(BaseException):
    """Not an Exception subclass, so that the interrupted code doesn't swallow it."""


def within(seconds: float, work: Callable[[], T]) -> T:
    """Raises TimeoutError. `work` is interrupted anywhere, so it must hold no lock or file.

    Signals would reach only the main thread, and Windows has no timer signal.
    """
    import ctypes  # The window's start can do without it.

    thread = ctypes.c_ulong(threading.get_ident())
    working = threading.Lock()

    def interrupt() -> None:
        """Again and again, since Python drops an exception that lands in a finalizer."""
        wait_s = seconds
        while not working.acquire(timeout=wait_s):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Overdue))
            wait_s = _AGAIN_S

    timer = threading.Thread(target=interrupt, daemon=True)
    try:
        try:
            with working:
                timer.start()
                return work()
        finally:
            timer.join()  # An exception that is on its way must arrive in here.
    except _Overdue:
        raise TimeoutError from None
