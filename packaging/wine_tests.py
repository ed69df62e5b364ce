#!/usr/bin/env python3
"""Runs the tests on Windows' Python under Wine. `run.py test --windows` calls this.

The first run compiles the engine for Windows. pytest gets the arguments.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import build_engine
from installers import wine
from installers.common import ROOT, run


def make_test_bed() -> wine.Wine:
    """Made again when Wine's set-up or the engine changes. Packages are brought up to date."""
    wheel = build_engine.wheel("windows")
    # Asking the mount manager for a drive's serial number makes each `stat` ten times as slow.
    bed = wine.Wine(build_engine.cache_folder() / "wine-tests", disabled=("mountmgr.sys",))
    recipe = hashlib.sha256(Path(wine.__file__).read_bytes() + bytes(wheel)).hexdigest()
    if not (made := bed.folder / recipe).exists():
        bed.create()
        share_test_models(bed)
        made.touch()
    lists = build_engine.PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    if made.read_bytes() != (packages := hashlib.sha256(lists + bytes(ROOT)).digest()):
        pip = (bed.python, "-m", "pip", "install", "--no-compile", "--no-warn-script-location")
        run(*pip, "-c", build_engine.PINS, wheel, "-e", f"{ROOT}[test,ctranslate2,diagrams]")
        made.write_bytes(packages)
    return bed


def share_test_models(bed: wine.Wine) -> None:
    """With the tests on Linux, so that a new test bed downloads none again."""
    (models := build_engine.cache_folder().with_name("inglenook-tests")).mkdir(exist_ok=True)
    (folder := bed.profile / "AppData/Local/inglenook-tests/inglenook-tests").mkdir(parents=True)
    (folder / "Cache").symlink_to(models)


if __name__ == "__main__":
    for name in ("PYTHONPATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE"):  # Meant for Linux's.
        os.environ.pop(name, None)
    os.environ["PYTHONPYCACHEPREFIX"] = r"C:\bytecode"  # Apart from Linux's, whose paths differ.
    if missing := [tool for tool in wine.TOOLS if not shutil.which(tool)]:
        sys.exit(f"These tools are missing: {', '.join(missing)}")
    try:
        python = make_test_bed().python
    except (build_engine.BuildError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
    sys.exit(subprocess.call([python, "-m", "pytest", *sys.argv[1:]], cwd=ROOT))
