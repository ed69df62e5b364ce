"""Downloading against curl, listing 200 models, and the memory that a conversion takes."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from tests.benchmarks.common import alternate, in_own_process, judge, peak_memory, show, workplace
from tests.support.helpers import INGLENOOK, inglenook
from tests.support.hub import Hub
from tests.support.safetensors_folders import write_folder
from tests.support.shaped_models import TINY, weightless_model
from tests.support.tiny_models import scripted_model

MODELS = 200


def timed(*commands):
    start = time.perf_counter()
    for command in commands:
        subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def downloading(folder):
    start, home = scripted_model(folder / "m.gguf").read_bytes(), Path(os.environ["INGLENOOK_HOME"])
    with closing(Hub()) as hub:
        os.environ.update(HF_ENDPOINT=hub.url, NO_PROXY="127.0.0.1")
        for repo, megabytes in (("a/small", 200), ("a/large", 4000)):
            hub.repos[repo] = {"m.gguf": start + os.urandom(10**6) * megabytes}
        size, copy = len(hub.repos["a/large"]["m.gguf"]) / 1e6, folder / "copy"

        def afresh():
            shutil.rmtree(home, ignore_errors=True)
            copy.unlink(missing_ok=True)
            os.sync()

        peaks = [afresh() or peak_memory([*INGLENOOK, "pull", repo])[1] for repo in hub.repos]
        curl = ["curl", "-sfo", copy, "--range", "0-", f"{hub.url}/a/large/resolve/main/m.gguf"]
        results = alternate(
            5,
            curl=lambda: afresh() or size / timed(curl, ["sha256sum", copy]),
            pull=lambda: afresh() or size / timed([*INGLENOOK, "pull", "a/large"]),
        )
        afresh()
    peer = show("curl, then sha256sum", results["curl"], "MB/s")
    judge("pull / that", show("inglenook pull", results["pull"], "MB/s") / peer, at_least=0.9)
    show("memory for 200 MB and for 4 GB", [peak / 1e6 for peak in peaks], "MB")
    judge("the large / the small", peaks[1] / peaks[0], at_most=1.1)


def listing(folder):
    (installed_models := Path.home() / ".lmstudio/models/maker/models").mkdir(parents=True)
    first = weightless_model(
        folder / "first.gguf", replace(TINY, vocabulary=150_000, width=256, layers=32)
    )
    for number in range(MODELS):
        subprocess.run(
            ["cp", "--sparse=always", first, installed_models / f"m{number}-Q4_K_M.gguf"],
            check=True,
        )
    cold = in_own_process("library", "window")
    warm = [in_own_process("library", "window") for _ in range(5)]
    judge("names and sizes, the first time, s", cold["listed_s"], at_most=2)
    show("every detail filled in, the first time", [cold["whole_s"]], "s")
    show("longest stall of the GUI thread meanwhile", [cold["stall_ms"]], "ms")
    judge("whole, later (worst of five), s", max(run["whole_s"] for run in warm), at_most=0.2)
    assert len(json.loads(inglenook("models", "--json").stdout)) == MODELS
    shutil.rmtree(installed_models)


def in_the_window():
    """From asking for the list to its being painted, in a process that has yet to look."""
    from PySide6.QtCore import QEventLoop
    from PySide6.QtWidgets import QApplication

    from inglenook.gui.app.startup import Startup
    from inglenook.library.file_facts import DRY_RUN_DONE

    app, hidden = QApplication([]), Path.home() / "hidden"
    (installed_models := Path.home() / ".lmstudio").replace(hidden)
    index = Path(os.environ["INGLENOOK_HOME"], "model-index.json")
    remembered = index.read_bytes() if index.exists() else b"{}"
    ui = Startup(app, None).workspace()
    while not ui.state.threads.idle:  # The window starts with no model in sight.
        app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    hidden.replace(installed_models)
    index.write_bytes(remembered)
    ui.models_page.tabs.setCurrentIndex(1)
    view, marks, stall = ui.models_page.installed.list, {}, 0
    start = last = time.perf_counter()
    ui.state.installed_models.refresh()
    while "whole_s" not in marks:
        time.sleep(0.001)
        app.processEvents()
        stall, last = max(stall, (now := time.perf_counter()) - last), now
        if len(view.models) == MODELS:
            view.repaint() if not marks else None
            marks.setdefault("listed_s", time.perf_counter() - start)
            if all(model.facts.step == DRY_RUN_DONE for model in view.models):
                marks["whole_s"] = time.perf_counter() - start
    print(json.dumps(marks | {"stall_ms": stall * 1000}))
    ui.closing.quit()


def converting(folder):
    sizes = {"hidden_size": 2048, "intermediate_size": 5632, "num_attention_heads": 16}
    source = write_folder(folder / "weights", **sizes, vocab_size=32_000, num_hidden_layers=12)
    largest = 32_000 * 2048 * 2 / 1e6
    for quant in ("F16", "Q4_K_M"):
        command = [*INGLENOOK, "convert", source, "-o", folder / "out.gguf", "--quant", quant]
        used = peak_memory(command)[1] / 1e6
        judge(
            f"converting 1.2 GB to {quant}, all processes, MB",
            used,
            at_most=round(3 * largest + 200),
        )


def main():
    if sys.argv[1:] == ["window"]:
        return in_the_window()
    with workplace() as folder:
        for part in (downloading, listing, converting):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(folder)
    return None


if __name__ == "__main__":
    main()
