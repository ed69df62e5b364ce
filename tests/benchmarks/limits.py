"""How soon bad files are refused, and what ten times the usual size costs."""

import json
import time

from inglenook.markup.growing import GrowingMarkdown
from tests.benchmarks.common import judge, peak_memory, workplace
from tests.support import bad_files, documents
from tests.support.exports import chatgpt_chat
from tests.support.helpers import INGLENOOK, inglenook
from tests.support.tiny_models import scripted_model

LINE = "The kettle is on, and 茶 is nearly ready for everyone. "


def refusals(folder, model):
    slowest = 0
    for arguments, given, cause in bad_files.commands(folder, model):
        began = time.perf_counter()
        done = inglenook(*arguments, stdin=given, status=1, **bad_files.CAPPED)
        assert cause in done.stderr
        slowest = max(slowest, time.perf_counter() - began)
    judge("the slowest refusal under a 2 GB cap, s", slowest, at_most=10)
    judge("the same in the window, s", bad_files.refuse_all_in_the_window(), at_most=10)
    for text in (">" * 20_000, "[" * 20_000, "- " * 20_000, "$" + "x^{" * 20_000 + "$"):
        began = time.perf_counter()
        GrowingMarkdown().append(text, last=True)
        judge(f"20,000 levels of {text[:4]}, s", time.perf_counter() - began, at_most=10)


def jobs(folder, model, scale):
    def written(name, text):
        (path := folder / name).write_text(text)
        return path

    search = ("run", model, "kettle", "--long", "passages", "--show-prompt", "--attach")
    pages = [LINE.replace("茶", "tea") * 40] * 50 * scale
    yield "a PDF of 50 pages, searched", (*search, documents.pdf(folder / "a.pdf", *pages))
    yield "a log of 400 kB, searched", (*search, written("a.log", f"{LINE}\n" * 7000 * scale))
    chats = [chatgpt_chat(f"{scale}-{n}", LINE * 10) for n in range(500 * scale)]
    yield "importing 500 chats", ("import", written("a.json", json.dumps(chats)))
    yield "exporting them as HTML", ("export", "--format", "html")
    yield "a batch of 100 lines", ("batch", model, written("a.txt", "Hi\n" * 100 * scale))


def main():
    with workplace() as folder:
        model = scripted_model(folder / "hello.gguf")
        refusals(folder, model)
        costs = {}
        for scale in (1, 10):
            for name, arguments in jobs(folder, model, scale):
                began = time.perf_counter()
                _, memory = peak_memory([*INGLENOOK, *map(str, arguments)])
                costs.setdefault(name, []).append((time.perf_counter() - began, memory / 1e6))
    for name, ((seconds, mb), (more_seconds, more_mb)) in costs.items():
        print(f"{name}: {seconds:.1f} s, {mb:.0f} MB; 10x: {more_seconds:.1f} s, {more_mb:.0f} MB")
        judge(
            "the greater of the two ratios", max(more_seconds / seconds, more_mb / mb), at_most=10
        )


if __name__ == "__main__":
    main()
