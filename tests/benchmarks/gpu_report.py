"""Runs the GPU tests and the benchmark against llama-server, and writes one report.

Only --prepare uses the network. Each step ends within ten minutes, and the report is written again
after each. Name steps to run only those; the results of the others are kept.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.benchmarks import peers
from tests.support.real_models import CACHE, SMALL_REPO, SOURCE_FILES, cached_files

ROOT = Path(__file__).parents[2]
LIMIT_S = 570
_LOGITS, _MEMORY = "logits or do_too", "loads or many_layers or more_layers or filled_up"
_TESTS = [
    "pytest",
    "-q",
    "--gpu",
    "-p",
    "no:cacheprovider",
    "tests/engines/llama/test_gpu.py",
    "-k",
]
_RACE = ["tests.benchmarks.gpu", "--models"]
STEPS = {
    "devices": ["inglenook", "doctor"],
    "logits": [*_TESTS, _LOGITS],
    "answers": [*_TESTS, f"not ({_LOGITS} or {_MEMORY})"],
    "memory": [*_TESTS, _MEMORY],
    "3B": [*_RACE, "3B"],
    "8B": [*_RACE, "8B"],
    "30B": [*_RACE, "30B"],
}
# Mesa's device is slow, and has no memory of its own to fill.
REHEARSAL = {
    "devices": STEPS["devices"],
    "logits": [*_TESTS, "do_too"],
    "tiny": [*_RACE, "tiny", "--rounds", "1"],
}


def run_step(arguments, limit_s=LIMIT_S):
    began, command = time.monotonic(), [sys.executable, "-u", "-m", *arguments]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
    with psutil.Popen(command, cwd=ROOT, encoding="utf-8", errors="replace", **output) as process:
        try:
            text = process.communicate(timeout=limit_s)[0]
            verdict = "failed" if process.returncode else "passed"
        except subprocess.TimeoutExpired:
            for each in (*process.children(recursive=True), process):
                with suppress(psutil.Error):
                    each.kill()
            text, verdict = process.communicate()[0], "out of time"
    if verdict == "passed" and ("MISSED" in text or "PROBLEM" in text):
        verdict = "missed a target" if "MISSED" in text else "failed"
    if verdict == "passed" and text.strip().startswith("Skipped"):
        verdict = "skipped"
    return {"verdict": verdict, "seconds": round(time.monotonic() - began), "output": text}


def report(steps, results, title):
    lines = [f"# {title}", "", platform.platform(), "", "| Step | Result | s |", "|---|---|---|"]
    for name in steps:
        result = results.get(name, {"verdict": "not run", "seconds": ""})
        lines.append(f"| {name} | {result['verdict']} | {result['seconds']} |")
    for name in filter(results.get, steps):
        lines += ["", f"## {name}", "", "````", results[name]["output"].strip(), "````"]
    return "\n".join(lines) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=", ".join(STEPS))
    parser.add_argument("--prepare", action="store_true", help="fetch and build, and run nothing")
    parser.add_argument("--rehearse", action="store_true", help="briefly, on Mesa's device")
    parser.add_argument("--llama-server", help="a build to use in place of the prepared one")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "build" / "gpu-report.md")
    options = parser.parse_args()
    steps = REHEARSAL if options.rehearse else STEPS
    if unknown := set(options.steps) - set(steps):
        parser.error(f"no such step: {', '.join(unknown)}")
    if options.prepare:
        cached_files(SMALL_REPO, SOURCE_FILES)
        print("Ready:", options.llama_server or peers.built("llama-server", on_our_gpu=True))
        return
    server = options.llama_server or peers.already_built("llama-server", on_our_gpu=True)
    if not server or not all((CACHE / SMALL_REPO / name).exists() for name in SOURCE_FILES):
        sys.exit(f"Run this with --prepare first, while there is a network. It fills {CACHE}.")
    if options.rehearse:
        os.environ.update(GGML_VK_VISIBLE_DEVICES="0", INGLENOOK_REHEARSAL="1")
        # Each step has a new home folder, and Mesa takes minutes to compile the shaders again.
        os.environ.setdefault("MESA_SHADER_CACHE_DIR", str(CACHE))
    options.output.parent.mkdir(parents=True, exist_ok=True)
    kept = options.output.with_suffix(".json")
    results = json.loads(kept.read_bytes()) if options.steps and kept.exists() else {}
    title = "A rehearsal on Mesa's software device" if options.rehearse else "Inglenook on a GPU"
    for name in options.steps or steps:
        peer = ["--llama-server", str(server)] * (steps[name][0] == _RACE[0])
        results[name] = run_step([*steps[name], *peer])
        print(f"{name}: {results[name]['verdict']} in {results[name]['seconds']} s", flush=True)
        kept.write_text(json.dumps(results))
        options.output.write_text(report(steps, results, title), "utf-8")
    print(options.output)
    sys.exit(any(result["verdict"] not in ("passed", "skipped") for result in results.values()))


if __name__ == "__main__":
    main()
