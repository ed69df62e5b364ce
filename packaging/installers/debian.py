"""Linux: a .deb, and a .tar.xz that runs from wherever it is unpacked."""

import gzip
import hashlib
import re
import shutil
import tarfile
from collections.abc import Iterator
from email.utils import formatdate
from pathlib import Path
from subprocess import CalledProcessError

from build_engine import BuildError

from installers.common import ICON_SIZES, PACKAGING, ROOT, VERSION, Build, output_of, run

TOOLS = ("dpkg-deb", "ar", "objdump", "strip", "xz")
LIBRARIES = "inglenook/_internal"
APP_ID = "app.inglenook.Inglenook"
FILES = PACKAGING / "installers" / "linux"
# Without it, llama.cpp's Vulkan back end is just left out.
_OPTIONAL = "libvulkan.so.1"
_STRIPPED = (
    *("libpython*", "*/lib-dynload/*.so", "llama_cpp/lib/*", "chatglm_cpp/*.so"),
    *("cryptography/hazmat/bindings/*.so", "tokenizers/*.so"),
)
_PROGRAMS = ("inglenook", "_internal/monty")
MAINTAINER = "The Inglenook project <inglenook@example.org>"


def package(build: Build) -> Iterator[Path]:
    # Wheels' own libraries are left alone: stripping breaks those that patchelf has changed.
    internal = build.program / "_internal"
    for pattern in _STRIPPED:
        run("strip", "--strip-unneeded", *internal.glob(pattern))
    yield _deb(build)
    yield _tarball(build)


def _deb(build: Build) -> Path:
    shutil.rmtree(tree := build.work / "deb", ignore_errors=True)
    share = tree / "usr/share"
    shutil.copytree(build.program, tree / "usr/lib/inglenook", symlinks=True)
    (tree / "usr/bin").mkdir()
    (tree / "usr/bin/inglenook").symlink_to("../lib/inglenook/inglenook")
    changes = f"inglenook ({VERSION}) stable; urgency=medium\n\n  * Release {VERSION}.\n\n"
    changes += f" -- {MAINTAINER}  {formatdate(localtime=True)}\n"
    notice = (
        (ROOT / "resources/licences/0-notice.txt").read_text().replace("printed below", "cited")
    )
    notice += "\nSee /usr/share/common-licenses for the GPL-3, LGPL-3 and Apache-2.0, and About\n"
    notice += "Inglenook for every other licence.\n"
    contents = {
        f"applications/{APP_ID}.desktop": (FILES / f"{APP_ID}.desktop").read_bytes(),
        f"metainfo/{APP_ID}.metainfo.xml": (FILES / f"{APP_ID}.metainfo.xml").read_bytes(),
        f"mime/packages/{APP_ID}.xml": (FILES / "mime.xml").read_bytes(),
        "lintian/overrides/inglenook": (FILES / "lintian-overrides").read_bytes(),
        "doc/inglenook/copyright": (ROOT / "LICENSE").read_bytes() + f"\n{notice}".encode(),
        "doc/inglenook/changelog.gz": gzip.compress(changes.encode(), 9, mtime=0),
        f"icons/hicolor/scalable/apps/{APP_ID}.svg": (
            ROOT / "resources/icons/inglenook.svg"
        ).read_bytes(),
    }
    for size in ICON_SIZES:
        picture = (build.work / f"{size}.png").read_bytes()
        contents[f"icons/hicolor/{size}x{size}/apps/{APP_ID}.png"] = picture
    for name, data in contents.items():
        (share / name).parent.mkdir(parents=True, exist_ok=True)
        (share / name).write_bytes(data)
    files = settle_modes(tree)
    architecture = output_of("dpkg", "--print-architecture").strip()
    control = (
        (FILES / "control")
        .read_text()
        .format(
            version=VERSION,
            architecture=architecture,
            maintainer=MAINTAINER,
            size=sum(file.stat().st_size for file in files) // 1024,
            depends=", ".join(_dependencies(files, architecture)),
        )
    )
    sums = (f"{hashlib.md5(f.read_bytes()).hexdigest()}  {f.relative_to(tree)}\n" for f in files)
    (tree / "DEBIAN").mkdir(0o755)
    (tree / "DEBIAN/control").write_text(control)
    (tree / "DEBIAN/md5sums").write_text("".join(sums))
    target = build.output / f"inglenook_{VERSION}_{architecture}.deb"
    run("dpkg-deb", "--root-owner-group", "-Znone", "--build", tree, target)
    run("ar", "x", target, cwd=build.work)
    members = [_xz(build.work / name) for name in ("control.tar", "data.tar")]
    target.unlink()
    run("ar", "rcD", target, build.work / "debian-binary", *members)
    return target


def _xz(file: Path) -> Path:
    """With the filter for machine code, which dpkg can read but has no option for."""
    run("xz", "--force", "--x86", "--lzma2=preset=9", "--threads=1", file)
    return file.with_name(f"{file.name}.xz")


def settle_modes(tree: Path) -> list[Path]:
    paths = sorted(path for path in (tree, *tree.rglob("*")) if not path.is_symlink())
    programs = [tree / "usr/lib/inglenook" / name for name in _PROGRAMS]
    for path in paths:
        path.chmod(0o755 if path.is_dir() or path in programs else 0o644)
    return [path for path in paths if path.is_file()]


def _dependencies(files: list[Path], architecture: str) -> list[str]:
    """The package of every library that is linked to and not brought along."""
    binaries = [file for file in files if file.read_bytes()[:4] == b"\x7fELF"]
    headers = output_of("objdump", "--private-headers", *binaries)
    brought = {*(file.name for file in files), *re.findall(r"SONAME +(\S+)", headers)}
    needed = set(re.findall(r"NEEDED +(\S+)", headers)) - brought
    try:
        owners = output_of("dpkg", "--search", *(f"*/lib*/{name}" for name in needed - {_OPTIONAL}))
    except CalledProcessError:
        raise BuildError(
            "The package needs the library that is named above. Install it, and build again."
        ) from None
    packages = set(re.findall(rf"^(\S+):{architecture}: ", owners, re.MULTILINE))
    glibc = max(int(minor) for minor in re.findall(r"\d\d GLIBC_2\.(\d+)", headers))
    # The C++ library came with GCC 12 at 3.4.30, and with each GCC before it one step lower.
    gcc = max(int(step) for step in re.findall(r"\d\d GLIBCXX_3\.4\.(\d+)", headers)) - 18
    versions = {"libc6": f" (>= 2.{glibc})", "libstdc++6": f" (>= {min(gcc, 13)})"}
    return [name + versions.get(name, "") for name in sorted(packages)]


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def _tarball(build: Build) -> Path:
    target = build.named("linux", ".tar")
    # The .deb depends on it, and a desktop may lack it.
    openmp = Path(output_of("c++", "-print-file-name=libgomp.so.1").strip()).resolve()
    with tarfile.open(target, "w") as archive:
        archive.add(build.program, "inglenook", filter=anonymous)
        archive.add(openmp, "inglenook/_internal/libgomp.so.1", filter=anonymous)
        archive.add(build.work / "collected.txt", "inglenook/licences.txt", filter=anonymous)
    return _xz(target)
