"""The package in dist/ against the source checkout: opening the window, and decoding."""

import subprocess
import time
from functools import partial
from pathlib import Path

from tests.benchmarks.common import alternate, judge, model_path, show, workplace
from tests.benchmarks.speed import QUESTION, SEED
from tests.support.display import xdotool
from tests.support.helpers import INGLENOOK, json_lines, wait_until


def open_window(program):
    began = time.perf_counter()
    with subprocess.Popen(program) as process:
        wait_until(lambda: xdotool({}, "search", "--onlyvisible", "--pid", process.pid))
        took = time.perf_counter() - began
        process.kill()
    return took * 1000


def decode(program, model):
    flags = ("--json", "--max-tokens", "160", "--seed", str(SEED))
    output = subprocess.check_output([*program, "run", model, QUESTION, *flags], text=True)
    return json_lines(output)[-1]["tokens_per_s"]


def ratio(rounds, measure, programs, unit):
    results = alternate(rounds, **{n: partial(measure, program) for n, program in programs.items()})
    source, package = (show(name, values, unit) for name, values in results.items())
    return package / source


def main():
    (deb,), model = (Path(__file__).parents[2] / "dist").glob("*.deb"), model_path()
    judge("the .deb, MB", deb.stat().st_size / 1e6, at_most=125)
    with workplace() as folder:
        subprocess.run(["dpkg-deb", "--extract", deb, folder / "deb"], check=True)
        programs = {"source": INGLENOOK, "package": [folder / "deb/usr/bin/inglenook"]}
        judge("opening, package / source", ratio(15, open_window, programs, "ms"), at_most=1.3)
        speed = ratio(7, partial(decode, model=model), programs, "tokens/s")
        judge("decoding, package / source", speed, at_least=0.95)


if __name__ == "__main__":
    main()
