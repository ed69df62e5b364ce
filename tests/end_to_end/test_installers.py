"""The Linux packages, as their users meet them. INGLENOOK_DIST names some already built."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from inglenook.library.catalog import catalog
from inglenook.storage.history import History
from inglenook.storage.preferences import Preferences
from tests.support import documents
from tests.support.calling_models import calling_model
from tests.support.clean_root import HOME, CleanRoot
from tests.support.desk import Desk
from tests.support.display import xdotool
from tests.support.helpers import json_lines, wait_until
from tests.support.hub import write_catalog_of
from tests.support.seeing_models import seeing_model

pytestmark = pytest.mark.installer

CHECKOUT = Path(__file__).parents[2]
ENTRY = "/usr/share/applications/app.inglenook.Inglenook.desktop"
FRANCE = "What is the capital of France?"


@pytest.fixture(scope="module")
def dist():
    if built := os.environ.get("INGLENOOK_DIST"):
        return Path(built).resolve()
    shutil.rmtree(CHECKOUT / "dist", ignore_errors=True)
    subprocess.run([sys.executable, CHECKOUT / "packaging/build_installer.py"], check=True)
    return CHECKOUT / "dist"


@pytest.fixture(scope="module")
def program(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("便携 版")
    subprocess.run(["tar", "-xf", *dist.glob("*.tar.xz"), "-C", folder], check=True)
    return folder / "inglenook" / "inglenook"


def said(*command, **variables):
    environment = os.environ | variables
    return subprocess.check_output(list(map(str, command)), text=True, env=environment, timeout=900)


@contextmanager
def beside(*command, **options):
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 9)


def test_sums_size_and_lintian(dist):
    (deb,) = dist.glob("*.deb")
    sums = [path.name for path in dist.glob("*.sha256")]
    subprocess.run(["sha256sum", "--check", *sums], cwd=dist, check=True)
    assert len(sums) == 2
    assert max(path.stat().st_size for path in dist.glob("*.*")) <= 125e6
    subprocess.run(["lintian", "--allow-root", "--fail-on", "error", deb], check=True)


def test_the_smoke_test_of_every_system(program, display):
    said(sys.executable, CHECKOUT / "packaging/smoke_test.py", program, **display)


def test_install_chat_upgrade_and_uninstall_in_a_clean_root(
    dist, display, hub, real_model, real_sources, hello_model, tmp_path
):
    root = CleanRoot(tmp_path / "root")
    shutil.copy(*dist.glob("*.deb"), root / "/old.deb")
    root.install("/old.deb", "libglib2.0-bin")  # For gio, which launches as a desktop does.
    assert not [*root.folder.glob("usr/bin/python*"), *root.folder.glob("usr/lib/*/libvulkan*")]
    health = root.as_user("inglenook", "doctor")
    assert health.count(": works") == 3
    assert "PROBLEM" not in health
    calling_model(root / "/calls.gguf", [("python", {"code": "print(6 * 7)"})])
    called = root.as_user("inglenook", "run", "/calls.gguf", "Hi", "--tool", "python", "--json")
    assert [e["text"].strip() for e in json_lines(called) if e["type"] == "tool_result"] == ["42"]

    for entry in catalog():  # The smallest model stands in for whichever suits this computer.
        hub.repos[entry.repo] = (
            {entry.file: real_model.read_bytes()} if entry.file else real_sources
        )
    data = root / HOME / ".local/share/inglenook"
    preferences = Preferences(data / "settings.json")
    desktop = {"DISPLAY": display["DISPLAY"], "HF_ENDPOINT": hub.url}
    write_catalog_of(hub, root / "/models.toml")
    desktop["INGLENOOK_CATALOG"] = "/models.toml"

    @contextmanager
    def window(*launch):
        with beside(*root.users("gio", *launch, **desktop)):
            desk.find()
            app = psutil.Process(int(xdotool(display, "getwindowpid", desk.id)))
            yield
            wait_until(lambda: desk.press("ctrl+q") or not is_alive(app))

    def is_alive(process):
        return process.is_running() and process.status() != "zombie"

    with closing(History(data / "chats.sqlite")) as history:
        desk = Desk(display, history)
        with window("launch", ENTRY):
            wait_until(lambda: desk.press("Return") or time.sleep(3) or hub.downloads)
            wait_until(lambda: preferences.get("last_model", ""))
            desk.press("ctrl+shift+b", "ctrl+shift+b", "Tab", "0", "ctrl+l")  # Temperature 0.
            assert "Paris" in desk.ask(FRANCE).text
        before = desk.messages()

        root.as_root("dpkg-deb", "--raw-extract", "/old.deb", "/new")
        root.as_root("sed", "-i", "s/^Version: .*/&+1/", "/new/DEBIAN/control")
        root.as_root("dpkg-deb", "-Znone", "--build", "/new", "/new.deb")
        root.install("/new.deb", "shared-mime-info", "desktop-file-utils")
        assert root.as_root("dpkg-query", "-W", "inglenook").endswith("+1\n")
        shutil.copy(hello_model, root / HOME / "模型.gguf")
        with window("open", f"{HOME}/模型.gguf"):
            wait_until(lambda: preferences.get("last_model", "").endswith("模型.gguf"))
            wait_until(lambda: "France" in desk.title())
            assert desk.ask("Hi").text == "Hello there."
        assert desk.messages()[:2] == before
    root.as_user("inglenook", "pull", "smollm2-135m", "--quant", "Q4_0")  # From the real hub.
    chats = json.loads(root.as_user("inglenook", "chats", "--json"))

    root.as_root("apt-get", "purge", "-y", "inglenook")
    assert not list(root.folder.glob("usr/**/*nglenook*"))
    assert (
        json.loads(
            said(sys.executable, "-m", "inglenook", "chats", "--json", INGLENOOK_HOME=str(data))
        )
        == chats
    )
    assert "Traceback" not in "".join(log.read_text() for log in data.glob("logs/*"))
    shutil.rmtree(root.folder)


def test_every_engine_answers_without_avx(program, hello_model, tmp_path, monkeypatch):
    from tests.support.ggml_models import scripted_ggml

    monkeypatch.delenv("OPENBLAS_CORETYPE", raising=False)  # It would name this processor's code.
    (emulated := tmp_path / "emulated").write_text(
        f'#!/bin/sh\nexec qemu-x86_64 -cpu Nehalem "{program}" "$@"\n'
    )
    emulated.chmod(0o755)
    old = {"INGLENOOK_CHILD_PROGRAM": str(emulated)}
    health = said(emulated, "doctor", **old)
    assert "CPU back end: sse42" in health
    assert health.count(": works") == 3
    for model in (hello_model, scripted_ggml(tmp_path / "glm.bin")):
        assert said(emulated, "run", model, "Hi", **old) == "Hello there.\n"


def test_it_offloads_to_mesa_only_when_told(program, hello_model):
    def run(*flags):
        command = (program, "run", hello_model, "Hi", "--json", *flags)
        *pieces, finish = json_lines(said(*command, GGML_VK_VISIBLE_DEVICES="0"))
        return "".join(p["text"] for p in pieces if p["type"] == "text"), finish["gpu_layers"]

    assert run() == ("Hello there.", 0)
    assert run("--device", "Vulkan0", "--gpu-layers", 1) == ("Hello there.", 1)


def test_it_holds_the_translation_and_the_system_libraries_notices(program):
    assert list(program.parent.glob("_internal/inglenook/resources/translations/*zh_CN.qm"))
    assert "libxcb-cursor" in (program.parent / "licences.txt").read_text()


def test_it_reads_each_kind_of_file_as_a_checkout_does(program, tmp_path):
    model, _ = seeing_model(tmp_path)
    (tmp_path / "phone.heic").write_bytes(documents.TURNED_HEIC)
    (tmp_path / "page.html").write_text("<h1>Tea</h1><p>绿茶，比去年贵了一些。</p>", "gb18030")
    files = [
        documents.pdf(tmp_path / "a.pdf", "Oolong"),
        documents.word(tmp_path / "a.docx"),
        documents.excel(tmp_path / "a.xlsx"),
        documents.slides(tmp_path / "a.pptx"),
        tmp_path / "page.html",
        tmp_path / "phone.heic",
    ]
    command = ["run", model, "Hi", "--show-prompt", *(f"--attach={file}" for file in files)]
    prompt = json.loads(said(program, *command))
    assert "Oolong" in prompt["text"]
    assert prompt == json.loads(said(sys.executable, "-m", "inglenook", *command))


def test_it_checks_for_updates(program, releases):
    assert "99.1.0 is out" in said(program, "updates")


def test_wayland(program, desk, hello_model, services, tmp_path):
    (runtime := tmp_path / "run").mkdir(0o700)
    session = os.environ | desk.display | {"XDG_RUNTIME_DIR": str(runtime)}
    weston = ("weston", "-Bx11-backend.so", "--use-pixman", "--shell=kiosk-shell.so", "-Sw")
    with beside(*weston, env=session):
        wait_until((runtime / "w").exists)
        xdotool(desk.display, "mousemove", 100, 100, "getmouselocation", "windowfocus")
        del session["DISPLAY"], session["QT_QPA_PLATFORM"]
        with beside(program, hello_model, env=session | {"WAYLAND_DISPLAY": "w"}):
            wait_until(lambda: services.preferences.get("last_model", ""))
            assert desk.ask("Hi").text == "Hello there."


@pytest.mark.parametrize(
    ("name", "daemon", "choose"),
    [
        ("ibus", "ibus-daemon --panel=disable", "ibus engine libpinyin; ibus engine"),
        ("fcitx", "fcitx5", "fcitx5-remote -o; fcitx5-remote -n"),
    ],
)
def test_chinese_input(program, desk, hello_model, services, user_home, name, daemon, choose):
    (profile := user_home / ".config/fcitx5/profile").parent.mkdir(parents=True)
    profile.write_text(
        "[Groups/0]\nName=Default\nDefault Layout=us\nDefaultIM=pinyin\n"
        "[Groups/0/Items/0]\nName=keyboard-us\n[Groups/0/Items/1]\nName=pinyin\n"
    )
    session = os.environ | desk.display | {"QT_IM_MODULE": name, "XMODIFIERS": f"@im={name}"}
    bus = ("dbus-daemon", "--session", "--print-address", "--nofork")
    with beside(*bus, env=session, stdout=subprocess.PIPE, text=True) as dbus:
        session["DBUS_SESSION_BUS_ADDRESS"] = dbus.stdout.readline().strip()

        def chosen():
            done = subprocess.run(choose, shell=True, env=session, capture_output=True, text=True)
            return "pinyin" in done.stdout

        with beside(*daemon.split(), env=session):
            time.sleep(3)  # A desktop starts it long before any app.
            with desk.window(hello_model, program=[program], env=session):
                wait_until(lambda: services.preferences.get("last_model", "") and chosen())
                time.sleep(2)
                desk.press(*"nihao", "space")
                desk.ask("")
    assert desk.messages()[0].text == "你好"
