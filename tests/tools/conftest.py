from contextlib import closing

import keyring
import pytest

from tests.support.serving import ScriptedServer
from tests.support.tools import MemoryKeyring, OwnServer


@pytest.fixture
def vault(monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend := MemoryKeyring())
    return backend.secrets


@pytest.fixture
def own(tmp_path, services):
    server = OwnServer(tmp_path)
    services.tools.servers.put(server.config, seen=True)
    return server


@pytest.fixture
def site():
    with closing(ScriptedServer()) as server:
        yield server
