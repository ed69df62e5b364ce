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
    """Made again whenever what is installed in it would change."""
    wheel = build_engine.wheel("windows")
    # Asking the mount manager for a drive's serial number makes each `stat` ten times as slow.
    bed = wine.Wine(build_engine.cache_folder() / "wine-tests", disabled=("mountmgr.sys",))
    sources = (build_engine.PINS, ROOT / "pyproject.toml", Path(wine.__file__))
    recipe = b"".join(map(Path.read_bytes, sources)) + bytes(ROOT) + bytes(wheel)
    if not (stamp := bed.folder / hashlib.sha256(recipe).hexdigest()).exists():
        bed.create()
        share_test_models(bed)
        pip = (bed.python, "-m", "pip", "install", "--no-compile", "--no-warn-script-location")
        run(*pip, "-c", build_engine.PINS, wheel, "-e", f"{ROOT}[test,ctranslate2,diagrams]")
        stamp.touch()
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
