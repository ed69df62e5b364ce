"""The Windows package under Wine, against the Linux package: its size, and decoding."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from tests.benchmarks.common import alternate, judge, model_path, show, workplace
from tests.benchmarks.speed import QUESTION, SEED
from tests.support.helpers import json_lines

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "packaging"))
from build_engine import cache_folder  # noqa: E402
from installers.windows import wine_in  # noqa: E402


def decode(program, model):
    flags = ("--json", "--max-tokens", "160", "--seed", str(SEED))
    command = [*program, "run", model, QUESTION, *flags]
    # Under Wine, Python takes nothing but pipes.
    done = subprocess.run(command, input="", capture_output=True, text=True, check=True)
    return json_lines(done.stdout)[-1]["tokens_per_s"]


def main():
    (setup,), model = (ROOT / "dist").glob("inglenook-[0-9]*-setup.exe"), model_path()
    judge("the installer, MB", setup.stat().st_size / 1e6, at_most=125)
    work = cache_folder() / "windows-installer"
    os.environ.update(wine_in(work).variables)
    programs = {
        "Linux": [cache_folder() / "installer/frozen/inglenook/inglenook"],
        "Wine": ["wine", work / "frozen/inglenook/inglenook.exe"],
    }
    with workplace(display=False):
        results = alternate(7, **{n: partial(decode, p, model) for n, p in programs.items()})
    linux, wine = (show(name, values, "tokens/s") for name, values in results.items())
    judge("decoding, Wine / Linux", wine / linux, at_least=0.9)


if __name__ == "__main__":
    main()
