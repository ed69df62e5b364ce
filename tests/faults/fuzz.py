"""Feeds mutated input to our own parsers. Anything but a result or a refusal is a find."""

import argparse
import os
import random
import signal
import tempfile
import time
import traceback
from contextlib import closing, suppress
from pathlib import Path

from inglenook.chat.services import Services
from inglenook.core.errors import UserError
from inglenook.server.errors import ApiError
from tests.faults import file_parsers, reply_parsers, text_parsers
from tests.support.bad_files import cap_memory
from tests.support.helpers import isolated_home

GROUPS = (
    file_parsers.models,
    file_parsers.attachments,
    file_parsers.imports,
    file_parsers.configuration,
    text_parsers.answers,
    text_parsers.rules,
    text_parsers.requests,
    text_parsers.small_texts,
    reply_parsers.replies,
)
SLOW_S = 2  # Of processor time, which other programs don't use up.


class SlowError(BaseException):
    """Not an Exception, which a reader would report as a damaged file."""


def _give_up(*_):
    raise SlowError


def fuzz(name, attempt, seconds, first_seed):
    finds, seed, taken, deadline = {}, first_seed, 0, time.process_time() + seconds
    while time.process_time() < deadline:
        try:
            signal.setitimer(signal.ITIMER_PROF, SLOW_S)
            with suppress(UserError, ApiError):
                attempt(random.Random(seed))
                taken += 1
        except (Exception, SlowError) as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            place = traceback.extract_tb(error.__traceback__)[-1]
            finds.setdefault(
                (place.filename, place.lineno), (seed, traceback.format_exc(-4, False))
            )
        signal.setitimer(signal.ITIMER_PROF, 0)
        seed += 1
    print(f"{name}: {seed - first_seed:,} inputs, {taken:,} taken, {len(finds)} finds", flush=True)
    for seed, trace in finds.values():
        lines = (line[:200] for line in trace.splitlines() if line.strip(" ^~"))
        print(f"seed {seed}:", *(ascii(line)[1:-1] for line in lines), sep="\n")
    return len(finds) + (not taken)  # Or its good input is no longer good.


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15, help="for each parser")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="as they are printed")
    options, finds = parser.parse_args(), 0
    signal.signal(signal.SIGPROF, _give_up)
    cap_memory()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(isolated_home(Path(folder)), INGLENOOK_HOME=f"{folder}/home")
        with closing(Services()) as services:
            for group in GROUPS:
                for name, attempt in group(Path(folder), services).items():
                    if not options.only or name in options.only:
                        finds += fuzz(name, attempt, options.seconds, options.seed)
    return finds


if __name__ == "__main__":
    raise SystemExit(bool(main()))
