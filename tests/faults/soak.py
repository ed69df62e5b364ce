"""Many turns in one window. Prints what it and its engine hold as they go on."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks.common import judge
from tests.faults import puppet
from tests.support.helpers import isolated_home, json_lines
from tests.support.tiny_models import scripted_model

SCRIPT = ("**Tea**", " 茶", " costs", " $x^2$", "\n\n```py\n", "print(1)", "\n```")


def soak(folder, turns):
    model = scripted_model(folder / "m.gguf", SCRIPT)
    events = json_lines(subprocess.check_output(puppet.command(model, turns + 1, 99), text=True))
    assert [e["reason"] for e in events if e["type"] == "finish"] == ["stop"] * (turns + 1)
    return [event for event in events if event["type"] == "holdings"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=2000)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(isolated_home(Path(folder)), INGLENOOK_HOME=f"{folder}/home")
        samples = soak(Path(folder), parser.parse_args().turns)
    for sample in samples[3::4]:
        print(sample)
    warm, last = samples[len(samples) // 10], samples[-1]
    met = [
        judge(f"{side}: {kind} grew, times", last[side][kind] / warm[side][kind], at_most=most)
        for side in ("window", "engine")
        for kind, most in (("MB", 1.05), ("threads", 1), ("files", 1))
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
