"""A virtual X display."""

import os
import subprocess
from contextlib import contextmanager


@contextmanager
def virtual_display():
    """Yields the environment for programs that should appear on it."""
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1280x860x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield {"DISPLAY": f":{int(server.stdout.readline())}", "QT_QPA_PLATFORM": "xcb"}
        finally:
            server.terminate()


def xdotool(display, *arguments):
    command = ["xdotool", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | display, capture_output=True, text=True).stdout
