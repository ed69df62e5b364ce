"""Kinds of work that `kills` and `full_disks` interrupt, and what each must leave whole."""

import hashlib
import json
import os
import shutil
import sqlite3
import threading
import zipfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx2 as httpx

from inglenook.core.messages import Image, Text
from inglenook.storage.exporters.own_json import json_document
from inglenook.storage.history import History
from tests.faults import puppet
from tests.storage.test_released_formats import RELEASED, assert_holds, only_fields_of
from tests.support.calling_models import calling_model
from tests.support.exports import chatgpt_chat
from tests.support.helpers import INGLENOOK, PATIENCE_S, add_chat, inglenook, json_lines, listed
from tests.support.projects import notes
from tests.support.safetensors_folders import write_folder
from tests.support.seeing_models import picture, seeing_model
from tests.support.shaped_models import random_model
from tests.support.tools import OwnServer


class Work:
    """`prepare` gives a command for an empty data folder, and `check` looks at what it left."""

    # What shows that the part of interest has begun: a file in the data folder, or an event's type.
    first_file = first_event = None
    lasts_s = None  # For a part that is over in a blink, and so can't be timed from outside.

    def __init__(self, folder, hub, model):
        self.folder, self.hub, self.model = folder, hub, model
        self.home = folder / "home"
        self.losses_s = []  # How long before the fault each lost piece had been shown.

    def has_begun(self, events):
        if self.first_event:
            return any(event["type"] == self.first_event for _, event in events)
        return not self.first_file or (self.home / self.first_file).exists()

    def on_event(self, event):
        """For work that has clients."""

    def history(self):
        return closing(History(self.home / "chats.sqlite"))

    def stored(self):
        with self.history() as history:
            history.messages.recover()
            stored = [m for chat in history.chats.all() for m in history.messages.tree(chat.id)]
        assert not any(message.unfinished for message in stored)
        return stored

    def compare(self, rest, pieces, struck_at):
        for when, text in pieces:
            if not rest.startswith(text):
                self.losses_s.append(struck_at - when)
                assert text.startswith(rest)  # Only its end is missing.
                break
            rest = rest.removeprefix(text)


class ChattingInTheWindow(Work):
    def prepare(self):
        return puppet.command(self.model, 2, 1200)

    def check(self, events, struck_at):
        turns, stored = defaultdict(list), self.stored()
        for when, event in events:
            if event["type"] in ("sent", "text"):
                turns[event["question"]].append((when, event.get("text", "")))
        for question, pieces in turns.items():
            (asked,) = (message for message in stored if message.text == question)
            (answer,) = (message for message in stored if message.parent_id == asked.id)
            self.compare(answer.text, pieces, struck_at)


class BusySlots(ChattingInTheWindow):
    """Three chats of the window and two API clients share the model."""

    first_event, TOKENS = "sent", 450

    def prepare(self):
        self.clients, self.replies = ThreadPoolExecutor(2), []
        return puppet.command(self.model, 3, self.TOKENS, "--at-once", "--serve")

    def on_event(self, event):
        if event["type"] == "serving":
            self.replies += [self.clients.submit(self._stream, event["address"]) for _ in "ab"]

    def _stream(self, address):
        body = {"model": str(self.model), "messages": [{"role": "user", "content": "Count"}]}
        body |= {"stream": True, "max_tokens": self.TOKENS // 2, "speculate": "off"}
        with suppress(httpx.NetworkError, httpx.RemoteProtocolError):
            return httpx.post(f"{address}/chat/completions", json=body, timeout=PATIENCE_S).text
        return ""

    def check(self, events, struck_at):
        with self.clients:
            for text in (reply.result() for reply in self.replies):
                # A client can tell a cut answer from a whole one.
                assert "[DONE]" not in text or text.count(" tock") == self.TOKENS // 6
        super().check(events, struck_at)


class ChattingOnTheCommandLine(Work):
    def prepare(self):
        return self.asking(self.model, "--speculate", "off", "--max-tokens", 700)

    def asking(self, model, *flags):
        return [*INGLENOOK, "run", model, "Count 茶", "--chat", "new", "--json", *flags]

    def check(self, events, struck_at):
        """Returns the question and its answer, if they were stored."""
        if not (stored := self.stored()):
            assert events == []
            return None, None
        question, answer = stored
        assert question.text == "Count 茶"
        pieces = [(when, event["text"]) for when, event in events if event["type"] == "text"]
        texts = (part.text for part in answer.parts if isinstance(part, Text))
        self.compare("".join(texts), pieces, struck_at)
        kept = {result.call_id: result.text for result in answer.results}
        for when, event in events:
            if event["type"] == "tool_result":
                self.compare(kept.get(event["id"], ""), [(when, event["text"])], struck_at)
        return question, answer


class CallingTools(ChattingOnTheCommandLine):
    """An MCP server counts the calls that reach it. None may be missing from the chat, or rerun."""

    first_event, CALLS = "tool_call", 12

    def prepare(self):
        self.server = OwnServer(self.folder)
        self.server.notes.unlink(missing_ok=True)
        return self.calling("--mcp", self.server.json)

    def call(self, number):
        return "append", {"text": f"Entry {number}"}

    def count_runs(self, _answer):
        return len(self.server.calls)

    def calling(self, *flags):
        self.flags = (*flags, "--approve", "all")
        first, *steps = ([self.call(number)] for number in range(self.CALLS))
        if not (model := self.folder / "calling.gguf").exists():
            calling_model(model, first, steps=steps, before="Let me see. ")
        return self.asking(model, *self.flags)

    def check(self, events, struck_at):
        _, answer = super().check(events, struck_at)
        runs = self.count_runs(answer)
        if not answer:
            assert runs == 0
            return
        assert sum(not result.is_error for result in answer.results) <= runs <= len(answer.calls)
        if runs and answer.ending != "stop":
            insisting = self.folder / "insisting.gguf"
            calling_model(insisting, [self.call(runs - 1)], forever=True)
            resume = ("--chat", answer.chat_id, "--resume", "--json", *self.flags)
            shown = json_lines(inglenook("run", insisting, *resume).stdout)
            assert any(event["type"] == "tool_call" for event in shown)
            assert self.count_runs(answer) == runs


class WritingFiles(CallingTools):
    """Each call adds a line to a large file, so one that ran twice or in part shows."""

    START = "Tea and 茶, line after line.\n" * 20_000

    def prepare(self):
        shutil.rmtree(granted := self.folder / "granted", ignore_errors=True)
        granted.mkdir()
        self.file = granted / "log.txt"
        self.file.write_text(self._after(0), "utf-8")
        return self.calling("--folder", granted)

    def call(self, number):
        return "edit_file", {"path": "log.txt", "old": "END", "new": f"Entry {number}\nEND"}

    def _after(self, runs):
        return self.START + "".join(f"Entry {number}\n" for number in range(runs)) + "END\n"

    def count_runs(self, answer):
        runs = (text := self.file.read_text("utf-8")).count("Entry")
        if answer and answer.ending == "stop":  # It may have gone on after a write that failed.
            added = [json.loads(call.arguments)["new"][:-3] for call in answer.calls]
            done = (line for line, r in zip(added, answer.results, strict=True) if r.change)
            is_whole = text == self.START + "".join(done) + "END\n"
        else:
            is_whole = text == self._after(runs)
        assert is_whole, text[-200:]  # A failed comparison of such texts would take minutes.
        assert [p.name for p in self.file.parent.glob("[!.]*")] == ["log.txt"]
        with self.history() as history:
            for change in (r.change for r in (answer.results if answer else ()) if r.change):
                assert history.blobs.get(change.before)  # So it can be undone.
        return runs


class SeeingPictures(ChattingOnTheCommandLine):
    first_file, PICTURES = "blobs", 4

    def prepare(self):
        self.seer, self.projector = seeing_model(self.folder / "seer")
        flags = ["--projector", self.projector, "--seed", 1, "--max-tokens", 150]
        for seed in range(self.PICTURES):
            (path := self.folder / f"{seed}.png").write_bytes(picture(seed, (160, 120)).data)
            flags += ["--attach", path]
        return self.asking(self.seer, *flags)

    def check(self, events, struck_at):
        question, _ = super().check(events, struck_at)
        for blob in self.home.glob("blobs/[!.]*"):
            assert hashlib.sha256(blob.read_bytes()).hexdigest() == blob.name
        if not question:
            return
        pictures = [part for part in question.parts if isinstance(part, Image)]
        assert len(pictures) == self.PICTURES
        assert all((self.home / "blobs" / each.sha256).exists() for each in pictures)
        # What is left in the cache must not change the next answer.
        shutil.rmtree(uncached := self.folder / "uncached", ignore_errors=True)
        shutil.copytree(self.home, uncached, ignore=shutil.ignore_patterns("cache"))
        more = ("run", self.seer, "More", "--chat", question.chat_id, "--max-tokens", 8)
        more += ("--projector", self.projector)
        afresh = inglenook(*more, env=os.environ | {"INGLENOOK_HOME": str(uncached)})
        assert inglenook(*more).stdout == afresh.stdout


class Indexing(Work):
    """After one more update, the index must be as if nothing had happened."""

    first_file = "indexes"

    def prepare(self):
        source, embedder = self.folder / "notes", self.folder / "embedder.gguf"
        self.arguments = ("project", "add", "Notes", source, "--embedder", embedder)
        if not source.exists():
            notes(source, filler=3)
            for number in range(60):
                (source / f"page{number}.html").write_text(f"<p>Tea number {number}</p>")
            random_model(embedder, metadata={"llama.pooling_type": 1})
            self.whole = self._updated()
            assert self.whole[0]["embedded"] == self.whole[0]["passages"] > 65
            shutil.rmtree(self.home)
        return [*INGLENOOK, *self.arguments]

    def _updated(self):
        inglenook(*self.arguments)
        (status,) = json.loads(inglenook("project", "list", "--json").stdout)
        found = json.loads(inglenook("project", "search", "Notes", "Spring tides", "--json").stdout)
        return status, found[0]["text"]

    def check(self, *_):
        assert (left := self._updated()) == self.whole, left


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
    first_file, lasts_s = "chats.lock", 0.008

    def prepare(self):
        shutil.copytree(RELEASED / "1", self.home)
        return [*INGLENOOK, "chats"]

    def check(self, *_):
        with self.history() as history:
            assert_holds(history, self.home / "export.json")


class MigratingAttachments(Work):
    """Format 2, with enough attachments that indexing them takes a while."""

    first_file, COPIES = "chats.lock", 1500

    def prepare(self):
        with zipfile.ZipFile(RELEASED / "used-2.zip") as archive:
            self.exported = json.loads(archive.read("printed.json"))["export"]
            self.home.mkdir()
            (self.home / "chats.sqlite").write_bytes(archive.read("data/chats.sqlite"))
        parts = json.dumps(
            [{"type": "attachment", "name": "a.txt", "text": "Oolong leaves. " * 60}]
        )
        with closing(sqlite3.connect(self.home / "chats.sqlite")) as db, db:
            db.execute(
                "INSERT INTO chat VALUES ('files', 'Files', 'files', 1, 1, NULL, '{}', 0, '', 0)"
            )
            db.executemany(
                "INSERT INTO message (chat_id, role, parts, created, details) "
                "VALUES ('files', 'user', ?, 1, '{}')",
                [(parts,)] * self.COPIES,
            )
        return [*INGLENOOK, "chats"]

    def check(self, *_):
        (found,) = json.loads(inglenook("chats", "--search", "oolong", "--json").stdout)
        assert found["messages"] == self.COPIES
        with self.history() as history:
            others = [chat for chat in history.chats.all() if chat.id != "files"]
            exported = json.loads("".join(json_document(history, others)))
        assert only_fields_of(self.exported, exported) == self.exported


class Repairing(Work):
    first_file, lasts_s = "chats.rebuilding", 0.04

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
