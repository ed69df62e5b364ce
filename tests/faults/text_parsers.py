"""For `fuzz`: each of our parsers of what models, servers, clients and users write."""

import json
from contextlib import suppress
from threading import Event as Cancel

from llguidance import LLTokenizer
from mcp import types
from pydantic import ValidationError

from inglenook.chat.loops import LoopWatch
from inglenook.chat.projects.checking import checked
from inglenook.core.errors import UserError
from inglenook.core.events import Finish, TextDelta
from inglenook.core.jobs import Envelope
from inglenook.core.messages import Citation, ToolCall
from inglenook.core.network.hosts import ip_of, is_private, with_scheme, without_password
from inglenook.core.network.retry_after import retry_after_s
from inglenook.core.quotations import place_in, quotations_in
from inglenook.core.settings.table import SETTINGS
from inglenook.core.tool_calls import readable_arguments
from inglenook.core.tools import Tool
from inglenook.documents.office.number_formats import displayed, displayed_text
from inglenook.documents.splitting import parts_of
from inglenook.engines.constraints.grammars import matchers_for
from inglenook.engines.generation.usage import UsageMeter
from inglenook.engines.remote.calls import CallFragments
from inglenook.engines.remote.client import Client
from inglenook.engines.remote.endpoint import Endpoint
from inglenook.engines.remote.event_stream import read_body
from inglenook.engines.remote.reply import Reply
from inglenook.engines.rpc.codes import own_code, read_code
from inglenook.engines.tools.table import SYNTAXES
from inglenook.engines.tools.validation import check_tools, problem_with
from inglenook.library.hub.references import parse_reference
from inglenook.markup.containment import contained
from inglenook.markup.growing import GrowingMarkdown
from inglenook.markup.html import HtmlWriter, typed_html
from inglenook.markup.latex import in_lines, standard_latex
from inglenook.markup.model_card import card_html
from inglenook.markup.portable import for_other_viewers
from inglenook.markup.source_map import Place, source_range
from inglenook.markup.verbatim import GrowingJson, GrowingLines
from inglenook.prompts.go_template import to_jinja
from inglenook.retrieval.follow_ups import queries_for
from inglenook.retrieval.terms import index_terms, query_terms
from inglenook.server.dialects.anthropic.requests import MessageBody
from inglenook.server.dialects.ollama.requests import ChatBody as OllamaBody
from inglenook.server.dialects.openai.requests import ChatBody
from inglenook.server.dialects.responses.requests import ResponseBody
from inglenook.server.dialects.responses.store import Store
from inglenook.server.fields import parse
from inglenook.server.log import Entry
from inglenook.server.models import ServedModels
from inglenook.server.origins import read_origin
from inglenook.server.request_builder import RequestBuilder
from inglenook.streaming.calls import CallSplitter, OpenerScanner
from inglenook.streaming.reasoning import Splitter
from inglenook.tools.python.tables import Tables
from inglenook.tools.servers.config import ServerConfig
from inglenook.tools.servers.content import offered_from
from inglenook.tools.web.addresses import host_and_port
from inglenook.tools.web.pages import page_text
from tests.faults.file_parsers import PAGE
from tests.faults.mutations import (
    ODD_VALUES,
    changed_json,
    changed_markup,
    changed_text,
    pieces_of,
)
from tests.support.calling_models import offering
from tests.support.serving import delta
from tests.support.tiny_models import scripted_model

_MARKDOWN = (
    "# A\n\n> - [x] *b* `c` $d^2$ \\(e\\) “tea is steamed” [1, 2]\n\n"
    "| f | g |\n|---|---|\n| <i> | [j](http://k)<br> |\n\n3. [^1]\n\n```py\nl\n```"
)
_LATEX = (
    r"\begin{align}\ce{2H2 + O2 ->[a] 2H2O^{2+}} &= \dfrac{a}{b} \tag{1}\\ \text{茶}\end{align}"
)
_GO_TEMPLATE = (
    "{{- if or .System .Tools }}{{ .System }}{{ end }}{{ range $i, $m := .Messages }}"
    "{{ $last := eq (len (slice $.Messages $i)) 1 }}"
    '{{ if eq .Role "user" }}{{ .Content }}{{ else }}a{{ end }}{{ end }}'
)
_GBNF = 'root ::= a{1,3} ("b\\n" | [^c-e\\x00])* .? # f\na ::= "(" root ")" | "\\u8336"+\n'
_SCHEMA = {
    "type": "object",
    "properties": {
        "a": {"type": "number", "minimum": 0.5, "maximum": 9},
        "b": {"type": "string", "maxLength": 4, "pattern": "^a[0-9]$"},
        "c": {"type": "array", "items": {"$ref": "#/$defs/d"}, "minItems": 1},
    },
    "required": ["a"],
    "$defs": {"d": {"anyOf": [{"enum": [1, "x"]}, {"const": 2}]}},
}
_RUNS = {
    "chatglm3": "<|assistant|>f\n```python\ntool_call(a=1, b='x')\n```",
    "glm4": '<|assistant|>f\n{"a": 1}',
    "granite3": '<|tool_call|>[{"name": "f", "arguments": {"a": 1}}]',
    "smollm2": '<tool_call>[{"name": "f", "arguments": {"b": "}"}}]</tool_call>',
    "mistral-small": '[TOOL_CALLS]f[CALL_ID]abc[ARGS]{"a": 1}[TOOL_CALLS]f[ARGS]{}',
}
_TABLES = (
    'Item;Cost\n"Tea; green";"1.234,50 €"\nMilk;(2,5)\nJam;7 %\nTotal;9\n',
    "# A\n| Item | Cost |\n| --- | --- |\n| Tea | $1,234.50 |\n| Jam \\| b | 1e3 |\n\f",
)


def answers(_folder, _services):
    passages = {1: Citation(1, "a.txt", "Green tea is steamed.")}

    def markdown(rng):
        text, growing, splitter = changed_text(_MARKDOWN, rng), GrowingMarkdown(), Splitter(())
        for piece in pieces_of(text, rng):
            growing.append(piece), list(splitter.feed(piece))
        growing.append("", last=True), card_html(text)
        assert "".join(parts_of(text, rng.randint(8, 200))) == text
        if blocks := growing.blocks:
            chosen = (rng.randrange(len(blocks)) for _ in "ab")
            ends = sorted(Place(n, rng.randint(0, len(blocks[n].text))) for n in chosen)
            source_range(text, blocks, growing.lines, *ends)

    def exported(rng):
        text = changed_text(_MARKDOWN, rng)
        contained(for_other_viewers(text)), typed_html(text), HtmlWriter().html(text)

    def verbatim(rng):
        growing = rng.choice((GrowingJson(), GrowingLines(fences=True)))
        for piece in pieces_of(changed_text('{"a": [1, "b\\"", {}]}\n```c\nd\n```', rng), rng):
            growing.append(piece), LoopWatch().feed(piece)
        growing.append("", last=True)

    def latex(rng):
        with suppress(ValueError, RecursionError):  # It is then shown as it was written.
            in_lines(standard_latex(changed_text(_LATEX, rng)[:2000]), 3)

    def citations(rng):
        text = changed_text(_MARKDOWN, rng)
        events = (*map(TextDelta, pieces_of(text, rng)), Finish("stop"))
        list(checked((Envelope(1, 0, e) for e in events), passages, {1}, "", edits=True))
        for quotation in quotations_in(text):
            place_in(text, quotation)

    def calls(rng):
        table, tools = SYNTAXES[name := rng.choice(list(_RUNS))], [Tool("f", "", _SCHEMA)]
        scanner = OpenerScanner(table.openers(tools), ())
        splitter = CallSplitter(scanner, table.parse, str, 9, lambda: False)
        text = changed_text(_RUNS[name], rng)
        list(splitter.apply(map(TextDelta, pieces_of(f"Let me see. {text}", rng))))
        for call in (ToolCall("a", *call) for call in table.parse(text, False).calls):
            problem_with(call, tools), readable_arguments(call)

    def remote(rng):
        call = {"index": 0, "id": "a", "function": {"name": "f", "arguments": "{}"}}
        told = {"content": [{"token": "a", "logprob": -1, "bytes": [97], "top_logprobs": []}]}
        chunks = [
            delta(reasoning="a"),
            {"choices": [{"delta": {"content": "b"}, "logprobs": told}]},
        ]
        chunks += [delta("tool_calls", tool_calls=[call]), {"usage": {"prompt_tokens": 1}}]
        chunks[at] = changed_json(chunks[at := rng.randrange(len(chunks))], rng)
        text = "".join(f"data: {json.dumps(chunk)}\r\n\r\n" for chunk in chunks)
        data = (changed_text(text, rng) if rng.random() < 0.3 else text).encode()
        objects = (
            client._parsed(d) for _, d in read_body(iter(pieces_of(data, rng)), is_stream=True)
        )
        reply = Reply(
            client, "host", 99, meter := UsageMeter(), CallFragments(offering([Tool("f")]))
        )
        for each in reply.deltas(objects, Cancel()):
            each.text.encode()
        assert "unexpected error" not in str(meter.error), meter.error

    (client := Client(Endpoint("http://server.invalid/v1"), 1))._loop.close()  # It only parses.
    return {
        "Markdown": markdown,
        "Markdown for exports": exported,
        "plain text and JSON": verbatim,
        "LaTeX and chemistry": latex,
        "citations and quotations": citations,
        "tool calls": calls,
        "other servers' replies": remote,
    }


def rules(_folder, _services):
    tokenizer = LLTokenizer("byte")

    def tool_schema(rng):
        with suppress(ValidationError):  # The SDK refuses it.
            listed = types.Tool(name="f", input_schema=changed_json(_SCHEMA, rng))
            tools = [offered_from(listed, ServerConfig("a", "a"), None).tool]
            check_tools(offering(tools))
            problem_with(ToolCall("a", "f", '{"a": 1, "b": "a1", "c": [2]}'), tools)
            SYNTAXES[rng.choice(("chatglm3", "glm4"))].grammar(
                tools, parallel=True, may_be_empty=False
            )

    def go_template(rng):
        with suppress(ValueError):  # Its way to refuse.
            to_jinja(changed_text(_GO_TEMPLATE, rng))

    return {
        "GBNF": lambda rng: matchers_for("grammar", changed_text(_GBNF, rng), tokenizer),
        "regular expressions": lambda rng: matchers_for(
            "regex", changed_text(r"^[\w-]+\d{2}(a|\/)$", rng), tokenizer
        ),
        "JSON Schemas": lambda rng: matchers_for(
            "json_schema",
            json.dumps(changed_json(_SCHEMA, rng)),
            tokenizer,
            rng.choice(("", '{ "b')),
        ),
        "tools' schemas": tool_schema,
        "Go templates": go_template,
    }


def requests(folder, services):
    model, offered = (
        services.library.open_file(scripted_model(folder / "served.gguf")),
        ServedModels(services),
    )
    text, function = {"type": "text", "text": "Hi"}, {"name": "f", "parameters": _SCHEMA}
    nested, question = {"type": "function", "function": function}, {"role": "user", "content": "Hi"}
    openai = {
        "messages": [
            {"role": "user", "content": [text]},
            {
                "role": "assistant",
                "tool_calls": [{"id": "a", "function": {"name": "f", "arguments": "{}"}}],
            },
            {"role": "tool", "tool_call_id": "a", "content": "b"},
        ],
        "tools": [nested],
        "tool_choice": nested,
        "stop": ["a"],
        "seed": 1,
        "n": 1,
        "logit_bias": {"5": 1},
        "avoid": ["b"],
        "logprobs": True,
        "top_logprobs": 1,
        "response_format": {"type": "text"},
    }
    anthropic = {
        "messages": [
            question,
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "a", "name": "f", "input": {}}],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "a", "content": [text]}],
            },
        ],
        "system": [text],
        "max_tokens": 9,
        "thinking": {"type": "enabled", "budget_tokens": 9},
        "tools": [{"name": "f", "input_schema": _SCHEMA}],
        "tool_choice": {"type": "any"},
    }
    ollama = {
        "messages": [
            question,
            {"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": {}}}]},
            {"role": "tool", "tool_name": "f", "content": "b"},
        ],
        "tools": [nested],
        "options": {"num_ctx": 512, "num_predict": -1},
        "think": "low",
        "format": "json",
        "keep_alive": "5m",
    }
    responses = {
        "input": [
            question,
            {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "a", "output": "b"},
        ],
        "tools": [{"type": "function", **function}],
        "reasoning": {"effort": "low"},
        "text": {"format": {"type": "json_schema", "name": "a", "schema": _SCHEMA}},
    }

    def asking_with(kind, good):
        def attempt(rng):
            if isinstance(body := changed_json(good, rng), dict):
                given = parse(kind, json.dumps(body | {"model": model.id}).encode(), Entry())
                asking = RequestBuilder(offered, model.id, Entry())
                chat = [given.chat(asking, Store())] if kind is ResponseBody else []
                given.ask(asking, *chat)

        return attempt

    return {
        "OpenAI's requests": asking_with(ChatBody, openai),
        "Responses requests": asking_with(ResponseBody, responses),
        "Anthropic's requests": asking_with(MessageBody, anthropic),
        "Ollama's requests": asking_with(OllamaBody, ollama),
    }


def small_texts(_folder, services):
    forms, code = (
        ("1", "0.5,2", "host:50052", "a.b=int:3", "word:-3", "Latin", "auto"),
        own_code(renew=False),
    )

    def table(rng):
        tables = Tables({"a": changed_text(rng.choice(_TABLES), rng)})
        with suppress(ValueError):  # For the model, which then names a sheet.
            tables.rows(), tables.layouts(), tables.remarks()

    def number_format(rng):
        form = changed_text(
            rng.choice(('[Red][>9]"€"#,##0.00,;(0%);@', "d-mmm-yy h:mm AM/PM", "# ?/?")), rng
        )
        displayed(rng.choice(("1234.5", "-1e300", "0", "x")), form[:255]), displayed_text("a", form)

    def address(rng):
        """Only their spelling is read."""
        text = changed_text(rng.choice(("http://u:p@[::1]:80/v1", "0x7f.1", "a.example:8080")), rng)
        ip_of(text), is_private(text)
        for read in (read_origin, host_and_port, with_scheme, without_password):
            with suppress(UserError):
                read(text)

    def search(rng):
        text = changed_text('and the "second" 绿茶 café_one?', rng)
        (
            index_terms(text),
            query_terms(text),
            queries_for(text, ["Which teas?", "1. Green\n2. Black"]),
        )
        services.history.chats.search(text)

    return {
        "tables for Python": table,
        "number formats": number_format,
        "fetched pages": lambda rng: page_text(
            changed_markup(PAGE, rng).encode(),
            rng.choice(("utf-8", "gbk", "hex", "x")),
            "http://a.example/",
        ),
        "addresses and origins": address,
        "Retry-After": lambda rng: retry_after_s(
            dict.fromkeys(
                ("Retry-After", "retry-after"), changed_text("Wed, 21 Oct 2026 07:28:00 +0100", rng)
            ),
            1,
        ),
        "pairing codes": lambda rng: read_code(rng.choice((code, changed_text(code, rng)))),
        "searches": search,
        "model names": lambda rng: parse_reference(
            changed_text("https://huggingface.co/a/b/blob/main/c-Q8_0.gguf", rng)
        ),
        "settings": lambda rng: rng.choice(SETTINGS).parse(
            rng.choice((str, lambda text: [text]))(changed_text(rng.choice(forms), rng))
            if rng.random() < 0.7
            else rng.choice(ODD_VALUES)
        ),
    }
