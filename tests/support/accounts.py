"""A client that runs under another account, which takes root."""

import os
import subprocess
import sys

import pytest

from tests.support.helpers import PATIENCE_S

NOBODY = 65534
_CLIENT = """
import contextlib, encodings.idna, os, socket, sys
try:
    os.setuid(int(sys.argv[3]))
except OSError:
    sys.exit(77)
with contextlib.suppress(ConnectionError):
    link = socket.create_connection((sys.argv[1], int(sys.argv[2])))
    link.sendall(sys.stdin.buffer.read())
    while data := link.recv(4096):
        sys.stdout.buffer.write(data)
        if sys.argv[4] == "False":
            break
"""


def send_as_stranger(host, port, data, *, until_closed=True):
    """What comes back."""
    if sys.platform == "win32":
        pytest.skip("Windows has no setuid, and Wine only one account")
    if os.geteuid() != 0:
        pytest.skip("only root can run a client under another account")
    command = [sys.executable, "-I", "-S", "-c", _CLIENT, host, port, NOBODY, until_closed]
    done = subprocess.run(
        list(map(str, command)), input=data, stdout=subprocess.PIPE, timeout=PATIENCE_S
    )
    if done.returncode == 77:
        pytest.skip("this system has no other account to change to")
    assert done.returncode == 0
    return done.stdout
