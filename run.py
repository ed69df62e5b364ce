#!/usr/bin/env python3
"""Sets Inglenook up if need be, and runs it. Needs nothing but Python.

python3 run.py          open the window
python3 run.py ARGS     run `inglenook ARGS`
python3 run.py test     run the quick tests, or with --all the slow ones too; pytest gets the rest
                        --windows runs them under Wine
python3 run.py check    run the linters and the type checker, for Linux, Windows and macOS

python3 run.py --gpu vulkan|cuda|none [ARGS]      rebuild the engine first; the choice is kept
python3 run.py --with chatglm|ctranslate2 [ARGS]  add another engine first
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PINS = ROOT / "packaging" / "constraints.txt"
OLDEST_PYTHON = (3, 11)
ENGINES = {"none": "native", "vulkan": "portable", "cuda": "cuda"}

DIAGRAMS = ("merman", "resvg-py")  # Older systems have no wheels for them.
MORE_ENGINES = {"chatglm", "ctranslate2"}
# A file stays in one process, since its tests share engines.
SIDE_BY_SIDE = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]
# A cache for each system, or each run would discard the one before.
TYPE_CHECKS = [
    [
        "mypy",
        f"--platform={system}",
        *[f"--cache-dir=.mypy_cache/{system}"] * (system != sys.platform),
    ]
    for system in ("linux", "win32", "darwin")
]
WHOLE_MACHINE_TESTS = {"--portable", "--gpu", "--reference", "--installer"}

sys.path.insert(0, str(ROOT / "packaging"))
import build_engine  # noqa: E402

# What Qt loads from the system on Linux: each library with its Debian and its Arch package.
QT_LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libx11"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}
COMPILER = {"g++": ("g++", "gcc")}
TEST_PROGRAMS = {
    "Xvfb": ("xvfb", "xorg-server-xvfb"),
    "xdotool": ("xdotool", "xdotool"),
    "strace": ("strace", "strace"),
    "pdftotext": ("poppler-utils", "poppler"),
    "makensis": ("nsis", "nsis"),
    "appstreamcli": ("appstream", "appstream"),
    "desktop-file-validate": ("desktop-file-utils", "desktop-file-utils"),
}
INSTALLER_TEST_PROGRAMS = {
    "debootstrap": ("debootstrap", "debootstrap"),
    "lintian": ("lintian", "lintian"),
    "qemu-x86_64": ("qemu-user", "qemu-user"),
    "libvulkan_lvp.so": ("mesa-vulkan-drivers", "vulkan-swrast"),
    "weston": ("weston", "weston"),
    "dbus-daemon": ("dbus-daemon", "dbus"),
    "/usr/libexec/ibus-engine-libpinyin": ("ibus-libpinyin", "ibus-libpinyin"),
    "fcitx5": ("fcitx5", "fcitx5"),
    "scel2org5": ("fcitx5-chinese-addons", "fcitx5-chinese-addons"),
}

WINE_TEST_PROGRAMS = {
    "wine": ("wine", "wine"),
    "glslc": ("glslc", "shaderc"),
    "makensis": ("nsis", "nsis"),
}


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def fail(text: str) -> NoReturn:
    say(text)
    sys.exit(1)


def succeeds(command: list[str]) -> bool:
    """Run a set-up step, keeping stdin and stdout free for the command that follows."""
    return subprocess.call(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, cwd=ROOT) == 0


def is_present(need: str) -> bool:
    if ".so" not in need:
        return bool(shutil.which(need))
    try:
        ctypes.CDLL(need)
    except OSError:
        return False
    return True


def install_command(missing: dict[str, tuple[str, str]]) -> list[str]:
    debian, arch = (sorted(set(names)) for names in zip(*missing.values()))  # noqa: B905
    if shutil.which("apt-get"):
        return ["apt-get", "install", "-y", *debian]
    if shutil.which("pacman"):
        return ["pacman", "-S", "--needed", "--noconfirm", *arch]
    provides = [f"{need}()(64bit)" if ".so" in need else f"/usr/bin/{need}" for need in missing]
    return [next(filter(shutil.which, ("dnf", "zypper")), "dnf"), "install", "-y", *provides]


def provide(needs: dict[str, tuple[str, str]]) -> bool:
    """Install missing system packages if that takes no password, or else print the command."""
    missing = {need: names for need, names in needs.items() if not is_present(need)}
    if sys.platform != "linux" or not missing:
        return True
    command = install_command(missing)
    as_root = ["sudo", "-n"] if os.geteuid() else []
    if shutil.which(command[0]) and (
        not as_root
        or (
            shutil.which("sudo")
            and not subprocess.run([*as_root, "true"], capture_output=True).returncode
        )
    ):
        say("Installing system packages: " + " ".join(command))
        if command[0] == "apt-get":
            succeeds([*as_root, "apt-get", "update", "-qq"])
        if succeeds([*as_root, "env", "DEBIAN_FRONTEND=noninteractive", *command]):
            return True
    say(f"Some system packages are missing. Install them with:\n\n  sudo {shlex.join(command)}\n")
    return False


def pip_command() -> list[str]:
    return [str(PROGRAMS / "python"), "-m", "pip", "install", "--disable-pip-version-check"]


def pip_install(*arguments: str) -> None:
    if not succeeds([*pip_command(), *arguments]):
        fail(
            "Installing failed; the cause is above. It needs a network connection and 3 GB of "
            "disk space. Run the same command again to carry on."
        )


def compile_sources() -> None:
    """For a quick start, also where Python is told to write no bytecode by itself."""
    succeeds([str(PROGRAMS / "python"), "-m", "compileall", "-q", "app"])


def set_up(extras: set[str], engine: str | None = None) -> None:
    """Make .venv hold the pinned packages. A stamp records that, so later starts skip it."""
    native = sorted([*build_engine.PATCHES.glob("*/*.patch"), *build_engine.ADDITIONS.iterdir()])
    sources = (PINS, ROOT / "pyproject.toml", Path(build_engine.__file__), *native)
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources)) + bytes(ROOT)).hexdigest()
    stamp, python = VENV / "inglenook-stamp", shutil.which("python", path=PROGRAMS)
    done = set(stamp.read_text().split()) if stamp.exists() and python else set()
    engine = engine or next(iter(done & set(ENGINES.values())), "native")
    if {digest, engine, *extras} <= done:
        return
    if not done:
        say("Setting up Inglenook. The first run compiles llama.cpp, which takes some minutes.")
        provide(QT_LIBRARIES)  # The command line works without them.
        if not shutil.which("c++") and not provide(COMPILER):
            sys.exit(1)
        if not succeeds([sys.executable, "-m", "venv", *["--clear"] * (not python), str(VENV)]):
            fail("Can't make .venv. On Debian and Ubuntu: sudo apt-get install -y python3-venv")
    extras = extras | (done & MORE_ENGINES)
    for recipe in sorted({engine, *(extras & {"chatglm"})} - (done if digest in done else set())):
        try:
            wheel = build_engine.wheel(recipe, str(PROGRAMS / "python"))
        except build_engine.BuildError as error:
            fail(str(error))
        pip_install("--force-reinstall", "--no-deps", str(wheel))
    target = f".[{','.join(sorted(extras))}]" if extras else "."
    pip_install("--constraint", str(PINS), "--editable", target)
    if not succeeds([*pip_command(), "--constraint", str(PINS), "--only-binary=:all:", *DIAGRAMS]):
        say("The libraries for diagrams couldn't be installed, so diagrams will show as code.")
    compile_sources()
    kept = done - set(ENGINES.values()) if digest in done else ()
    stamp.write_text(" ".join({digest, engine, *extras, *kept}))


def run(program: str, arguments: list[str]) -> NoReturn:
    command = [str(PROGRAMS / program), *arguments]
    if os.name == "nt":  # There, exec would give the prompt back while the program still runs.
        signal.signal(signal.SIGINT, lambda *_: None)  # Or the program is killed as it saves.
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def apply_options(arguments: list[str]) -> list[str]:
    """Act on --gpu and --with, and return what is left."""
    while arguments and arguments[0].partition("=")[0] in ("--gpu", "--with"):
        option, value, *arguments = [*arguments[0].split("=", 1), *arguments[1:], ""]
        value, arguments = value.lower().removesuffix(".cpp").removesuffix("-cpp"), arguments[:-1]
        if value not in (choices := ENGINES if option == "--gpu" else MORE_ENGINES):
            say(f"{option} takes one of: {', '.join(sorted(choices))}.")
            sys.exit(2)
        set_up(MORE_ENGINES & {value}, ENGINES.get(value))
    return arguments


def main(arguments: list[str]) -> None:
    if sys.version_info < OLDEST_PYTHON:
        fail("Inglenook needs Python 3.11 or later. Get it from python.org, and run this with it.")
    arguments = apply_options(arguments)
    if arguments[:1] == ["check"]:
        set_up({"test", "lint", *MORE_ENGINES})
        checks = (["ruff", "check"], ["ruff", "format", "--check"], *TYPE_CHECKS, ["lint-imports"])
        results = [succeeds([str(PROGRAMS / name), *options]) for name, *options in checks]
        sys.exit(not all(results))
    if arguments[:1] == ["test"]:  # On Windows, pytest's workers would use the local code page.
        os.environ["PYTHONUTF8"] = "1"
    if arguments[:1] == ["test"] and "--windows" in arguments and sys.platform == "linux":
        if not provide({**COMPILER, **WINE_TEST_PROGRAMS}):
            sys.exit(1)
        script = str(ROOT / "packaging" / "wine_tests.py")
        rest = [argument for argument in arguments[1:] if argument != "--windows"]
        os.execv(sys.executable, [sys.executable, script, *SIDE_BY_SIDE, *rest])
    if arguments[:1] == ["test"]:
        set_up({"test", *MORE_ENGINES, *["reference"] * ("--reference" in arguments)})
        more = INSTALLER_TEST_PROGRAMS if "--installer" in arguments else {}
        if not provide({**QT_LIBRARIES, **TEST_PROGRAMS, **more}):
            sys.exit(1)
        os.chdir(ROOT)
        compile_sources()
        side_by_side = [] if WHOLE_MACHINE_TESTS & set(arguments) else SIDE_BY_SIDE
        run("python", ["-m", "pytest", *side_by_side, *arguments[1:]])
    set_up(set())
    opens_window = not arguments or (len(arguments) == 1 and Path(arguments[0]).exists())
    if opens_window and not provide(QT_LIBRARIES):
        sys.exit(1)
    run("python", ["-P", "-m", "inglenook", *arguments])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        fail("Stopped. Run the same command again to carry on.")
