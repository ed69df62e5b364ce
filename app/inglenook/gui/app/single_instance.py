"""One window for each data folder. A second launch hands its request over and leaves."""

import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from inglenook.core.files.private import make_private_folder
from inglenook.gui.app.launch_request import LOCK_NAME, LaunchRequest, address

if TYPE_CHECKING:
    from PySide6.QtNetwork import QLocalServer

_PATIENCE_S = 10
_LONGEST_MESSAGE_BYTES = 2**18


class SingleInstance(QObject):
    """The lock decides who is first; the slow import of QtNetwork waits until it is needed."""

    launched = Signal(object)  # A LaunchRequest.

    def __init__(self, folder: Path, parent: QObject) -> None:
        super().__init__(parent)
        self._lock = QLockFile(str(folder / LOCK_NAME))
        self._folder = folder
        self._lock.setStaleLockTime(0)  # Stale means that its process is gone, however old it is.
        self._server: QLocalServer | None = None

    def hand_over(self, request: LaunchRequest) -> bool:
        """Whether another window took over."""
        with suppress(OSError):  # On a first run the lock has no folder yet.
            make_private_folder(self._folder)
        deadline = time.monotonic() + _PATIENCE_S
        while not self._lock.tryLock(0) and time.monotonic() < deadline:
            if self._lock.error() != QLockFile.LockError.LockFailedError:
                break  # A read-only or full disk. The window will say so.
            if request.send(self._folder):
                return True
            time.sleep(0.05)  # It is still starting, or already closing.
        return False

    def listen(self) -> None:
        from PySide6.QtNetwork import QLocalServer

        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)
        QLocalServer.removeServer(name := address(self._folder))
        self._server.listen(name)

    def release(self) -> None:
        if self._server:
            self._server.close()
        self._lock.unlock()

    def _accept(self) -> None:
        assert self._server
        socket = self._server.nextPendingConnection()
        socket.setReadBufferSize(_LONGEST_MESSAGE_BYTES)
        QTimer.singleShot(_PATIENCE_S * 1000, socket, socket.deleteLater)

        def read() -> None:
            if socket.canReadLine():
                socket.deleteLater()
                with suppress(ValueError, TypeError, RecursionError):
                    self.launched.emit(LaunchRequest.from_line(bytes(socket.readLine().data())))

        socket.readyRead.connect(read)
        read()
