"""The server: each dialect against `run`, an agent's run against peers, and a crowd of clients."""

import argparse
import re
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx2 as httpx

from tests.benchmarks import peers
from tests.benchmarks.agent_run import recorded_run
from tests.benchmarks.common import (
    alternate,
    in_own_process,
    judge,
    let_memory_settle,
    show,
    workplace,
)
from tests.benchmarks.models import MODELS, SHALLOW
from tests.support.helpers import inglenook, json_lines
from tests.support.serving import serving
from tests.support.tiny_models import endless_model

STORY = "Write a very long story about a lighthouse keeper, in ten chapters."
CONTEXT = 32768
# Ollama doesn't read a file's own template. This is its form of Qwen3's calls.
QWEN3_TOOLS = ("RENDERER qwen3-vl-instruct", "PARSER qwen3-vl-instruct")


def bodies(model, question, tokens):
    """By route: a greedy request for a stream, and what marks a line that has text."""
    chat = {"model": model, "stream": True, "messages": [{"role": "user", "content": question}]}
    limits = {"temperature": 0, "max_tokens": tokens}
    response = {"model": model, "stream": True, "input": question, **limits}
    return {
        "/v1/chat/completions": (chat | limits, '"delta":{"content"'),
        "/v1/responses": (response, '"type":"response.output_text.delta"'),
        "/v1/messages": (chat | limits, '"text_delta"'),
        "/api/chat": (chat | {"options": limits}, '"done":false'),
    }


def client(address):
    return httpx.Client(base_url=address.removesuffix("/v1"), timeout=3600, trust_env=False)


def decoding(path, options):
    """The same greedy text each time. The client times it, and `run` times itself."""
    flags = "--speculate", "off", "--thinking", "off"
    usages = []

    def run():
        limits = "--temperature", 0, "--max-tokens", options.tokens
        done = inglenook("run", path, STORY, "--json", *limits, *flags)
        usages.append(json_lines(done.stdout)[-1])
        let_memory_settle()
        return usages[-1]["tokens_per_s"]

    def through(route, body, mark):
        with http.stream("POST", route, json=body) as reply:
            times = [time.perf_counter() for line in reply.iter_lines() if mark in line]
        return (usages[-1]["output_tokens"] - 1) / (times[-1] - times[0])

    with serving(path, *flags) as address, client(address) as http:
        asked = bodies(str(path), STORY, options.tokens)
        dialects = {route: partial(through, route, *each) for route, each in asked.items()}
        results = alternate(options.rounds, run=run, **dialects)
    speeds = {name: show(f"decoding, {name}", each, "tokens/s") for name, each in results.items()}
    for route in dialects:
        yield judge(f"{route} against run, times", speeds[route] / speeds["run"], at_least=0.97)


def contestants(path, options):
    """By name: how to start it, and its name for the model. Only the context is set for each."""

    @contextmanager
    def llama_server():
        program = options.llama_server or peers.built("llama-server")
        with peers.llama_server(program, path, "-c", CONTEXT) as peer:
            yield peer.address

    @contextmanager
    def ollama():
        with (
            (Path.home() / "ollama.log").open("w") as log,
            peers.ollama(
                options.ollama, path, Path.home(), 1, CONTEXT, log, QWEN3_TOOLS
            ) as address,
            client(address) as http,
        ):
            # This loads the model, as the others do before they listen.
            http.post("/api/generate", json={"model": "peer"}).raise_for_status()
            yield address

    servers = {"Inglenook": (partial(serving, path, "--context", CONTEXT), str(path))}
    servers |= {"llama-server": (llama_server, str(path))} if options.llama_server != "none" else {}
    return servers | ({"Ollama": (ollama, "peer")} if options.ollama else {})


def ask(address, model, request, patience_s=3600):
    """The prompt's tokens, those of them that were read, and the seconds to one token of answer."""
    body = request | {"model": model, "max_tokens": 1}
    with client(address) as http:
        began = time.perf_counter()
        reply = http.post("/v1/chat/completions", json=body, timeout=patience_s)
        seconds = time.perf_counter() - began
    assert reply.is_success, reply.text
    usage = reply.json()["usage"]
    if model == "peer":  # Only Ollama's log says what it had cached.
        log = (Path.home() / "ollama.log").read_text()
        cached = int(re.findall(r"loading cache slot.* used=(\d+)", log)[-1])
    else:
        cached = usage["prompt_tokens_details"]["cached_tokens"]
    return usage["prompt_tokens"], usage["prompt_tokens"] - cached, seconds


def agent(path, options):
    read = {}
    for name, (start, model) in contestants(path, options).items():
        with start() as address:
            sent, counts, _ = zip(*(ask(address, model, r) for r in recorded_run()), strict=True)
        print(f"{name} was sent {sum(sent)} tokens, and read", *counts)
        read[name] = show(f"tokens read, {name}", [sum(counts)], "tokens")
    for peer in list(read)[1:]:
        yield judge(f"tokens read against {peer}, times", read["Inglenook"] / read[peer], at_most=1)


def restart(path, options):
    """The run's first request. The peers keep nothing on disk, so any start is a restart."""
    first, waits = recorded_run()[0], {}
    for name, (start, model) in (servers := contestants(path, options)).items():
        if name == "Inglenook":
            with start() as address:
                ask(address, model, first)
        with start() as address:
            try:
                sent, read, seconds = ask(address, model, first, options.patience)
                outcome = f"read {read} of {sent} tokens"
            except httpx.ReadTimeout:
                seconds, outcome = options.patience, "was still reading after"
        waits[name] = show(f"{name} {outcome}", [seconds], "s")
    for peer in list(servers)[1:]:
        yield judge(f"sooner than {peer}, times", waits[peer] / waits["Inglenook"], at_least=10)


def crowd(_path, options):
    """On a scripted model that never ends, so that the server does the work and not the engine."""
    arguments = options.seconds, options.clients, options.pause
    model = endless_model(Path.home() / "ticking.gguf")
    result = in_own_process("server_crowd", "window", model, *arguments)
    show("sound requests that were answered", [result["answered"]], "")
    show("times that one was told to try again (429)", [result["retried"]], "")
    show("memory in the second quarter", [result["early_mb"]], "MB")
    show("the GUI thread's own work in one stall, at most", [result["work_ms"]], "ms")
    yield judge("sound requests that failed", len(result["failures"]), at_most=0)
    print(*result["failures"][:5], "", sep="\n", end="")
    growth = result["late_mb"] / result["early_mb"]
    yield judge("memory in the last quarter, times that", growth, at_most=1.05)
    yield judge("the window's longest stall, ms", result["stall_ms"], at_most=250)


ROWS = {row.__name__: row for row in (decoding, agent, restart, crowd)}
USUAL_MODELS = {"decoding": "smollm2", "agent": "qwen3-narrow", "restart": "qwen3-shallow"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--model", help=f"a file, or one of {', '.join(MODELS | SHALLOW)}")
    parser.add_argument("--rounds", type=int, default=5, help="of decoding")
    parser.add_argument("--tokens", type=int, default=128, help="in each answer of decoding")
    parser.add_argument("--pause", type=float, default=0, help="between a client's requests, s")
    parser.add_argument("--patience", type=float, default=3600, help="after a restart, s")
    parser.add_argument("--seconds", type=int, default=600, help="that the crowd stays")
    parser.add_argument("--clients", type=int, default=64, help="in the crowd")
    parser.add_argument("--llama-server", help="a build to use, or none; by default one is made")
    parser.add_argument("--ollama", help="its program; by default it is left out")
    options, met = parser.parse_args(), []
    for row in options.rows:
        name, path = options.model or USUAL_MODELS.get(row), None
        if name:
            known = MODELS | SHALLOW
            path = known[name]() if name in known else Path(name).resolve()
        with workplace(display=row == "crowd"):
            met += ROWS[row](path, options)
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
