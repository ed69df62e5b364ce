"""What each row of `rivals` measures.

Every side has the same threads, eight slots and one context of 32,768 tokens, or the model's own if
that is less. It is asked through its chat route, with the same sampling, and timed by the client.
Inglenook is as installed, untuned. llama-server's other flags are `-fa off`, and on real weights
`--spec-type ngram-simple`. On random weights, which loop, nobody speculates.
"""

import itertools
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Event as Cancel

import psutil

from inglenook.chat.batch.lines import Batch
from inglenook.chat.services import Services
from inglenook.engines.files.gguf_header import read_header
from tests.benchmarks import peers
from tests.benchmarks.chat_client import ChatClient, RefusedError
from tests.benchmarks.common import in_own_process
from tests.benchmarks.models import REAL_WEIGHTS, bytes_per_token
from tests.benchmarks.speed import QUESTION
from tests.benchmarks.steering import PROMPTS
from tests.benchmarks.time_slices import Pausable
from tests.support.helpers import inglenook, json_lines
from tests.support.serving import serving

OURS, DEFAULTS, TUNED, OLLAMA = "inglenook", "defaults", "flags", "ollama"
PEERS = DEFAULTS, TUNED, OLLAMA
SLOTS, CONTEXT = 8, 32768
DEPTH, PASTE, OLD_CHAT = 4000, 1000, 2000
PROSE = " ".join((Path(__file__).parents[2] / "resources/licences/GPL-3.txt").read_text().split())
TYPED = " In two short sentences, what is this text about, and who would read it?"
CODE = '''def load_orders(path):
    """Read one order from each line of a file."""
    orders = []
    with open(path, encoding="utf-8") as file:
        for number, line in enumerate(file, start=1):
            if not line.strip():
                continue
            name, quantity, price = line.split(",")
            orders.append({"name": name, "quantity": int(quantity), "price": float(price)})
    return orders


def total_by_name(orders):
    """Add up what was spent on each product."""
    totals = {}
    for order in orders:
        cost = order["quantity"] * order["price"]
        totals[order["name"]] = totals.get(order["name"], 0) + cost
    return totals


def print_report(path):
    """Print the products, the dearest first."""
    totals = total_by_name(load_orders(path))
    for name, cost in sorted(totals.items(), key=lambda item: -item[1]):
        print(f"{name:20} {cost:10.2f}")
'''
EDIT = f"```python\n{CODE}```\nRename load_orders to read_orders. Reply with the whole code."
_FEWEST_TIMED = 16


class Contest:
    """One model's sides for one row. `stack` ends what is started, and `notes` go in the record."""

    def __init__(self, model, path, wanted, programs, folder, stack):
        self.model, self.path, self.stack, self.notes = model, path, stack, {"remarks": {}}
        self._llama_server, self._ollama = programs
        self._folder, self._numbers = folder, itertools.count(1)
        self.servers = {}
        self.peers = [side for side in wanted if side != OLLAMA or self._ollama]
        self.context = min(CONTEXT, read_header(path).number("context_length"))
        self.speculation = {} if model in REAL_WEIGHTS else {"speculate": "off"}

    def start(self, side, stack, context, clients=1):
        """Returns a client once the model is loaded and paged in."""
        if side == OURS:
            flags = "--context", context, "--parallel", SLOTS
            start = serving(self.path, *flags, stderr=subprocess.DEVNULL)
            client = ChatClient(stack.enter_context(start), str(self.path), self.speculation)
        elif side == OLLAMA:
            # It can't share a context between slots, so it gets one for each client.
            start = peers.ollama(self._ollama, self.path, self._folder, clients, context // clients)
            client = ChatClient(stack.enter_context(start), "peer")
        else:
            flags = ["-c", context, "-np", SLOTS, "--kv-unified"]
            if side == TUNED:
                flags += "-fa", "off"
                flags += ("--spec-type", "ngram-simple") * (self.model in REAL_WEIGHTS)
            server = stack.enter_context(peers.llama_server(self._llama_server, self.path, *flags))
            client = ChatClient(server.address, str(self.path))
        client.ask("Hello", tokens=4)
        return client

    def turns(self, measure, *, sides=None, clients=1):
        """Starts the sides. For each, `measure` with its client."""
        turns = {}
        for side in (OURS, *self.peers) if sides is None else sides:
            server, others = Pausable(), _descendants()
            try:
                client = self.start(side, self.stack, self.context, clients)
            except RefusedError:
                if side != OLLAMA:
                    raise
                self.notes["remarks"]["Ollama"] = "it doesn't load this file"
                continue
            server.processes, self.servers[side] = _descendants() - others, server
            turns[side] = partial(measure, replace(client, clock=server.clock))
        return turns

    def fresh(self, text):
        """With an opening that no cache holds."""
        return f"{next(self._numbers)}. {text}"

    def prose(self, tokens):
        """The start of the GPL, cut so that a prompt of it has about that many tokens."""
        text = PROSE[: 5 * tokens]
        shown = json.loads(inglenook("run", self.path, text, "--show-prompt").stdout)
        return PROSE[: len(text) * tokens // len(shown["tokens"])]


def _descendants():
    return set(psutil.Process().children(recursive=True))


def _decoding(client, text, tokens, temperature=0.7):
    """From the first token to the last. An answer that ends too soon to be timed is asked again."""
    replies = (client.ask(text, tokens=tokens, temperature=temperature) for _ in range(5))
    return next((r.tokens_per_s for r in replies if r.output_tokens >= _FEWEST_TIMED), None)


def short(contest):
    """96 tokens of a story, in a new chat."""
    contest.notes["token_bytes"] = bytes_per_token(contest.model, contest.path, 96)
    return contest.turns(lambda client: _decoding(client, contest.fresh(QUESTION), 96))


def deep(contest):
    """32 tokens of a story after 4,000 of prose, which each side reads once and keeps."""
    contest.notes["token_bytes"] = bytes_per_token(contest.model, contest.path, DEPTH)
    text = f"{contest.prose(DEPTH)}\n\nForget that text. {QUESTION}"
    turns = contest.turns(lambda client, tokens=32: _decoding(client, text, tokens))
    for turn in turns.values():
        turn(_FEWEST_TIMED)
    return turns


def edit(contest):
    """A short program, written out again with one name changed: at most 256 tokens, greedy."""
    return contest.turns(lambda client: _decoding(client, EDIT, 256, temperature=0))


def cold(contest):
    """1,000 new tokens of prose, over the time until the answer's one token."""
    text = contest.prose(PASTE)

    def read(client):
        reply = client.ask(contest.fresh(text), tokens=1)
        return (reply.prompt_tokens - reply.cached_tokens) / reply.ttft_s

    return contest.turns(read)


def _together(contest, client, questions, **options):
    """The replies to eight clients, and the time that they took."""
    began = time.perf_counter()
    with ThreadPoolExecutor(SLOTS) as pool:
        replies = list(pool.map(partial(client.ask, **options), map(contest.fresh, questions)))
    return replies, time.perf_counter() - began


def clients(contest):
    """Eight new chats at once, of 48 tokens each: all their tokens over all the time."""

    def rate(client):
        replies, seconds = _together(contest, client, [QUESTION] * SLOTS, tokens=48)
        return sum(reply.output_tokens for reply in replies) / seconds

    return contest.turns(rate, clients=SLOTS)


def batch(contest):
    """64 short prompts of 16 greedy tokens: our `batch`, and eight clients of a peer's."""
    services = contest.stack.enter_context(closing(Services()))
    flags = {"max_tokens": 16, "temperature": 0, "context": contest.context, "parallel": SLOTS}
    flags |= contest.speculation
    ours = Batch(services, services.library.find(str(contest.path)), flags)

    def answer(questions):
        lines = (json.dumps({"prompt": contest.fresh(text)}) for text in questions)
        began, results = time.perf_counter(), []
        list(ours.answer(enumerate(lines), results.append, Cancel()))
        # A model that reasons has no output yet after 16 tokens.
        assert all(result.get("finish_reason") in ("length", "stop") for result in results)
        return len(results) / (time.perf_counter() - began)

    def theirs(client):
        return len(PROMPTS) / _together(contest, client, PROMPTS, tokens=16, temperature=0)[1]

    answer([QUESTION])
    turns = contest.turns(theirs, sides=contest.peers, clients=SLOTS)
    return {OURS: partial(answer, PROMPTS), **turns}


def memory(contest):
    """At a context of 32,768, five seconds after answering 1,000 tokens of prose.

    One side runs at a time, since processes that map one file would each count a part of it.
    """
    text = contest.prose(PASTE)

    def settled(side):
        others = _descendants()
        with ExitStack() as stack:
            contest.start(side, stack, CONTEXT).ask(text, tokens=16)
            time.sleep(5)
            tree = _descendants() - others
            return sum(process.memory_full_info().pss for process in tree) / 1e6

    return {side: partial(settled, side) for side in (OURS, DEFAULTS)}


def _peers_wait(contest, text):
    def wait(client):
        return client.ask(contest.fresh(text), tokens=1).ttft_s

    return contest.turns(wait, sides=[side for side in contest.peers if side != TUNED])


def paste(contest):
    """1,000 tokens are pasted into our window, and a question is typed for 15 s.

    Ours is the time from Enter until a word is drawn. A peer is sent the same text at Enter.
    """
    text, keys = contest.prose(PASTE), []

    def window():
        result = in_own_process("window_waits", contest.path, "", contest.fresh(text), TYPED)
        keys.append(result["key_ms"])
        late = f"{statistics.median(keys):.0f} ms (p95)"
        contest.notes["remarks"]["While it reads ahead, a key is drawn within"] = late
        return result["ttft_s"]

    return {OURS: window, **_peers_wait(contest, text + TYPED)}


def restart(contest):
    """A new window, with the model loaded, is asked one more question in a chat of 2,000 tokens.

    A peer that has restarted, and loaded the model, reads the whole chat again.
    """
    text, question = contest.prose(OLD_CHAT), "And what happened then?"
    done = inglenook("run", contest.path, text, "--chat", "new", "--json", "--max-tokens", 8)
    chat = json_lines(done.stdout)[-1]["chat"]

    def window():
        result = in_own_process("window_waits", contest.path, chat, "", question)
        idle = f"{result['idle']:.2%} of a core"
        contest.notes["remarks"]["The idle window and its engine use"] = idle
        return result["ttft_s"]

    return {OURS: window, **_peers_wait(contest, f"{text} {question}")}


@dataclass(frozen=True)
class Row:
    """`targets` gives, for a model, the least ratios against the defaults and the best flags."""

    title: str
    unit: str
    prepare: Callable
    targets: Callable
    suits: Callable = lambda _model: True
    needs_window: bool = False
    # Not for rows in which our engine sizes its batches by the clock, which pauses would mislead.
    is_sliced: bool = False
    most_rounds: int = 1000


def _deep_targets(model):
    to_defaults = {"smollm2": 2, "smollm2-1.7b": None}.get(model, 1.3)
    return to_defaults, 1.0 if model == "gemma4" else 1.1


_RATE, _REAL = "tokens/s", REAL_WEIGHTS.__contains__
ROWS = {
    row.prepare.__name__: row
    for row in (
        Row("Short prose", _RATE, short, lambda _: (1.0, 0.97), is_sliced=True),
        Row("Prose 4,000 tokens deep", _RATE, deep, _deep_targets, is_sliced=True),
        Row("Edited code", _RATE, edit, lambda _: (2.5, 1.0), suits=_REAL),
        Row("Cold prefill", _RATE, cold, lambda _: (0.97, 0.97), is_sliced=True),
        Row("8 clients", _RATE, clients, lambda _: (1.0, 0.97)),
        Row("A batch of 64", "prompts/s", batch, lambda _: (1.0, 0.97)),
        Row("Settled memory (PSS) at 32,768", "MB", memory, lambda _: (None, None), most_rounds=1),
        Row("First token after a paste", "s", paste, lambda _: (30, None), needs_window=True),
        Row("First token after a restart", "s", restart, lambda _: (20, None), needs_window=True),
    )
}
