"""A Windows with Python on Linux, in which to build the installer and to run the tests."""

import os
import re
import shlex
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from build_engine import conda_install, mingw

from installers.common import output_of, run

TOOLS = ("wine", "micromamba", "fc-match")
USER = "王 小明"  # So that every path in the user's folder is a hard one.
_CONDA_PLATFORM = ("--platform", "win-64")
_ICU = "78"
# The last is any font that has the Chinese 门.
_FONTS = ("sans", "sans:bold", "sans:italic", "monospace", ":charset=95e8")
_COLOUR_FUNCTIONS = (
    "OpenColorProfileW",
    "CloseColorProfile",
    "GetColorProfileFromHandle",
    "WcsCreateIccProfile",
)


@dataclass(frozen=True)
class Wine:
    folder: Path
    disabled: tuple[str, ...] = ()  # More of Wine's own parts to do without.

    @property
    def variables(self) -> dict[str, str]:
        disabled = ",".join(("mscoree", "mshtml", "winemenubuilder.exe", *self.disabled))
        return {
            "WINEPREFIX": str(self.folder / "prefix"),
            "WINEDEBUG": "-all",
            # Microsoft's C runtime, and no menu entries on the Linux desktop.
            "WINEDLLOVERRIDES": f"ucrtbase,mscms=n,b;{disabled}=d",
            "KMP_AFFINITY": "disabled",  # Or CTranslate2's OpenMP calls a function that Wine lacks.
            "USER": USER,
            "LC_ALL": "C.UTF-8",
        }

    @property
    def windows(self) -> Path:
        return self.folder / "prefix" / "drive_c" / "windows"

    @property
    def profile(self) -> Path:
        return self.folder / "prefix" / "drive_c" / "users" / USER

    @property
    def python_home(self) -> Path:
        return self.profile / "python"

    @property
    def python(self) -> Path:
        """A Linux command that runs Windows' Python."""
        return self.folder / "python"

    def create(self) -> None:
        """Afresh, with nothing in it but Python and pip."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        run("wine", "winecfg", "-v", "win10", env=self.variables)
        run("wineserver", "--wait", env=self.variables)
        for link in filter(Path.is_symlink, self.profile.iterdir()):  # To the user's own files.
            link.unlink()
            link.mkdir()
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            conda_install(Path(scratch, "python"), *_CONDA_PLATFORM, "python=3.11")
            shutil.rmtree(Path(scratch, "python", "lib"))  # Wine could take it for Lib.
            Path(scratch, "python").rename(self.python_home)
            self._add_system_libraries(Path(scratch))
        for pattern in _FONTS:
            font = Path(output_of("fc-match", "--format=%{file}", pattern))
            # Off screen, Qt passes over a collection unless it is named like a single font.
            shutil.copy(font, self.windows / "Fonts" / font.name.replace(".ttc", ".otf"))
        variables = " ".join(f"{name}={shlex.quote(v)}" for name, v in self.variables.items())
        libraries = shlex.quote(rf"C:\users\{USER}\python\Library\bin")
        program = shlex.quote(rf"C:\users\{USER}\python\python.exe")
        self.python.write_text(  # Under Wine, Python can't write to a file that it inherits.
            f"#!/bin/bash\nset -o pipefail\nexport {variables} WINEPATH={libraries}\n"
            f': | wine {program} -X utf8 "$@" 2>&1 | cat\n',
            encoding="utf-8",
        )
        self.python.chmod(0o755)
        run(self.python, "-m", "ensurepip", env={"PYTHONUTF8": "1"})

    def _add_system_libraries(self, scratch: Path) -> None:
        """Those that Windows 10 has and Wine lacks. From System32, none gets into a package."""
        system, compiler = self.windows / "system32", mingw() / "bin" / "x86_64-w64-mingw32"
        shutil.copy(self.python_home / "ucrtbase.dll", system)
        for folder in (self.python_home, self.python_home / "Library" / "bin"):
            for library in (*folder.glob("api-ms-win-*.dll"), folder / "ucrtbase.dll"):
                library.unlink()
        for library in self.python_home.glob("*140*.dll"):
            shutil.copy(library, system)

        conda_install(scratch / "icu", *_CONDA_PLATFORM, "--no-deps", f"icu={_ICU}")
        for name in (f"icuuc{_ICU}.dll", f"icudt{_ICU}.dll"):
            shutil.copy(scratch / "icu" / "Library" / "bin" / name, system)
        listing = output_of(f"{compiler}-objdump", "-p", system / f"icuuc{_ICU}.dll")
        names = sorted(set(re.findall(rf"\b((?:ucnv|UCNV)_\w+)_{_ICU}$", listing, re.MULTILINE)))
        sources = {
            # Windows' own ICU has no version in its names.
            "icuuc.def": ["EXPORTS", *(f"{name} = icuuc{_ICU}.{name}_{_ICU}" for name in names)],
            "mscms.c": [f"void *{name}(void) {{ return 0; }}" for name in _COLOUR_FUNCTIONS],
            # Where every package that is written in Rust gets its random numbers.
            "bcryptprimitives.c": [
                "unsigned char SystemFunction036(void *, unsigned long);",
                "int ProcessPrng(void *to, unsigned long n) { return SystemFunction036(to, n); }",
            ],
        }
        for name, lines in sources.items():
            (source := scratch / name).write_text(os.linesep.join(lines))
            run(f"{compiler}-gcc", "-shared", source, "-o", system / f"{source.stem}.dll")
