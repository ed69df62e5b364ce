"""SIGKILLs the app or its child at seeded moments, and checks what is left each time."""

import argparse
import json
import os
import random
import shutil
import sqlite3
import subprocess
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

from inglenook.storage.history import History
from tests.faults import puppet
from tests.storage.test_released_formats import RELEASED, assert_holds
from tests.support.exports import chatgpt_chat
from tests.support.helpers import (
    INGLENOOK,
    PATIENCE_S,
    add_chat,
    child_processes,
    inglenook,
    isolated_home,
    listed,
    wait_until,
)
from tests.support.hub import Hub
from tests.support.safetensors_folders import write_folder
from tests.support.systems import ON_WINDOWS
from tests.support.tiny_models import endless_model


class Work:
    """`prepare` gives a command for an empty data folder, and `check` looks at what it left."""

    # For work that is over in a blink: the file that shows it has begun, and how long it takes.
    begun = None

    def __init__(self, folder, hub, model):
        self.folder, self.hub, self.model = folder, hub, model
        self.home, self.worst_loss_s = folder / "home", 0

    def history(self):
        return closing(History(self.home / "chats.sqlite"))


class ChattingInTheWindow(Work):
    def prepare(self):
        return puppet.command(self.model, 2, 1200)

    def check(self, events, killed_at):
        turns = []
        for when, event in events:
            if event["type"] == "sent":
                turns.append((event["text"], []))
            elif event["type"] == "text":
                turns[-1][1].append((when, event["text"]))
        with self.history() as history:
            history.messages.recover()
            stored = [m for chat in history.chats.all() for m in history.messages.tree(chat.id)]
        assert not any(message.unfinished for message in stored)
        for question, pieces in turns:
            (asked,) = (message for message in stored if message.text == question)
            (rest,) = (message.text for message in stored if message.parent_id == asked.id)
            for when, text in pieces:
                if not rest.startswith(text):
                    self.worst_loss_s = max(self.worst_loss_s, killed_at - when)
                    assert text.startswith(rest)  # Only its end is missing.
                    break
                rest = rest.removeprefix(text)


class ChattingOnTheCommandLine(ChattingInTheWindow):
    def prepare(self):
        flags = ("--chat", "new", "--json", "--speculate", "off", "--max-tokens", 700)
        return [*INGLENOOK, "run", self.model, "Count 茶", *flags]

    def check(self, events, killed_at):
        sent = [(0, {"type": "sent", "text": "Count 茶"})] if events else []
        super().check(sent + events, killed_at)


class Importing(Work):
    CHATS = 2000

    def prepare(self):
        self.file = self.folder / "conversations.json"
        self.file.write_text(json.dumps([chatgpt_chat(f"c{n}") for n in range(self.CHATS)]))
        return [*INGLENOOK, "import", self.file]

    def check(self, *_):
        with self.history() as history:
            counts = history.messages.counts()
            assert len(counts) == len(history.chats.all())
            assert set(counts.values()) - {3} == set()
            inglenook("import", self.file)
            assert list(history.messages.counts().values()) == [3] * self.CHATS


class Downloading(Work):
    def prepare(self):
        self.hub.repos.setdefault("a/b", {"m-Q8_0.gguf": self.model.read_bytes()})
        return [*INGLENOOK, "pull", "a/b"]

    def check(self, *_):
        for finished in (False, True):
            if finished:
                inglenook("pull", "a/b")
            whole = [Path(m["path"]).read_bytes() == self.model.read_bytes() for m in listed()]
            assert whole == [True] or not (whole or finished)
        files = (path for path in (self.home / "models").rglob("*") if path.is_file())
        assert sum(path.stat().st_size > 1000 for path in files) == 1


class Converting(Work):
    def prepare(self):
        if not (source := self.folder / "weights").exists():
            write_folder(source, num_hidden_layers=24)
        self.target = self.home / "models/Converted/m-Q8_0.gguf"
        self.target.parent.mkdir(parents=True)
        self.arguments = ("convert", source, "-o", self.target, "--quant", "Q8_0")
        return [*INGLENOOK, *self.arguments]

    def check(self, *_):
        left = self.target.read_bytes() if self.target.exists() else None
        assert len(listed()) == (left is not None)
        inglenook(*self.arguments)
        assert left in (None, self.target.read_bytes())
        assert list(self.target.parent.iterdir()) == [self.target]


class Migrating(Work):
    begun = "chats.lock", 0.008

    def prepare(self):
        shutil.copytree(RELEASED / "1", self.home)
        return [*INGLENOOK, "chats"]

    def check(self, *_):
        with self.history() as history:
            assert_holds(history, self.home / "export.json")


class Repairing(Work):
    begun = "chats.rebuilding", 0.04

    def prepare(self):
        with self.history() as history:
            self.chats = [add_chat(history, "Tea?", "Yes.") for _ in range(5)]
            history.back_up(threading.Event())
            self.chats.append(add_chat(history, "In no backup?", "No."))
        path = self.home / "chats.sqlite"
        self.ruined = b"\xff" * 4096 + path.read_bytes()[4096:]
        path.write_bytes(self.ruined)
        return [*INGLENOOK, "chats"]

    def check(self, *_):
        with self.history() as history:
            assert history.chats.all() == self.chats[::-1]
        assert [path.read_bytes() for path in self.home.glob("damaged/*.sqlite")] == [self.ruined]
        assert not [*self.home.glob("chats.salvaging"), *self.home.glob("chats.rebuil*")]


KINDS = (
    ChattingInTheWindow,
    ChattingOnTheCommandLine,
    Importing,
    Downloading,
    Converting,
    Migrating,
    Repairing,
)


def _still_running(app):
    """Windows has no sessions, but there an orphan keeps its parent's id."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            leader = process.ppid() if ON_WINDOWS else os.getsid(process.pid)
            if leader == app.pid and process.status() != "zombie":
                return True
    return False


def _attempt(work, delay_s, prefers_child=False):
    """Returns whom it hit, if it came in time, and how long the program ran."""
    shutil.rmtree(work.home, ignore_errors=True)
    command, events, victim = list(map(str, work.prepare())), [], None
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(command, **options) as app:

        def watch():
            for line in app.stdout:
                if line.startswith(b"{") and line.endswith(b"\n"):
                    events.append((time.monotonic(), json.loads(line)))

        (watcher := threading.Thread(target=watch)).start()
        while work.begun and not (work.home / work.begun[0]).exists() and app.poll() is None:
            time.sleep(0.0003)
        began = time.monotonic()
        try:
            assert app.wait(delay_s) == 0
        except subprocess.TimeoutExpired:
            with suppress(psutil.Error):
                child = next(iter(child_processes(app.pid)), None) if prefers_child else None
                (child or app).kill()
                victim = "child" if child else "app"
        ended = time.monotonic()
        app.wait(PATIENCE_S)
        wait_until(lambda: not _still_running(app))
        watcher.join()
    if (database := work.home / "chats.sqlite").exists() and not isinstance(work, Repairing):
        _assert_sound(database)
    work.check(events, ended)
    if database.exists():
        _assert_sound(database)
    logs = "".join(log.read_text() for log in work.home.glob("logs/*"))
    assert "Traceback" not in logs, logs
    return victim, ended - began


def _assert_sound(database):
    with closing(sqlite3.connect(database)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert not db.execute("PRAGMA foreign_key_check").fetchall()


def kill_at_random(work, kills, seed, share_of_children=0.4):
    """Counts the kills by victim. The environment must name `work.home` and its hub."""
    rng, victims = random.Random(seed), Counter()
    longest = work.begun[1] if work.begun else _attempt(work, PATIENCE_S)[1]
    for _ in range(10 * kills + 10):
        if victims.total() == kills:
            break
        # The first third goes to starting Python.
        delay_s = longest * rng.uniform(0 if work.begun else 0.3, 1)
        victim, took = _attempt(work, delay_s, prefers_child=rng.random() < share_of_children)
        if victim:
            victims[victim] += 1
        else:
            longest = took
    return victims


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, closing(Hub()) as hub:
        folder = Path(name)
        os.environ.update(isolated_home(folder), INGLENOOK_HOME=str(folder / "home"))
        os.environ.update(HF_ENDPOINT=hub.url, NO_PROXY="127.0.0.1")
        model = endless_model(folder / "ticking.gguf")
        for number, kind in enumerate(KINDS):
            work = kind(folder, hub, model)
            share = len(range(number, options.kills, len(KINDS)))
            victims = kill_at_random(work, share, options.seed)
            assert victims.total() == share
            print(f"{kind.__name__}: {dict(victims)}; lost {work.worst_loss_s:.2f} s", flush=True)
            assert work.worst_loss_s <= 1


if __name__ == "__main__":
    main()
