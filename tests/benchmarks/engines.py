"""Each added engine against its own library called directly, and the server against `run`."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from inglenook.engines.hardware.cores import usable_cores
from tests.benchmarks.common import (
    alternate,
    in_own_process,
    judge,
    let_memory_settle,
    model_path,
    show,
    workplace,
)
from tests.benchmarks.speed import QUESTION, SEED
from tests.support.helpers import inglenook, json_lines
from tests.support.real_models import SMALL_REPO, SOURCE_FILES, cached_files

ROUNDS = 7
SAMPLING = {"temperature": 0.7, "top_k": 40, "top_p": 0.95}


def rate(steps):
    """As `run` counts it: from the first token to the last."""
    times = [time.perf_counter() for _ in steps]
    return (len(times) - 1) / (times[-1] - times[0])


def chatglm_directly(path, count):
    import chatglm_cpp

    chat = [chatglm_cpp.ChatMessage("user", QUESTION)]
    pipeline = chatglm_cpp.Pipeline(path, max_length=4096)
    return rate(pipeline.chat(chat, max_new_tokens=count, stream=True, **SAMPLING))


def ctranslate_directly(path, count):
    import ctranslate2
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(f"{path}/tokenizer.json")
    prompt = json.loads(inglenook("run", path, QUESTION, "--show-prompt").stdout)["text"]
    generator = ctranslate2.Generator(path, intra_threads=usable_cores())
    return rate(generator.generate_tokens(tokenizer.encode(prompt).tokens, max_length=count))


def streamed(client, name, count, **options):
    chat = [{"role": "user", "content": QUESTION}]
    times, usage = [], None
    for chunk in client.chat.completions.create(
        model=name,
        messages=chat,
        max_tokens=count,
        stream=True,
        stream_options={"include_usage": True},
        **options,
    ):
        usage = chunk.usage
        if chunk.choices and chunk.choices[0].delta.content:
            times.append(time.perf_counter())
    return (usage.completion_tokens - 1) / (times[-1] - times[0])


def ours(model, count, *flags):
    done = inglenook("run", model, QUESTION, "--json", "--max-tokens", count, *flags)
    let_memory_settle()
    return json_lines(done.stdout)[-1]["tokens_per_s"]


def compare(pairs, **contestants):
    rates = {
        n: show(n, values, "tokens/s") for n, values in alternate(ROUNDS, **contestants).items()
    }
    for mine, peer in pairs:
        judge(f"{mine} / {peer}", rates[mine] / rates[peer], at_least=0.95)


def chatglm(folder):
    from tests.support.ggml_models import random_ggml

    # GLM-4-9B's widths and vocabulary, with a fifth of its layers.
    path = random_ggml(folder / "glm.bin", 4, 4096, 32, 2, 8, 13696, vocabulary=151_000)
    compare(
        [("chatglm_engine", "chatglm_library")],
        chatglm_engine=lambda: ours(path, 40),
        chatglm_library=lambda: in_own_process("engines", "chatglm_directly", path, 40),
    )


def ctranslate(folder, source):
    from tests.support.ctranslate_models import real_ctranslate

    path = real_ctranslate(folder / "ct2", source, "int8")
    compare(
        [("ctranslate2_engine", "ctranslate2_library")],
        ctranslate2_engine=lambda: ours(path, 200, "--temperature", 0),
        ctranslate2_library=lambda: in_own_process("engines", "ctranslate_directly", path, 200),
    )


def served(model):
    import openai

    from tests.support.serving import serving

    with serving(model) as address, openai.OpenAI(base_url=address, api_key="none") as client:
        compare(
            [("server", "run"), ("remote_engine", "server")],
            run=lambda: ours(model, 160, "--seed", SEED),
            server=lambda: streamed(client, str(model), 160, seed=SEED),
            remote_engine=lambda: ours(f"{address}#{model}", 160, "--seed", SEED),
        )

        def ask(number):
            chat = [{"role": "user", "content": f"Repeat this number: {1000 + 37 * number}"}]
            reply = client.chat.completions.create(
                model=str(model), messages=chat, seed=1, max_tokens=12
            )
            return reply.choices[0].message.content

        alone = list(map(ask, range(32)))
        with ThreadPoolExecutor(32) as pool:
            same = sum(a == b for a, b in zip(alone, pool.map(ask, range(32)), strict=True))
        judge(f"of 32 at once ({len(set(alone))} distinct), as when alone", same, at_least=32)


def main():
    if sys.argv[1:2] and sys.argv[1].endswith("_directly"):
        print(globals()[sys.argv[1]](sys.argv[2], int(sys.argv[3])))
        return
    model, source = model_path(), cached_files(SMALL_REPO, SOURCE_FILES)
    with workplace() as folder:
        parts = {chatglm: (folder,), ctranslate: (folder, source), served: (model,)}
        for part, arguments in parts.items():
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(*arguments)


if __name__ == "__main__":
    main()
