import os
import signal
import sys
from contextlib import closing
from importlib.metadata import version

import pytest
from hypothesis import HealthCheck, settings

from inglenook.chat.services import Services
from tests.support import forking
from tests.support.gpus import LIBRARIES, stand_in
from tests.support.helpers import inglenook, isolated_home
from tests.support.hub import Hub
from tests.support.real_models import SMALL_REPO, SOURCE_FILES, cached_files
from tests.support.releases import Releases
from tests.support.tiny_models import endless_model, scripted_model

os.environ["QT_QPA_PLATFORM"] = "offscreen"
if "WINDIR" in os.environ:  # Off screen, Qt doesn't ask Windows for its fonts.
    os.environ["QT_QPA_FONTDIR"] = os.environ["WINDIR"] + r"\Fonts"
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


OPT_IN = (
    "portable",
    "gpu",
    "reference",
    "installer",
    "emulated",
    "libreoffice",
    "clients",
    "wheels",
)


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the slow tests too")
    for name in OPT_IN:
        parser.addoption(f"--{name}", action="store_true", help=f"run only the {name} tests")


def pytest_configure(config):
    if not config.getoption("gpu"):  # The others count on a computer that has none.
        for name in ("CUDA_VISIBLE_DEVICES", "GGML_VK_VISIBLE_DEVICES"):
            os.environ.setdefault(name, "")
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        # Under nohup, commands would ignore it too. They don't inherit a handler.
        signal.signal(signal.SIGHUP, lambda *_: None)
    if hasattr(config, "workerinput"):
        os.environ.pop("PYTHONUTF8", None)  # Our commands must manage without it.
        # Other tests have the other cores, and a thread that spins while it waits would take them.
        os.environ.setdefault("OMP_WAIT_POLICY", "passive")


def pytest_collection_modifyitems(config, items):
    wanted = {name for name in OPT_IN if config.getoption(name)}

    def is_wanted(item):
        marks = {name for name in OPT_IN if item.get_closest_marker(name)}
        if wanted or marks:
            return bool(marks & wanted)
        return config.getoption("all") or not item.get_closest_marker("slow")

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.fixture(scope="session", autouse=True)
def _never_the_users_own_data(tmp_path_factory):
    os.environ["INGLENOOK_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session", autouse=True)
def _quick_processes(pytestconfig, _never_the_users_own_data):
    if not any(map(pytestconfig.getoption, OPT_IN)):  # Those try other builds of the engine.
        forking.start()


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory, monkeypatch):
    """Where other apps' models are looked for, and the hub's token is kept."""
    folder = tmp_path_factory.mktemp("user")
    for name, value in isolated_home(folder).items():
        monkeypatch.setenv(name, value)
    return folder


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
        yield hub


@pytest.fixture
def releases(monkeypatch):
    with closing(Releases()) as releases:
        monkeypatch.setenv("INGLENOOK_RELEASES", releases.page)
        yield releases


@pytest.fixture
def cuda_add_on(tmp_path, monkeypatch):
    (folder := tmp_path / "cuda").mkdir()
    (folder / "engine-version.txt").write_text(version("llama_cpp_python"))
    monkeypatch.setenv("INGLENOOK_CUDA", str(folder))
    return folder


@pytest.fixture
def vulkan_stand_in(tmp_path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("the stand-ins are compiled with Linux's tools")
    (folder := tmp_path / "lib").mkdir()
    for library in LIBRARIES.iterdir():
        if "vulkan" not in library.name:
            (folder / library.name).symlink_to(library)
    stand_in(folder, "Vulkan")
    monkeypatch.setenv("LLAMA_CPP_LIB_PATH", str(folder))


@pytest.fixture
def mirror(monkeypatch):
    with closing(Hub()) as hub:
        monkeypatch.setenv("INGLENOOK_MIRROR", hub.url)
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
        pulled = inglenook("pull", SMALL_REPO, env=os.environ | isolated_home(home) | environment)
    return home / pulled.stdout.splitlines()[-1]


@pytest.fixture(scope="session")
def hello_model(tmp_path_factory):
    """Always says "Hello there." """
    return scripted_model(tmp_path_factory.mktemp("模型 Ž") / "hello.gguf")


@pytest.fixture(scope="session")
def ticking_model(tmp_path_factory):
    return endless_model(tmp_path_factory.mktemp("ticking") / "ticking.gguf")
