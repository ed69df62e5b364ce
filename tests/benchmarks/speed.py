"""Decoding against llama-bench, the window against `run`, and how soon Stop takes effect."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from threading import Event as Cancel
from threading import Timer

from inglenook.core.events import Delta, Started
from inglenook.engines.hardware.cores import usable_cores
from tests.benchmarks.common import alternate, in_own_process, judge, model_path, show, workplace
from tests.benchmarks.peers import built
from tests.support.helpers import inglenook, json_lines, request, talking_to
from tests.support.real_models import SMALL_REPO

QUESTION = "Write a very long story about a lighthouse keeper, in ten chapters."
TOKENS, BUSY_TOKENS = 256, 96
SEED = 1


def run_command(model, tokens=TOKENS, flags=("--seed", SEED)):
    done = inglenook("run", model, QUESTION, "--json", "--max-tokens", tokens, *flags)
    finish = json_lines(done.stdout)[-1]
    assert finish["output_tokens"] == tokens
    return finish


def llama_bench(program, model, depth, tokens=TOKENS):
    options = ["-p", 0, "-n", tokens, "-d", depth, "-r", 1, "-t", usable_cores(), "-o", "json"]
    output = subprocess.check_output(
        [program, "-m", model, *map(str, options)], stderr=subprocess.DEVNULL
    )
    return json.loads(output)[0]["avg_ts"]


def beside_a_busy_program(program, model, depth, rounds):
    """One other process computes all the time, as a compiler would."""
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other:
        try:
            results = alternate(
                rounds,
                peer=lambda: llama_bench(program, model, depth, BUSY_TOKENS),
                run=lambda: run_command(model, BUSY_TOKENS, ("--temperature", 0))["tokens_per_s"],
            )
        finally:
            other.kill()
    peer = show("llama-bench beside a busy program", results["peer"], "tokens/s")
    run = show("inglenook run beside it", results["run"], "tokens/s")
    judge("run / llama-bench", run / peer, at_least=1)


def stop_delay(model, text, moment, wait_s, **settings):
    """From Stop, pressed `wait_s` after the first event that `moment` accepts, to the end."""
    cancel, pressed, timer = Cancel(), [], None
    with talking_to(model, **settings) as talker:
        for event in talker.events(request(text, seed=SEED if text == QUESTION else None), cancel):
            if not timer and isinstance(event, moment):
                timer = Timer(wait_s, lambda: (pressed.append(time.perf_counter()), cancel.set()))
                timer.start()
        assert event.reason == "cancelled"
        return time.perf_counter() - pressed[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llama-bench", help="a build to use; by default one is made with cmake")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    program, model = options.llama_bench or built("llama-bench"), model_path()
    with workplace():
        depth = run_command(model)["prompt_tokens"]
        results = alternate(
            options.rounds,
            peer=lambda: llama_bench(program, model, depth),
            run=lambda: run_command(model)["tokens_per_s"],
            window=lambda: in_own_process("window_decoding", model, QUESTION, TOKENS, SEED),
        )
        peer = show("llama-bench", results["peer"], "tokens/s")
        run = show("inglenook run", results["run"], "tokens/s")
        window = show("window", [result["rate"] for result in results["window"]], "tokens/s")
        judge("run / llama-bench", run / peer, at_least=0.95)
        judge("window / run", window / run, at_least=0.85)
        judge(
            "repaints a second, worst run", min(r["paints"] for r in results["window"]), at_least=15
        )
        judge(
            "window's memory after an answer, MB",
            max(r["mb"] for r in results["window"]),
            at_most=200,
        )
        beside_a_busy_program(program, model, depth, min(3, options.rounds))
        small = inglenook("pull", SMALL_REPO).stdout.splitlines()[-1]
        for stage, text, moment, wait_s in (
            ("loading", QUESTION, object, 0.15),
            ("prefill", "word " * 6000, Started, 3),
            ("decoding", QUESTION, Delta, 0.5),
        ):
            delays = [stop_delay(Path(small), text, moment, wait_s + n / 50) for n in range(5)]
            judge(f"Stop while {stage} (135M), worst of 5, s", max(delays), at_most=0.2)


if __name__ == "__main__":
    main()
