"""What the benchmarks share: alternating runs, the table, and the model."""

import compileall
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import psutil

from inglenook.core.garbage import pause_collector, resume_collector
from tests.support.display import virtual_display
from tests.support.helpers import inglenook, isolated_home
from tests.support.real_models import CACHE


def model_path(quant="Q8_0", name="smollm2-360m"):
    done = inglenook(
        "pull",
        name,
        "--quant",
        quant,
        env=os.environ | {"INGLENOOK_HOME": str(CACHE / "home")},
    )
    return Path(done.stdout.splitlines()[-1])


@contextmanager
def workplace(*, display=True):
    """An empty data folder and a display, for this process and its children."""
    compileall.compile_dir(Path(__file__).parents[2] / "app", quiet=1)  # As an install does.
    screen = virtual_display() if display else nullcontext({})
    with tempfile.TemporaryDirectory() as folder, screen as variables:
        os.environ.update(isolated_home(Path(folder) / "user"), INGLENOOK_HOME=f"{folder}/home")
        os.environ.update(variables)
        del os.environ["XDG_CACHE_HOME"]
        Path.home().mkdir()
        yield Path(folder)


def collect_as_the_app_does(workspace):
    """As in the program itself, what is loaded by the end of start-up is never searched again."""
    pause_collector()
    workspace.started.connect(resume_collector)


def alternate(rounds, **contestants):
    """Each contestant's results, taken in turns so that the machine's moods hit all alike."""
    results = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, measure in contestants.items():
            results[name].append(measure())
    return results


def let_memory_settle():
    """A virtual machine may hand freed memory back to its host after 2 s, and take it anew.

    Both cost time, which without this pause falls on the same contestant in every round.
    """
    time.sleep(5)


def in_own_process(module, *arguments, **options):
    command = [sys.executable, "-m", f"tests.benchmarks.{module}", *map(str, arguments)]
    return json.loads(subprocess.check_output(command, **options).splitlines()[-1])


def peak_memory(command):
    """The highest resident memory of any one of its processes, and of all of them added up."""
    peaks = {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error, OSError, TypeError):
                for each in (top := psutil.Process(process.pid), *top.children()):
                    status = Path(f"/proc/{each.pid}/status").read_text()
                    peaks[each.pid] = 1024 * int(re.search(r"VmHWM:\s+(\d+)", status)[1])
            time.sleep(0.01)
    assert process.returncode == 0
    return max(peaks.values()), sum(peaks.values())


def show(name, values, unit):
    middle = statistics.median(values)
    print(f"{name:58}{middle:9.2f} {unit:9}({min(values):.2f} to {max(values):.2f})", flush=True)
    return middle


def judge(name, value, *, at_least=None, at_most=None):
    met = value >= at_least if at_most is None else value <= at_most
    target = f">= {at_least}" if at_most is None else f"<= {at_most}"
    print(f"  {name:56}{value:9.2f} target {target}: {'met' if met else 'MISSED'}", flush=True)
    return met
