"""A client of OpenAI's chat route that takes next to no processor time from the server."""

import http.client
import json
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tests.benchmarks.peers import SAMPLING


class RefusedError(Exception):
    pass


@dataclass(frozen=True)
class Reply:
    text: str
    ttft_s: float
    prompt_tokens: int
    cached_tokens: int
    output_tokens: int
    tokens_per_s: float


@dataclass(frozen=True)
class ChatClient:
    address: str
    model: str
    own_fields: dict = field(default_factory=dict)
    clock: Callable = time.perf_counter

    def send(self, *texts, tokens, system="", temperature=0.7):
        """Turns alternate, starting with the user's. Closing the connection hangs up."""
        messages = [{"role": "system", "content": system}] if system else []
        for number, text in enumerate(texts):
            messages.append({"role": ("user", "assistant")[number % 2], "content": text})
        body = {
            "model": self.model,
            "messages": messages,
            "max_tokens": tokens,
            "stream": True,
            "stream_options": {"include_usage": True},
            "chat_template_kwargs": {"enable_thinking": False},
            "temperature": temperature,
            **SAMPLING,
            **self.own_fields,
        }
        connection = http.client.HTTPConnection(urlsplit(self.address).netloc, timeout=600)
        headers = {"Content-Type": "application/json"}
        connection.request("POST", "/v1/chat/completions", json.dumps(body), headers)
        return connection

    def ask(self, *texts, **options):
        began, times, text = self.clock(), [], ""
        with closing(self.send(*texts, **options)) as connection:
            for last in chunks_of(connection):
                if new := text_of(last):
                    text += new
                    times.append(self.clock())
        usage, times = last["usage"], times or [self.clock()]
        written = usage["completion_tokens"]
        return Reply(
            text,
            times[0] - began,
            usage["prompt_tokens"],
            usage.get("prompt_tokens_details", {}).get("cached_tokens", 0),  # Ollama doesn't say.
            written,
            (written - 1) / (times[-1] - times[0]) if len(times) > 1 else 0,
        )


def chunks_of(connection):
    response = connection.getresponse()
    if response.status != 200:
        raise RefusedError(response.read())
    return (json.loads(line[5:]) for line in response if line.startswith(b"data: {"))


def text_of(chunk):
    return "".join(choice["delta"].get("content") or "" for choice in chunk["choices"])
