"""One server in this process for a file's tests, with scripted models."""

from contextlib import closing
from dataclasses import dataclass

import httpx2 as httpx
import pytest

from inglenook.chat.services import Services
from inglenook.server.app import RunningServer
from inglenook.server.log import RequestLog
from inglenook.server.models import ServedModels
from tests.support.calling_models import calling_model
from tests.support.helpers import PATIENCE_S, isolated_home
from tests.support.tiny_models import scripted_model


@dataclass
class Served:
    root: str
    http: httpx.Client
    log: RequestLog
    services: Services


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home = tmp_path_factory.mktemp("dialects")
    (folder := home / "models/a/b").mkdir(parents=True)
    calls = [("get_time", {"zone": "UTC"}), ("get_time", {"zone": "北京"})]
    calling_model(folder / "caller.gguf", calls)
    scripted_model(folder / "thinker.gguf", ("<think>", "Hmm", "</think>", "Yes", " indeed"))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (isolated_home(home) | {"INGLENOOK_HOME": str(home)}).items():
            patch.setenv(name, value)
        services, log = Services(), RequestLog()
        offered = ServedModels(services)
        models = offered.listing()
        offered.listing = lambda: models  # Each test has a data folder of its own.
        server = RunningServer(offered, "127.0.0.1", 0, origins=["app://notes.test"], log=log)
        root = server.address.removesuffix("/v1")
        http = httpx.Client(base_url=root, timeout=PATIENCE_S, trust_env=False)
        with closing(services), closing(server), http:
            server.start()
            yield Served(root, http, log, services)
