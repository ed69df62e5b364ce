"""SIGKILLs the app or one of its children at seeded moments, and checks what is left each time."""

import argparse
import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import psutil

from tests.faults import works
from tests.support import forking
from tests.support.helpers import PATIENCE_S, isolated_home, wait_until
from tests.support.hub import Hub
from tests.support.systems import ON_WINDOWS
from tests.support.tiny_models import endless_model

KINDS = (
    works.ChattingInTheWindow,
    works.ChattingOnTheCommandLine,
    works.BusySlots,
    works.CallingTools,
    works.WritingFiles,
    works.SeeingPictures,
    works.Indexing,
    works.Importing,
    works.Downloading,
    works.Converting,
    works.Migrating,
    works.MigratingAttachments,
    works.Repairing,
)
# Python prints this in a child whose parent was killed between starting it and sending its work.
_ORPHANED_AT_START = re.compile(r"Traceback .*\n(  .*\n)*  .* in spawn_main\n(  .*\n)*EOFError.*")


@dataclass
class Run:
    events: list = field(default_factory=list)  # Each with the time when it was printed.
    victim: str | None = None  # Whom the fault hit, if it came in time.
    took_s: float = 0
    struck_at: float = 0
    status: int = 0
    stderr: str = ""


def _strays(app, work):
    """An MCP server has a session of its own, but names a file of this work."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            # Windows has no sessions, but there an orphan keeps its parent's id.
            leader = process.ppid() if ON_WINDOWS else os.getsid(process.pid)
            is_ours = leader == app.pid or f"{work.folder}{os.sep}" in " ".join(process.cmdline())
            if is_ours and process.status() != "zombie":
                yield process


def interrupt(work, delay_s, strike):
    """Runs the work from an empty data folder. `strike` takes its process, and names the victim."""
    shutil.rmtree(work.home, ignore_errors=True)
    command, run = list(map(str, work.prepare())), Run()
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "start_new_session": True}
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, stderr=errors, **options) as app,
    ):

        def watch():
            for line in app.stdout:
                if line.startswith(b"{") and line.endswith(b"\n"):
                    run.events.append((time.monotonic(), event := json.loads(line)))
                    work.on_event(event)

        (watcher := threading.Thread(target=watch)).start()
        try:
            while not work.has_begun(run.events) and app.poll() is None:
                time.sleep(0.0003 if work.lasts_s else 0.002)
            began = time.monotonic()
            try:
                app.wait(delay_s)
            except subprocess.TimeoutExpired:
                run.victim = strike(app)
            run.struck_at = time.monotonic()
            # Indexing has the lowest priority, and gets little of a busy computer.
            run.took_s, run.status = run.struck_at - began, app.wait(5 * PATIENCE_S)
        finally:
            app.kill()
        wait_until(lambda: not any(_strays(app, work)))
        watcher.join()
        errors.seek(0)
        run.stderr = errors.read()
    assert run.victim or run.status == 0, run.stderr
    return run


def check(work, run):
    if not isinstance(work, works.Repairing):
        _assert_sound(work.home)
    work.check(run.events, run.struck_at)
    _assert_sound(work.home)
    said = _ORPHANED_AT_START.sub("", run.stderr) if run.victim == "app" else run.stderr
    said += "".join(log.read_text() for log in work.home.glob("logs/*"))
    assert "Traceback" not in said, said
    assert "unexpected error" not in said, said


def _assert_sound(home):
    for database in (*home.glob("chats.sqlite"), *home.glob("indexes/*/index.sqlite")):
        with closing(sqlite3.connect(database)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert not db.execute("PRAGMA foreign_key_check").fetchall()


def kill(work, delay_s, rng, share_of_children=0.4):
    def strike(app):
        with suppress(psutil.Error):
            children = filter(_does_the_work, psutil.Process(app.pid).children())
            if rng.random() < share_of_children and (children := list(children)):
                rng.choice(children).kill()
                return "child"
        app.kill()
        return "app"

    check(work, run := interrupt(work, delay_s, strike))
    return run


def _does_the_work(child):
    """An engine, a reader or an MCP server, rather than a process that only cleans up."""
    return any(name in str(child.cmdline()) for name in ("spawn_main", "mcp_server"))


def at_random(attempt, work, count, seed, longest_s=None):
    """Counts the faults by victim. The environment must name `work.home` and its hub."""
    rng, victims = random.Random(seed), Counter()
    longest_s = longest_s or work.lasts_s or attempt(work, PATIENCE_S, rng).took_s
    # Unless something marks the beginning, the first third goes to starting Python.
    earliest = 0 if work.first_file or work.first_event else 0.3
    for _ in range(10 * count + 10):
        if victims.total() == count:
            break
        if (run := attempt(work, longest_s * rng.uniform(earliest, 1), rng)).victim:
            victims[run.victim] += 1
        else:
            longest_s = run.took_s
    assert victims.total() == count
    return victims


def read_options(description, flag, default, kinds):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(flag, dest="count", type=int, default=default, help="in all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=[kind.__name__ for kind in kinds])
    parser.add_argument("--within", type=float, help="seconds; by default the whole work is timed")
    options = parser.parse_args()
    options.kinds = [kind for kind in kinds if not options.only or kind.__name__ in options.only]
    return options


@contextmanager
def each_work(folder, options):
    """Each kind of work, with a function that runs its share of the attempts."""

    def each():
        for number, kind in enumerate(options.kinds):
            (own := folder / kind.__name__).mkdir()
            work = kind(own, hub, model)
            os.environ["INGLENOOK_HOME"] = str(work.home)
            count = len(range(number, options.count, len(options.kinds)))
            fields = {"count": count, "seed": options.seed, "longest_s": options.within}
            yield work, partial(at_random, work=work, **fields)

    with closing(Hub()) as hub:
        os.environ.update(isolated_home(folder), HF_ENDPOINT=hub.url, NO_PROXY="127.0.0.1")
        forking.start()
        model = endless_model(folder / "ticking.gguf")
        yield each()


def main():
    options = read_options(__doc__, "--kills", 300, KINDS)
    with tempfile.TemporaryDirectory() as folder, each_work(Path(folder), options) as each:
        for work, repeat in each:
            victims, loss_s = repeat(kill), max(work.losses_s, default=0)
            print(f"{type(work).__name__}: {dict(victims)}; lost {loss_s:.2f} s", flush=True)
            assert loss_s <= 1


if __name__ == "__main__":
    main()
