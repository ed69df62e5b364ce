"""What Windows and Wine lack, for the tests that need it, and what they do in another way."""

import ctypes
import signal
import subprocess
import sys
from contextlib import closing
from importlib.util import find_spec

import pytest

ON_WINDOWS = sys.platform == "win32"
UNDER_WINE = ON_WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
LACKS_CHATGLM = UNDER_WINE and not find_spec("chatglm_cpp")
# How an error names the end of a process that psutil has killed.
KILLED = "exit code 15" if ON_WINDOWS else "SIGKILL"
# Popen's options for a program that is to get Ctrl+C, which on Windows goes to a whole console.
OWN_CONSOLE = {"creationflags": subprocess.CREATE_NO_WINDOW} if ON_WINDOWS else {}
POLITE_STOPS = ["SIGINT"] if ON_WINDOWS else ["SIGTERM", "SIGHUP"]

on_windows = pytest.mark.skipif(not ON_WINDOWS, reason="tests a feature of Windows")
makes_links = pytest.mark.skipif(UNDER_WINE, reason="Wine makes no symbolic links")
needs_chatglm = pytest.mark.skipif(LACKS_CHATGLM, reason="chatglm.cpp is not built for Wine")
replaces_an_open_file = pytest.mark.skipif(
    ON_WINDOWS, reason="Windows can't replace a file that is open"
)
sends_signals = pytest.mark.skipif(ON_WINDOWS, reason="Windows has no signals but Ctrl+C")
sets_limits = pytest.mark.skipif(ON_WINDOWS, reason="Windows has no ulimit")
uses_modes = pytest.mark.skipif(ON_WINDOWS, reason="Windows has no file modes")
uses_dev = pytest.mark.skipif(ON_WINDOWS, reason="Windows has no /dev")

_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""


def send(process, name):
    """A signal. For SIGINT, the process must have been started with `OWN_CONSOLE`."""
    if name == "SIGKILL":
        process.kill()
    elif name == "SIGINT" and ON_WINDOWS:
        subprocess.run([sys.executable, "-S", "-c", _CTRL_C, str(process.pid)], check=True)
    else:
        process.send_signal(signal.Signals[name])


def text_of_pdf(path, *flags):
    """What lies on its pages, with a form feed after each. Windows has no pdftotext."""
    if not ON_WINDOWS:
        return subprocess.check_output(["pdftotext", *flags, path, "-"], text=True)
    import pypdfium2

    with closing(pypdfium2.PdfDocument(path)) as pages:
        return "".join(page.get_textpage().get_text_bounded() + "\f" for page in pages)


def open_files(process):
    """How many a psutil process holds. On Windows, that counts handles of every kind."""
    return process.num_handles() if ON_WINDOWS else process.num_fds()
