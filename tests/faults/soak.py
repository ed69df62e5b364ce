"""Many turns in one window, with tools, pictures and API clients. Prints what is held meanwhile.

The cache of each finished chat is deleted. It may take an eighth of RAM, which would hide a leak.
"""

import argparse
import base64
import json
import os
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import gguf
import httpx2 as httpx
import psutil

from inglenook.chat.services import Services
from inglenook.core.files import chat_cache
from tests.benchmarks.common import judge
from tests.faults import puppet
from tests.support.calling_models import calling_model
from tests.support.helpers import PATIENCE_S, isolated_home, wait_until
from tests.support.seeing_models import picture, projector
from tests.support.systems import open_files
from tests.support.tools import OwnServer

ANSWER = "**Tea** 茶 costs $x^2$\n\n```py\nprint(1)\n```"
CALLS = (("echo", {"text": "Tea"}), ("python", {"code": "1 + 1"}), ("read_file", {"path": "a.txt"}))
TOOLS = ("own/echo", "python", "files/read_file")


def prepare(folder, answer):
    model = calling_model(folder / "m.gguf", CALLS, answer)
    width = gguf.GGUFReader(model).fields["llama.embedding_length"].contents()
    seeing = projector(folder / "mmproj-m.gguf", "gemma3", width=width)
    (granted := folder / "granted").mkdir()
    (granted / "a.txt").write_text("Oolong")
    with closing(Services()) as services:
        services.tools.servers.put(OwnServer(folder).config, seen=True)
        services.preferences.set("tool_folders", [str(granted)])
        # The tuner starts by the clock, and leaves threads that are no leak.
        settings = {"projector": [str(seeing)], "tune": False}
        services.library.set_load_settings(services.library.open_file(model), settings)
    return model


def _api_tool(path, name, arguments):
    schema = {"type": "object", "properties": {key: {"type": "string"} for key in arguments}}
    function = {"name": name, "parameters": schema}
    if path == "/v1/messages":
        return {"name": name, "input_schema": schema}
    return {"type": "function"} | (function if path == "/v1/responses" else {"function": function})


def api_request(number):
    """The four APIs take turns: with a picture, with tools, and with neither."""
    data = base64.b64encode(picture(number % 2).data).decode()
    url = f"data:image/png;base64,{data}"
    source = {"type": "base64", "media_type": "image/png", "data": data}
    path, key, seeing = (
        ("/v1/chat/completions", "messages", {"type": "image_url", "image_url": {"url": url}}),
        ("/v1/responses", "input", {"type": "input_image", "image_url": url}),
        ("/v1/messages", "messages", {"type": "image", "source": source}),
        ("/api/chat", "messages", None),
    )[number % 4]
    message = {"role": "user", "content": "Tea?"}
    # Greedy, so that the few prompts recur, and their parked prefixes soon stop adding up.
    greedy = {"temperature": 0}
    body = {key: [message], "stream": number % 5 < 3}
    body |= greedy | {"max_tokens": 99} if seeing else {"options": greedy | {"num_predict": 99}}
    if number % 3 == 0:
        message |= {"content": [seeing]} if seeing else {"images": [data]}
    elif number % 3 == 1:
        body["tools"] = [_api_tool(path, *call) for call in CALLS]
    return path, body


def holdings(processes):
    """Without mapped files, whose pages the system takes back as it likes."""
    held = {"MB": 0, "threads": 0, "files": 0, "processes": 0, "CPU s": 0}
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            memory = process.memory_info()
            held["MB"] += (memory.rss - getattr(memory, "shared", 0)) / 1e6
            held["threads"] += process.num_threads()
            held["files"] += open_files(process)
            held["processes"] += 1
            held["CPU s"] += round(sum(process.cpu_times()[:4]))
    return held | {"MB": round(held["MB"], 1)}


def at_rest(window, first):
    """Fails unless it comes back to the threads, files and processes of its first rest."""
    now = {}

    def has_settled():
        now.update(window=holdings([window]), children=holdings(window.children(recursive=True)))
        counts = ((side, kind) for side in now for kind in ("threads", "files", "processes"))
        return not first or all(now[side][kind] <= first[side][kind] for side, kind in counts)

    try:
        wait_until(has_settled)
    except AssertionError:
        raise AssertionError(f"It holds {now}, and at first held {first}") from None
    return now


def soak(folder, turns, turns_in_a_chat, answer=ANSWER):
    """Returns a sample for each chat. An API client asks once beside each turn."""
    model, samples, finished, pictures = prepare(folder, answer), [], 0, 0
    flags = ("--turns-in-a-chat", turns_in_a_chat, "--serve", "--pictures", "--rest", "--tools")
    command = puppet.command(model, turns + 1, 99, *flags, *TOOLS)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as app:
        try:
            for event in map(json.loads, app.stdout):
                assert event["type"] not in ("refused", "asked"), event
                if event["type"] == "serving":
                    address = event["address"].removesuffix("/v1")
                elif event["type"] == "sent" and finished < turns:
                    pictures += event["files"]
                    path, body = api_request(finished)
                    body["model"] = str(model)
                    reply = httpx.post(address + path, json=body, timeout=PATIENCE_S, verify=False)
                    assert (CALLS[-1][0] if "tools" in body else "costs") in reply.text, reply.text
                    reply.raise_for_status()
                elif event["type"] == "finish":
                    assert (event["reason"], event["calls"]) == ("stop", len(CALLS)), event
                    finished += 1
                elif event["type"] == "resting":
                    held = at_rest(psutil.Process(app.pid), samples[0] if samples else None)
                    samples.append({"turn": event["turn"], "widgets": event["widgets"], **held})
                    for cache in chat_cache.chats_folder().glob("[!.]*/"):
                        if not cache.name.startswith("api-"):
                            chat_cache.erase(cache)
                    print(file=app.stdin, flush=True)
        except BaseException:
            app.kill()
            raise
    assert finished == turns + 1
    assert pictures == len(range(0, turns, puppet.TURNS_FOR_A_PICTURE))
    assert samples[-1]["widgets"] == samples[0]["widgets"]
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=2000)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(isolated_home(Path(folder)), INGLENOOK_HOME=f"{folder}/home")
        os.environ["NO_PROXY"] = "127.0.0.1"
        samples = soak(Path(folder), parser.parse_args().turns, 20)
    for sample in samples[:: max(1, len(samples) // 10)]:
        print(sample)
    warm, last = samples[len(samples) // 10], samples[-1]
    met = [
        judge(f"{side}: memory grew, times", last[side]["MB"] / warm[side]["MB"], at_most=1.05)
        for side in ("window", "children")
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
