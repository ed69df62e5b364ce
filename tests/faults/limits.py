"""Passes each limit of documents, tools, rules and servers, with at most 2 GB for each process.

Each must be refused for its own cause, and what is just within a limit must not exhaust memory.
"""

import argparse
import base64
import gzip
import json
import os
import re
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import httpx2 as httpx
import PIL.Image
import PIL.PngImagePlugin

from inglenook.chat.batch.questions import Questions
from inglenook.chat.preset_files import import_presets
from inglenook.chat.services import Services
from inglenook.core.errors import UserError
from inglenook.tools.servers.config import ServerConfig
from inglenook.tools.source import ToolError
from tests.support import documents, exports, forking
from tests.support.bad_files import cap_memory
from tests.support.helpers import PATIENCE_S, inglenook, isolated_home
from tests.support.parts import PNG
from tests.support.seeing_models import seeing_model
from tests.support.serving import Forever, ScriptedServer, delta, serving
from tests.support.tiny_models import CHATML, scripted_model
from tests.support.tools import use


class Bench:
    def __init__(self, folder, services):
        self.folder, self.services = folder, services
        self.model = scripted_model(folder / "m.gguf")

    def written(self, name, content, size=None):
        """With a `size`, it is padded with a hole."""
        (path := self.folder / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        if size:
            os.truncate(path, size)
        return path

    def filled(self, name, count):
        (path := self.folder / name).mkdir()
        for number in range(count):
            (path / f"{number}.txt").write_text("Tea")
        return path

    def blank(self, name, side, pages=1):
        picture = PIL.Image.new("1", (side, side))
        picture.save(path := self.folder / name, append_images=[picture] * (pages - 1))
        return path

    def ask(self, *flags, status=1):
        return said("run", self.model, "Hi", *flags, status=status)

    def use(self, key, **arguments):
        try:
            return use(self.services, key, **arguments).text[-500:]
        except (ToolError, UserError) as error:
            return str(error)[-500:]


def said(*arguments, status=1, **options):
    done = inglenook(*arguments, status=status, **options)
    return done.stdout[-500:] + done.stderr


def attachments(bench):
    def attach(path):
        return bench.ask("--attach", path)

    def archive(name, parts):
        return attach(documents.archive(bench.folder / name, parts))

    names = ("office", "text", "table")
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in names)
    cells = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet><table:table>"
        '<table:table-row table:number-rows-repeated="999999999">'
        '<table:table-cell table:number-columns-repeated="999999999"><text:p>a</text:p>'
        "</table:table-cell></table:table-row></table:table></office:spreadsheet></office:body>"
        "</office:document-content>"
    )
    sheet = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": cells}
    pdf, word = bench.folder / "a.pdf", bench.folder / "a.docx"
    yield "110 million pixels", attach(bench.blank("a.png", 11_000))
    yield "100 MB", attach(bench.written("b.png", PNG, 101_000_000))
    yield "50 scanned pages", attach(bench.blank("a.tif", 8, pages=51))
    yield "50 scanned pages", attach(documents.pdf(pdf, *[documents.SCAN] * 51))
    yield "10,000 pages", attach(documents.pdf(pdf, *["a"] * 10_001))
    yield "5,000", attach(bench.filled("many", 5001))
    yield "2,000,000", attach(documents.word_of(word, "<w:p/>" * 2_000_001))
    yield "2,000,000", archive("a.ods", sheet)
    yield "too deeply", attach(bench.written("deep.html", "<div>" * 9999 + "a"))
    for name, start in (("a.html", "<p>"), ("a.rtf", "{\\rtf1"), ("a.ipynb", "{")):
        yield "larger than 100 MB", attach(bench.written(name, start, 101_000_000))
    yield "larger than 100 MB", attach("/dev/zero")


def rules(bench):
    def schema(value):
        return bench.ask("--json-schema", bench.written("schema.json", json.dumps(value)))

    doubling = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)}
    chain = "".join(f'r{n} ::= "(" r{n + 1} root?\n' for n in range(7600))
    yield "5,000", schema({"properties": {str(n): {} for n in range(5001)}})
    yield (
        "too intricate",
        schema({"$ref": "#/$defs/0", "$defs": doubling | {"40": {"type": "null"}}}),
    )
    grammar = bench.written("a.gbnf", f'root ::= r0\n{chain}r7600 ::= "a"')
    yield "15,000", bench.ask("--grammar", grammar)
    yield "far longer than", bench.ask("--chat-template", "{{a.b.c}}" * 10_000 + CHATML)
    yield "absurd size", bench.ask("--chat-template", "{{ 'a' * 200000 }}" + CHATML)


def imports(bench):
    def presets(path):
        return str(import_presets(bench.services.preferences, [path], str).problems[0])

    nested = exports.zipped({"conversations.json": [exports.chatgpt_chat()]})
    for _ in range(4):
        nested = exports.zipped({"a.zip": nested})
    (chunks := PIL.PngImagePlugin.PngInfo()).add_text("chara", "A" * 30_000_000, zip=True)
    PIL.Image.new("1", (1, 1)).save(card := bench.folder / "card.png", pnginfo=chunks)
    servers = {"mcpServers": {str(n): {"command": "a"} for n in range(201)}}
    yield "more than 3 deep", said("import", bench.written("a.zip", nested))
    yield "100 MB", presets(bench.written("a.json", "{", 101_000_000))
    yield "10 MB", presets(bench.written("a.json", "{", 11_000_000))
    yield "holds no preset", presets(card)
    yield "100 MB", said("batch", bench.model, bench.written("a.json", "[", 101_000_000))
    yield (
        "field limit",
        said("batch", bench.model, bench.written("a.csv", "prompt\n" + "a" * 9_000_000)),
    )
    yield "5,000,000 values", said("batch", bench.model, bench.written("a.json", "[" * 5_000_001))
    yield "200 servers", said("tools", "add", bench.written("mcp.json", json.dumps(servers)))
    yield "too long", said("tools", "add", bench.written("mcp.json", "{" + " " * 3_000_000))
    yield "1,000", said("chats", "--search", "a" * 1001)


def tools(bench):
    python, toolbox = partial(bench.use, "python/python"), bench.services.tools
    toolbox.extra_folders.append(granted := bench.filled("granted", 1001))
    bench.written("granted/large.md", "a", 5_000_001)
    flood = ("-c", "import os\nwhile True: os.write(1, b'a' * 2**20)")
    toolbox.servers.put(ServerConfig("flood", sys.executable, flood), seen=True)
    yield "> 500000000 bytes", python(code="a = []\nwhile True: a.append('a' * 10**7)")
    yield "> 2000000 bytes", python(code="for _ in range(30): print('a' * 10**5)")
    yield "5 MB", bench.use("files/write_file", path="large.md", text="a")
    yield "and 2 more", bench.use("files/list_files", path=str(granted))
    yield "stopped early", bench.use("files/search_files", text="Tea", name="*.txt")
    yield "other than MCP", bench.ask("--tool", "flood")
    with closing(ScriptedServer()) as site:
        toolbox.web_on = True
        toolbox.extra_hosts.append(f"127.0.0.1:{site.server_port}")
        page, packed = {"Content-Type": "text/html"}, gzip.compress(b"a" * 10**7) * 300
        for cause, reply in (
            ("20 MB", (200, page, [Forever(b"a" * 2**20)])),
            ("20 MB", (200, page | {"Content-Encoding": "gzip"}, packed)),
            ("more than 10 times", (302, {"Location": site.address}, b"")),
        ):
            site.listing = reply
            yield cause, bench.use("web/fetch_page", url=site.address)


def other_servers(_bench):
    with closing(ScriptedServer()) as server:
        ask = partial(said, "run", f"{server.address}#small", "Hi")
        for cause, reply in (
            ("1,000,000 characters", [Forever(delta(content="a" * 100_000))]),
            ("16 MB", [Forever(b"a" * 2**20)]),
            ("aaa", (400, {}, [Forever(b"a" * 2**20)])),
        ):
            server.replies = [reply]
            yield cause, ask()
        server.listing = (200, {}, [b"[", Forever(b"0," * 2**20)])
        yield "16 MB", said("models", "--server", server.address)


def own_server(bench):
    model, _ = seeing_model(bench.folder / "seer")

    def pictures(data, count):
        url = f"data:image/png;base64,{base64.b64encode(data).decode()}"
        return [
            {"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}] * count}
        ]

    with serving(model) as url, httpx.Client(base_url=url, timeout=PATIENCE_S) as client:

        def post(path="/chat/completions", headers=None, **fields):
            body = {"model": str(model), "messages": [{"role": "user", "content": "Hi"}]} | fields
            try:
                reply = client.post(path, json=body, headers=headers)
            except (httpx.NetworkError, httpx.RemoteProtocolError):
                return "closed"
            return f"{reply.status_code} {reply.text}"

        many = [{"type": "function", "function": {"name": f"f{n}"}} for n in range(1001)]
        part = {"type": "text", "text": "a"}
        yield "^413", post(user="a" * 17 * 2**20)
        yield "10000", post(messages=[{"role": "user", "content": [{"type": "text"}] * 500_000}])
        yield "100,000", post(messages=[{"role": "user", "content": [part] * 10_000}] * 11)
        yield "200 pictures", post(messages=pictures(PNG, 201))
        yield "110 million", post(messages=pictures(bench.blank("a.png", 11_000).read_bytes(), 1))
        yield "256 answers", post("/completions", prompt=["a"] * 257)
        yield "1,000 tools", post(tools=many)
        yield "^400|^closed", post(headers={"X-A": "a" * 10**6})
        yield "^200", post(max_tokens=1)


def costly(bench):
    """Each takes several seconds."""
    model, _ = seeing_model(bench.folder / "large")
    photo = ("--attach", bench.blank("a.png", 10_400), "--picture-detail", "low", "--max-tokens", 1)
    lists = "[" + "[]," * 33_000_000 + "[]]"
    yield '"length"', said("run", model, "Hi", "--json", *photo, status=0)
    yield "2,000,000", bench.ask("--attach", bench.written("a.ipynb", lists))
    strings = "[" + '"茶",' * 16_000_000 + "1]"
    yield "1,500 MB|limit of", bench.ask("--attach", bench.written("a.ipynb", strings))
    with (most := bench.written("a.json", "[" + '"a",' * 4_900_000 + '"茶"]')).open("rb") as file:
        yield "^4900001$", str(sum(1 for _ in Questions(file, most, "", plain=False)))
    yield (
        "5,000,000 lists",
        said("import", bench.written("a.json", f'[{{"a":{lists[:16_000_000]}1]}}]')),
    )
    folder = bench.filled("project", 200_001)
    yield "200,000 files.* 0 files", said("project", "add", "Many", folder, status=0)


GROUPS = (attachments, rules, imports, tools, other_servers, own_server, costly)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[group.__name__ for group in GROUPS])
    only, misses = parser.parse_args().only, 0
    cap_memory()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(isolated_home(Path(folder)), INGLENOOK_HOME=f"{folder}/home")
        os.environ["NO_PROXY"] = "127.0.0.1"
        forking.start()
        with closing(Services()) as services:
            bench = Bench(Path(folder), services)
            for group in (group for group in GROUPS if not only or group.__name__ in only):
                began = time.monotonic()
                for cause, text in group(bench):
                    words = " ".join(text.replace(folder, "").split())
                    misses += not (is_met := re.search(cause, words))
                    verdict = "met" if is_met else f"MISSED {cause!r}"
                    print(
                        f"{verdict}, {time.monotonic() - began:.1f} s: {words[-170:]}", flush=True
                    )
                    began = time.monotonic()
    return misses


if __name__ == "__main__":
    raise SystemExit(bool(main()))
