# PyInstaller's recipe. build_installer.py runs it, and then adds llama.cpp's libraries.
import os
import re
import subprocess
import sys
from pathlib import Path

from PyInstaller.archive.writers import ZlibArchiveWriter
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from pydantic_monty._binary import find_monty_binary

from inglenook import __version__
from inglenook.core.about import PARTS, versions
from inglenook.gui.app.desktop import APP_ID

WORK = Path(os.environ["INGLENOOK_BUILD"])
INSTALLED = [name for name in PARTS if name in versions()]  # Under Wine, chatglm.cpp isn't.
QT_PLUG_INS = re.compile(
    r"platforms/.*q(xcb|wayland|offscreen|windows|cocoa)|platforminputcontexts/.*(ibus|compose)"
    r"|platformthemes/.*portal|imageformats/.*q(svg|jpeg|gif|webp)|iconengines/|styles/"
    r"|wayland-(shell-integration/.*xdg|decoration-client)"
)
UNUSED_QT = re.compile(
    r"Qt6?(Quick|Qml|OpenGL|EglF|VirtualKeyboard|Pdf|WlShell)|opengl32sw"
    r"|PySide6/.*translations/(?!qtbase_zh_CN)"
)
UNUSED_FILES = re.compile(r"\.(a|h|hpp|pxd|pxi|pyx)$|^lxml/objectify|^opencc/clib/bin/")
# Linux's own libraries must match its drivers and desktop, so only those are taken along that a
# desktop may lack, or has in another version.
FROM_THE_SYSTEM = re.compile(
    r"lib(python|ssl|crypto|sqlite3|ffi|bz2|lzma|xcb-(cursor|icccm|image|keysyms|render-util|util))"
)
# The engines open files by narrow names, which Windows would read in its local code page.
MANIFEST = """<assembly xmlns="urn:schemas-microsoft-com:asm.v1" manifestVersion="1.0">
<application xmlns="urn:schemas-microsoft-com:asm.v3"><windowsSettings>
<activeCodePage xmlns="http://schemas.microsoft.com/SMI/2019/WindowsSettings">UTF-8</activeCodePage>
<longPathAware xmlns="http://schemas.microsoft.com/SMI/2016/WindowsSettings">true</longPathAware>
</windowsSettings></application></assembly>"""


def is_wanted(entry):
    target, source = entry[0].replace("\\", "/"), entry[1]
    if UNUSED_QT.search(target) or UNUSED_FILES.search(target) or target.startswith("llama_cpp/lib"):
        return False
    if "/plugins/" in target:
        return bool(QT_PLUG_INS.search(target))
    return not is_the_systems(source) or bool(FROM_THE_SYSTEM.match(target))


def is_the_systems(source):
    return sys.platform == "linux" and re.match(r"/(usr/)?lib(64)?/(?!python)", source)


def notice_for(library):
    owner = subprocess.check_output(["dpkg", "--search", f"*/{library.name}"], text=True)
    notice = Path("/usr/share/doc", owner.partition(":")[0], "copyright").read_text("utf-8")
    return f"\n\n{'=' * 72}\n{library.name}\n\n{notice}"


(WORK / "releases-page.txt").write_text(os.environ.get("INGLENOOK_RELEASES", ""), "utf-8")
analysis = Analysis(
    ["frozen_main.py"],
    # The sandbox of the python tool is a program of its own.
    binaries=[(find_monty_binary(), ".")],
    datas=[
        *collect_data_files("inglenook"),
        *collect_data_files("ziamath"),
        *collect_data_files("ziafont"),
        *collect_data_files("latex2mathml"),
        *collect_data_files("chardet"),
        *collect_data_files("opencc", includes=["clib/share/opencc/*.*"]),
        *collect_data_files("jsonschema_specifications"),
        (str(WORK / "collected.txt"), "inglenook/resources/licences"),
        (str(WORK / "releases-page.txt"), "inglenook/resources"),
        *(entry for name in (*INSTALLED, "httpx2", "httpcore2", "mcp", "opentelemetry-api") for entry in copy_metadata(name)),
    ],
    hiddenimports=[
        *collect_submodules("inglenook"),
        *collect_submodules("chardet"),  # Its compiled modules hide their imports.
        *collect_submodules("pydantic_monty"),
        *collect_submodules("mcp_types"),
        *collect_submodules("opentelemetry.context"),  # Found by an entry point. It exports nothing.
        "anyio._backends._asyncio",
        *("ziamath.fonts", "ziafont.fonts"),
    ],
    excludes=[
        *("hf_xet", "pip", "setuptools", "tkinter", "readline", "curses", "PyInstaller"),
        *("PIL._avif", "PIL._imagingft"),
    ],
)
binaries, datas = (list(filter(is_wanted, part)) for part in (analysis.binaries, analysis.datas))
for _, source, _ in binaries:  # Those from Debian's packages need their notices too.
    if is_the_systems(source):
        with (WORK / "collected.txt").open("a", encoding="utf-8") as licences:
            licences.write(notice_for(Path(source)))
if sys.platform != "darwin":  # The package's LZMA packs the modules far tighter than zlib packs each.
    ZlibArchiveWriter._COMPRESSION_LEVEL = 0
archive = PYZ(analysis.pure)


def program(name, console):
    return EXE(
        archive,
        analysis.scripts,
        [("X utf8", None, "OPTION")],
        exclude_binaries=True,
        name=name,
        console=console,
        manifest=MANIFEST if sys.platform == "win32" else None,
        icon={"win32": str(WORK / "inglenook.ico")}.get(sys.platform),
    )


# On Windows a program either has a console or it hasn't, so there are two over the same files.
programs = [program("inglenook", console=sys.platform != "darwin")]
if sys.platform == "win32":
    programs.append(program("inglenookw", console=False))
folder = COLLECT(*programs, binaries, datas, name="inglenook")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Inglenook.app",
        icon=str(WORK / "inglenook.icns"),
        bundle_identifier=APP_ID,
        version=__version__,
        info_plist={
            "LSMinimumSystemVersion": "14.0",  # As Qt's wheel.
            "NSHighResolutionCapable": True,
            "NSLocalNetworkUsageDescription": "To reach the servers and workers that you add.",
            "CFBundleLocalizations": ["en", "zh-Hans"],
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "GGUF model",
                    "CFBundleTypeExtensions": ["gguf"],
                    "CFBundleTypeRole": "Viewer",
                }
            ],
        },
    )
