import os
from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from inglenook.chat.services import Services
from tests.support.helpers import inglenook
from tests.support.hub import Hub
from tests.support.real_models import SMALL_REPO, SOURCE_FILES, cached_files
from tests.support.tiny_models import endless_model, scripted_model

os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _never_the_users_own_data(tmp_path_factory):
    os.environ["INGLENOOK_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "数据 Ž"
    monkeypatch.setenv("INGLENOOK_HOME", str(folder))
    return folder


@pytest.fixture
def services():
    with closing(Services()) as services:
        yield services


@pytest.fixture
def history(services):
    return services.history


@pytest.fixture
def hub(monkeypatch):
    with closing(Hub()) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        yield hub


@pytest.fixture(scope="session")
def real_sources():
    """SmolLM2's original files, by name."""
    folder = cached_files(SMALL_REPO, SOURCE_FILES)
    return {name: (folder / name).read_bytes() for name in SOURCE_FILES}


@pytest.fixture(scope="session")
def real_model(real_sources, tmp_path_factory):
    """SmolLM2-135M at Q8_0, made by today's `pull`."""
    with closing(Hub()) as hub:
        hub.repos[SMALL_REPO] = real_sources
        home = tmp_path_factory.mktemp("real")
        environment = {"HF_ENDPOINT": hub.url, "NO_PROXY": "127.0.0.1", "INGLENOOK_HOME": str(home)}
        pulled = inglenook("pull", SMALL_REPO, env=os.environ | environment)
    return home / pulled.stdout.splitlines()[-1]


@pytest.fixture(scope="session")
def hello_model(tmp_path_factory):
    """Always says "Hello there." """
    return scripted_model(tmp_path_factory.mktemp("模型 Ž") / "hello.gguf")


@pytest.fixture(scope="session")
def ticking_model(tmp_path_factory):
    return endless_model(tmp_path_factory.mktemp("ticking") / "ticking.gguf")
