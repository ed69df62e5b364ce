"""Shorthands that tests of several layers share."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from threading import Event as Cancel

import psutil

from inglenook.core.events import Delta, ReasoningDelta, TextDelta
from inglenook.core.files.folders import settings_file
from inglenook.core.jobs import Job, Priority
from inglenook.core.messages import Message, Request
from inglenook.core.settings.table import resolve_chat, resolve_model
from inglenook.engines.files.detection import engine_for
from inglenook.engines.model_spec import ModelSpec
from inglenook.library.servers import Servers
from inglenook.processes.child import drain
from inglenook.runtime.scheduler import Scheduler
from inglenook.storage.preferences import Preferences
from tests.support import forking

INGLENOOK = [sys.executable, "-m", "inglenook"]
PATIENCE_S = 120
_REQUEST_FIELDS = (
    "raw",
    "assistant_prefill",
    "answer_now",
    "logprobs",
    "chat_id",
    "disk_bytes",
    "forced_tokens",
)


def inglenook(*arguments, status=0, stdin=b"", **options):
    """Run a command as a user would. It must never show a traceback."""
    arguments, environment = list(map(str, arguments)), options.get("env", os.environ)
    if arguments and options.keys() <= {"env"} and forking.can_fork(environment):
        done = forking.run_command(arguments, stdin, environment, timeout=600)
    else:
        done = subprocess.run(
            [*INGLENOOK, *arguments], input=stdin, capture_output=True, timeout=600, **options
        )
    done.stdout, done.stderr = (
        output.decode().replace(os.linesep, "\n") for output in (done.stdout, done.stderr)
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert "unexpected error" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def isolated_home(folder):
    """An environment in which none of the user's models or tokens is found."""
    overrides = (
        "OLLAMA_MODELS",
        "LLAMA_CACHE",
        "HF_HUB_CACHE",
        "HUGGINGFACE_HUB_CACHE",
        "HF_TOKEN",
    )
    return {
        **dict.fromkeys(overrides, ""),
        **dict.fromkeys(("HOME", "USERPROFILE"), str(folder)),
        "XDG_DATA_HOME": str(folder / ".local/share"),
        "XDG_CONFIG_HOME": str(folder / ".config"),
        "XDG_CACHE_HOME": str(folder / ".cache"),
        "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(folder / ".local/share"),
        "WIN_PD_OVERRIDE_APPDATA": str(folder / ".config"),
        "HF_HOME": str(folder / ".cache/huggingface"),
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        "INGLENOOK_MIRROR": "http://mirror.invalid",
    }


def listed(*flags):
    return json.loads(inglenook("models", "--json", *flags).stdout)


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


def child_processes(pid=None):
    """The app's own, in the process `pid` or in this one."""
    server, found = None if pid else forking.server_pid(), []
    for child in psutil.Process(pid).children(recursive=bool(server)):
        with suppress(psutil.NoSuchProcess, OSError):  # Wine's error for one that is ending.
            spawned = child.ppid() == (pid or os.getpid()) and "spawn_main" in str(child.cmdline())
            if (spawned or child.ppid() == server) and child.status() != "zombie":
                found.append(child)
    return found


def request(*texts, **options):
    """A chat whose turns alternate, starting with the user's."""
    extras = {key: options.pop(key) for key in _REQUEST_FIELDS if key in options}
    if options.pop("api", False):
        extras |= {"cache_scope": "api", "may_trim": False}
    roles = ("user", "assistant")
    messages = tuple(Message(roles[n % 2], text) for n, text in enumerate(texts))
    return Request(messages, resolve_chat(options), **extras)


def events_of(scheduler, spec, asked, cancel=None):
    """Those of a job with one request, out of their envelopes."""
    job = Job.of(asked, priority=Priority.API if asked.cache_scope == "api" else Priority.USER)
    with closing(scheduler.generate(spec, job, cancel or Cancel())) as stream:
        yield from (envelope.event for envelope in stream)


class Answer:
    def __init__(self, events):
        self.events = list(events)
        self.pieces = [event for event in self.events if isinstance(event, Delta)]
        self.text, self.reasoning = (
            "".join(event.text for event in self.events if isinstance(event, kind))
            for kind in (TextDelta, ReasoningDelta)
        )
        self.finish = self.events[-1]
        self.reason, self.usage = self.finish.reason, self.finish.usage


class Talker:
    def __init__(self, path, settings):
        self.scheduler = Scheduler(preferences := Preferences(settings_file()))
        settings = resolve_model(settings)
        if isinstance(path, str):
            model = Servers(preferences).find(path)
            self.spec = ModelSpec(model.path, settings, model.engine, model.server)
        else:
            self.spec = ModelSpec(path, settings, engine_for(path))

    def events(self, asked, cancel=None):
        return events_of(self.scheduler, self.spec, asked, cancel)

    def prompt(self, *texts, **options):
        job = self.scheduler.prompt(self.spec, request(*texts, **options), Cancel())
        return drain(job, lambda _event: None)

    def ask(self, *texts, **options):
        return Answer(self.events(request(*texts, **options)))


@contextmanager
def talking_to(path, **settings):
    """The real engine, in its child process."""
    talker = Talker(path, settings)
    try:
        yield talker
    finally:
        talker.scheduler.unload()


def add_chat(history, *texts, title="A chat", **fields):
    chat = history.chats.create(title, fields.pop("settings", {}))
    parent = None
    with history.transaction(write=True):
        for number, text in enumerate(texts):
            parent = history.messages.add(
                chat.id, parent, ("user", "assistant")[number % 2], text
            ).id
    return history.chats.change(chat.id, **fields)


def files_holding(folder, word):
    """In UTF-8 or UTF-16, and also in a file's name."""
    marks = word.encode(), word.encode("utf-16-le")
    files = (path for path in folder.rglob("*") if path.is_file())
    return [p.name for p in files if word in p.name or any(m in p.read_bytes() for m in marks)]


def shown_texts(history, chat_id):
    return [m.text for m in history.messages.branch(history.chats.get(chat_id).leaf_id)]
