"""Inglenook against llama-server, with its defaults and its best flags, and against Ollama.

Each round is appended to a file, and the table is printed from all that the file holds. So it can
be measured in slices, and running a row again narrows its interval. rival_rows.py defines the rows.
"""

import argparse
import json
import math
import statistics
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from inglenook.engines.hardware.cores import usable_cores
from inglenook.engines.llama.native.backends import attention_kernel, describe_processor
from tests.benchmarks import peers
from tests.benchmarks.common import workplace
from tests.benchmarks.models import MODELS, add_models_argument
from tests.benchmarks.rival_rows import DEFAULTS, OLLAMA, OURS, PEERS, ROWS, TUNED, Contest
from tests.benchmarks.time_slices import in_slices

# Student's t for a 95% interval, by the number of rounds.
_T = {2: 12.71, 3: 4.3, 4: 3.18, 5: 2.78, 6: 2.57, 8: 2.36, 11: 2.23, 16: 2.13, 31: 2.04}


def memory_bandwidth():
    """Bytes a second, with every core reading an array of its own that no cache can hold."""
    arrays = [np.ones(2**31 // 8 // usable_cores(), "i4") for _ in range(usable_cores())]
    times = []
    with ThreadPoolExecutor(len(arrays)) as pool:
        for _ in range(8):
            began = time.perf_counter()
            list(pool.map(np.max, arrays))
            times.append(time.perf_counter() - began)
    return sum(array.nbytes for array in arrays) / min(times)


def rounds_of(row, contest, options):
    """The sides take turns, and each round begins with another, until the time is up."""
    deadline = time.monotonic() + options.seconds
    turns = list(row.prepare(contest).items())
    for number in range(min(options.rounds, row.most_rounds)):
        began, first = time.monotonic(), number % len(turns)
        in_order = dict(turns[first:] + turns[:first])
        if row.is_sliced and not options.whole_turns:
            yield in_slices(in_order, contest.servers)
        else:
            yield {side: measure() for side, measure in in_order.items()}
        if 2 * time.monotonic() - began > deadline:
            return


def measure(options):
    program = options.llama_server or peers.built("llama-server")
    setting = {
        "machine": f"{describe_processor()}, {usable_cores()} threads",
        "kernel": attention_kernel()[:12],
        "bandwidth": memory_bandwidth(),
    }
    paths = {name: MODELS[name]() for name in options.models}
    with workplace(display=any(ROWS[name].needs_window for name in options.rows)) as folder:
        for model, name in ((m, r) for m in paths for r in options.rows if ROWS[r].suits(m)):
            with ExitStack() as stack:
                programs = program, options.ollama
                contest = Contest(model, paths[model], options.peers, programs, folder, stack)
                for values in rounds_of(ROWS[name], contest, options):
                    record = {"model": model, "row": name, "values": values, **setting}
                    with options.results.open("a", encoding="utf-8") as file:
                        print(json.dumps(record | contest.notes), file=file)


def against(peer, row, records):
    """The geometric mean of the rounds' ratios, its 95% interval as a share, and the rounds."""
    sign = -1 if row.unit == "s" else 1
    pairs = [r["values"] for r in records if r["values"].get(peer) and r["values"][OURS]]
    logs = [sign * math.log(values[OURS] / values[peer]) for values in pairs]
    if len(logs) < 2:
        return (math.exp(logs[0]), None, 1) if logs else None
    t = _T[max(count for count in _T if count <= len(logs))]
    margin = t * statistics.stdev(logs) / len(logs) ** 0.5
    return math.exp(statistics.mean(logs)), math.expm1(margin), len(logs)


def verdict(comparison, target=None):
    if not comparison:
        return ""
    ratio, margin, rounds = comparison
    text = f"{ratio:.2f}×" + (f" ± {margin:.0%}" if margin is not None else "") + f", n = {rounds}"
    if target is None:
        return text
    return f"{text} (≥ {target})" if ratio >= target else f"**{text}, missed** (≥ {target})"


def memory_verdict(ours, peer):
    most = 1.05 * peer + 200
    text = f"{ours / peer:.2f}×"
    return (
        f"{text} (≤ {most:,.0f} MB)" if ours <= most else f"**{text}, missed** (≤ {most:,.0f} MB)"
    )


def line_of(model, row, records):
    def middle(side):
        values = [r["values"][side] for r in records if r["values"].get(side)]
        return statistics.median(values) if values else None

    medians = {side: middle(side) for side in (OURS, *PEERS)}
    cells = [f"{v:,.0f}" if v and v >= 100 else f"{v:.3g}" if v else "" for v in medians.values()]
    usual, tuned, ollama = (against(peer, row, records) for peer in (DEFAULTS, TUNED, OLLAMA))
    to_defaults, to_best = row.targets(model)
    if row.unit == "MB":
        cells.append(memory_verdict(medians[OURS], medians[DEFAULTS]) if usual else "")
    else:
        cells.append(verdict(usual, to_defaults))
    # The best flags for a row are whichever set does better on it, the defaults included.
    best = min(usual, tuned, key=lambda each: each[0]) if usual and tuned else None
    cells += verdict(best, to_best), verdict(ollama)
    read = records[-1].get("token_bytes")
    bandwidth = statistics.median(record["bandwidth"] for record in records)  # It varies by run.
    cells.append(f"{medians[OURS] * read / bandwidth:.0%}" if read else "")
    return f"| {row.title}, {row.unit} | {' | '.join(cells)} |"


def print_tables(records):
    bandwidth = statistics.median({record["bandwidth"] for record in records})
    for machine, kernel in sorted({(record["machine"], record["kernel"]) for record in records}):
        print(f"{machine}; memory reads {bandwidth / 1e9:.1f} GB/s; kernel {kernel or 'none'}.")
    grouped = defaultdict(lambda: defaultdict(list))
    for record in records:
        grouped[record["model"]][record["row"]].append(record)
    titles = "Work", "Inglenook", "llama-server", "Its other flags", "Ollama"
    titles += "Against the defaults", "Against the best flags", "Against Ollama", "Of the limit"
    for model, rows in grouped.items():
        print(f"\n**{model}**\n\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}")
        for name in (name for name in ROWS if name in rows):
            print(line_of(model, ROWS[name], rows[name]))
        remarks = {k: v for r in records if r["model"] == model for k, v in r["remarks"].items()}
        print("".join(f"\n{subject}: {remark}." for subject, remark in remarks.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the file that rounds are added to, as JSONL")
    add_models_argument(parser)
    parser.add_argument("--rows", nargs="*", choices=ROWS, default=list(ROWS), help="none to print")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--seconds", type=float, default=240, help="for each row, with its set-up")
    parser.add_argument("--rounds", type=int, default=30, help="at most, for each row")
    parser.add_argument("--whole-turns", action="store_true", help="never pause a server")
    parser.add_argument("--llama-server", help="a build to use; by default one is made with cmake")
    parser.add_argument("--ollama", help="the program; without it Ollama is left out")
    options = parser.parse_args()
    if options.rows:
        measure(options)
    print_tables(list(map(json.loads, options.results.read_text("utf-8").splitlines())))


if __name__ == "__main__":
    main()
