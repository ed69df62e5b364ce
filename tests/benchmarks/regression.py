"""Chatting and start-up in this checkout against an earlier revision, which takes turns with it."""

import argparse
import compileall
import itertools
import os
import subprocess
import time
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path

from tests.benchmarks.chat_client import ChatClient
from tests.benchmarks.common import (
    alternate,
    in_own_process,
    judge,
    let_memory_settle,
    show,
    workplace,
)
from tests.benchmarks.models import MODELS, add_models_argument
from tests.benchmarks.rival_rows import EDIT
from tests.support.helpers import INGLENOOK, json_lines
from tests.support.serving import serving

ROOT = Path(__file__).parents[2]
STORY = "Write a long story about a lighthouse keeper."
PASTE = "".join(
    f"On day {day} the keeper trimmed the lamp and wrote to the harbour. " for day in range(20)
)
TOKENS = 64


def check_out(revision, folder):
    folder.mkdir()
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", revision])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    compileall.compile_dir(folder / "app", quiet=1)
    return folder


class Revision:
    """One source tree with one model. It is used from outside, where revisions are alike."""

    def __init__(self, tree, home, model, stack):
        variables = {"PYTHONPATH": str(tree / "app"), "INGLENOOK_HOME": str(home)}
        self._where = {"cwd": tree, "env": os.environ | variables, "stderr": subprocess.DEVNULL}
        self._model, self._stack = model, stack
        self._numbers = itertools.count(1)  # They make each text new to the caches.
        self._long_chat = None

    def decoding(self):
        return self._run(STORY, TOKENS, "--seed", "1")["tokens_per_s"]

    def prefill(self):
        finish = self._run(f"{next(self._numbers)}. {PASTE}", 1)
        self._long_chat = finish["chat"]
        return finish["prompt_tokens"] / finish["ttft_s"]

    def reopening(self):
        if not self._long_chat:
            self.prefill()
        return 1000 * self._run("And what happened then?", 1, chat=self._long_chat)["ttft_s"]

    def edited_question(self):
        """The last question of a chat is changed and sent again."""
        client, past = self._served_chat
        question = f"{next(self._numbers)}. What did the keeper write?"
        return 1000 * client.ask(*past, question, tokens=2).ttft_s

    def edited_code(self):
        return self._run(EDIT, 2 * TOKENS, "--temperature", "0")["tokens_per_s"]

    def whole_command(self):
        let_memory_settle()
        began = time.perf_counter()
        self._run("Hello", 8, "--seed", "1")
        return 1000 * (time.perf_counter() - began)

    def window_decoding(self):
        arguments = self._model, STORY, TOKENS, 1
        return in_own_process("window_decoding", *arguments, **self._where)["rate"]

    def start_up(self, moment):
        began = time.time()
        reached = in_own_process("startup_probe", "inglenook", **self._where)[moment]
        time.sleep(0.3)  # For the engine process to notice that it is alone.
        return 1000 * (reached - began)

    @cached_property
    def _served_chat(self):
        address = self._stack.enter_context(serving(self._model, **self._where))
        client = ChatClient(address, str(self._model))
        past = PASTE, client.ask(PASTE, tokens=8).text
        client.ask(*past, "Who was the keeper?", tokens=2)
        return client, past

    def _run(self, prompt, tokens, *flags, chat="new"):
        options = ("--chat", chat, "--json", "--max-tokens", str(tokens), *flags)
        command = [*INGLENOOK, "run", self._model, prompt, *options]
        return json_lines(subprocess.check_output(command, text=True, **self._where))[-1]


# Each with its unit, and how many times it is measured in a round.
ROWS = {
    "decoding": (Revision.decoding, "tokens/s", 1),
    "prefill": (Revision.prefill, "tokens/s", 1),
    "reopening": (Revision.reopening, "ms", 1),
    "edited-question": (Revision.edited_question, "ms", 3),
    "edited-code": (Revision.edited_code, "tokens/s", 1),
    "short-answer": (Revision.whole_command, "ms", 1),
    "window-decoding": (Revision.window_decoding, "tokens/s", 1),
    "window-usable": (partial(Revision.start_up, moment="usable"), "ms", 2),
    "window-filled": (partial(Revision.start_up, moment="complete"), "ms", 2),
}
# Random weights copy no code, and the window is the same for every model.
_ONLY_ON_SMOLLM2 = ("edited-code", "window")


def compare(row, revisions, rounds):
    measure, unit, times = ROWS[row]
    contestants = {name: partial(measure, revision) for name, revision in revisions.items()}
    results = alternate(rounds * times, **contestants)
    then, now = (show(f"{row}, {name}", results[name], unit) for name in revisions)
    return judge("speed, times", then / now if unit == "ms" else now / then, at_least=0.97)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revision")
    add_models_argument(parser)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--rounds", type=int, default=3, help="it takes about 9 to settle 3%%")
    options, met = parser.parse_args(), []
    models = {name: MODELS[name]() for name in options.models}
    with workplace() as folder:
        trees = {"then": check_out(options.revision, folder / "source"), "now": ROOT}
        for name, model in models.items():
            print(f"\n{model.name}", flush=True)
            with ExitStack() as stack:
                revisions = {
                    when: Revision(tree, folder / f"{when}-{name}", model, stack)
                    for when, tree in trees.items()
                }
                for row in options.rows:
                    if name == "smollm2" or not row.startswith(_ONLY_ON_SMOLLM2):
                        met.append(compare(row, revisions, options.rounds))
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
