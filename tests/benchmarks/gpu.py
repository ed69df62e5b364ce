"""On a graphics card: Inglenook against llama-server, and the estimate against the card's gauge."""

import argparse
import json
import os
import time
from collections import defaultdict
from threading import Event as Cancel

from inglenook.core.events import Started
from inglenook.core.jobs import Job
from tests.benchmarks import peers
from tests.benchmarks.common import judge, show, workplace
from tests.benchmarks.speed import QUESTION, stop_delay
from tests.support.gpus import graphics_card, neighbour_on
from tests.support.helpers import inglenook, json_lines, request, talking_to
from tests.support.shaped_models import LLAMA_8B, MOE_30B, Shape, full_size_model

LLAMA_3B = Shape("llama", 28, 3072, 24, 8, 128, 8192, 0, 128256, 131072)
SHAPES = {
    "8B": LLAMA_8B,
    "3B": LLAMA_3B,
    "30B": MOE_30B,
    "tiny": Shape("llama", 2, 256, 4, 2, 64, 256, 0, 1024, 8192),
}
# Both contestants hold the model at once.
ROOM_BYTES = {"8B": 13e9, "3B": 6.5e9, "30B": 40e9, "tiny": 0}
# Mesa's device would need many minutes for the whole work.
SHARE = 16 if "INGLENOOK_REHEARSAL" in os.environ else 1
LONG = "word " * (800 // SHARE)  # These models read a byte as a token.
TOKENS = 256 // SHARE
WORK = {"short": (QUESTION, TOKENS), "deep": (LONG, TOKENS // 2)}


def race(talker, server, rounds):
    results = defaultdict(lambda: defaultdict(list))
    for number in range(rounds + 1):
        for row, (text, count) in WORK.items():
            text = f"{number}{row} {text}"  # So that no cache holds it.
            done = {
                "Inglenook": vars(
                    talker.ask(text, max_tokens=count, temperature=0.8, **peers.SAMPLING).usage
                ),
                "llama-server": server.ask(talker.prompt(text).text, count, 0.8),
            }
            for name, usage in done.items() if number else ():
                results[f"writing, {row}"][name].append(usage["tokens_per_s"])
                if row == "deep":
                    results["reading"][name].append(usage["prompt_tokens"] / usage["ttft_s"])
    for title, cells in results.items():
        ours, theirs = (show(f"{title}: {name}", v, "tokens/s") for name, v in cells.items())
        judge("Inglenook / llama-server", ours / theirs, at_least=0.95)


def extras(talker):
    def rate(**options):
        return talker.ask(QUESTION, max_tokens=TOKENS, **options).usage.tokens_per_s

    pairs = [(rate(), rate(logprobs=5)) for _ in range(5)]
    show("probabilities cost", [100 * (1 - with_them / plain) for plain, with_them in pairs], "%")
    began = time.perf_counter()
    eight = [request(QUESTION, max_tokens=TOKENS)] * 8
    list(talker.scheduler.generate(talker.spec, Job.of(*eight), Cancel()))
    show("eight answers together", [8 * TOKENS / (time.perf_counter() - began)], "tokens/s")


def restart(model, card):
    flags = ("--device", card.name, "--json", "--max-tokens", 2, "--chat")
    first = json_lines(inglenook("run", model, LONG, *flags, "new").stdout)[-1]
    again = json_lines(inglenook("run", model, "And?", *flags, first["chat"]).stdout)[-1]
    show("first token of a long chat, read afresh", [first["ttft_s"]], "s")
    show("the same after a restart", [again["ttft_s"]], "s")


def measure(model, card, program, rounds):
    settings, named = {"device": [card.name], "context": 8192}, ("--device", card.name)
    fit = inglenook("fit", model, "--json", "--context", 8192, *named)
    estimate = json.loads(fit.stdout)["vram_bytes"]
    with neighbour_on(card) as gauge, talking_to(model, **settings) as talker:
        before, began = gauge.free_bytes(), time.perf_counter()
        talker.ask("Hi", max_tokens=1)
        show("from nothing to the first token", [time.perf_counter() - began], "s")
        talker.ask(LONG, max_tokens=8)
        used = before - gauge.free_bytes()
        print(f"VRAM: {estimate / 1e6:.0f} MB estimated, {used / 1e6:.0f} MB taken from the card")
        with peers.llama_server(program, model, "-c", 8192, "-ngl", 99, *named) as server:
            race(talker, server, rounds)
        extras(talker)
    restart(model, card)
    delay = stop_delay(model, LONG + LONG, Started, 0.15, **settings)
    judge("Stop while reading, s", delay, at_most=0.2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--models", nargs="+", default=["8B"], choices=SHAPES)
    parser.add_argument("--llama-server", help="a build to use; by default one is made with cmake")
    options = parser.parse_args()
    program = options.llama_server or peers.built("llama-server", on_our_gpu=True)
    peers.lend_gpu_plug_in(card := graphics_card())
    with workplace(display=False) as folder:
        for name in options.models:
            if card.free_bytes < ROOM_BYTES[name]:
                print(f"Skipped {name}: it takes {ROOM_BYTES[name] / 1e9:.0f} GB of the card.")
                continue
            print(f"\n{name} on {card.name}, {card.description}", flush=True)
            model = full_size_model(folder / "model.gguf", SHAPES[name])
            measure(model, card, program, options.rounds)


if __name__ == "__main__":
    main()
