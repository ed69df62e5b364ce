"""Open WebUI's chat export."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator

from inglenook.core.messages import Attachment, Message, Reasoning, Text
from inglenook.core.phrases import Phrase
from inglenook.storage.importers.calls import Step, decoded, paired, tool_call, tool_result
from inglenook.storage.importers.incoming import (
    IncomingChat,
    Json,
    Node,
    attachment,
    chat_id,
    entries,
    key_of,
    made_by,
    paragraphs,
    role_of,
    system_prompt,
    text_of,
    time_of,
    unspaced,
)
from inglenook.storage.importers.omissions import Omission

_OPENING = re.compile(r'<details\s+type="(reasoning|tool_calls|code_interpreter)"([^<>]*)>')
_ATTRIBUTE = re.compile(r'\s(\w{1,20})="([^"]*)"')
_OUR_NAMES = {"num_predict": "max_tokens", "repeat_last_n": "penalty_window", "think": "thinking"}

# By each file's id, the distinct passages of it that answers were given.
Passages = dict[str, dict[str, None]]


def read(record: Json) -> IncomingChat:
    chat = record.get("chat") or record
    history = chat.get("history") or {}
    if tree := history.get("messages"):
        messages = [(key, message.get("parentId"), message) for key, message in entries(tree)]
    else:
        messages = [(str(n), n - 1, flat) for n, flat in enumerate(chat.get("messages") or ())]
    passages = _passages([message for _, _, message in messages])
    nodes = [_node(key, key_of(parent), message, passages) for key, parent, message in messages]
    _add_files_of_the_chat(chat, nodes, passages)
    first = [(node.key, node.text) for node in nodes[:1]]
    incoming = IncomingChat(
        chat_id("open-webui", record.get("id") or first),
        text_of(record.get("title") or chat.get("title")),
        time_of(record.get("created_at") or chat.get("timestamp")),
        time_of(record.get("updated_at")),
        nodes,
        key_of(history.get("currentId")),
        record.get("pinned") is True,
    )
    incoming.take_settings(_settings(chat))
    incoming.left_out[Omission.PROJECTS] += bool(record.get("folder_id"))
    return incoming


def _settings(chat: Json) -> Json:
    """A setting that is null was left at the model's own."""
    given = {**(chat.get("options") or {}), **(chat.get("params") or {})}
    values = {
        _OUR_NAMES.get(key, key): v for key, v in given.items() if v not in (None, "", {}, [])
    }
    if isinstance(stop := values.get("stop"), str):
        values["stop"] = list(filter(None, map(str.strip, stop.split(","))))
    if isinstance(thinking := values.get("thinking"), bool):
        values["thinking"] = "on" if thinking else "off"
    prompt = system_prompt(values.pop("system", "") or chat.get("system"))
    return values | prompt


def _node(key: str, parent: str | None, message: Json, passages: Passages) -> Node:
    node = Node(key, parent, created=time_of(message.get("timestamp")))
    node.attachments = tuple(_file(file, passages) for file in message.get("files") or ())
    if isinstance(content := message.get("content"), list):
        node.text = paragraphs(text_of(part.get("text")) for part in content)
        node.left_out = tuple(Omission.OTHER_PARTS for part in content if "text" not in part)
    else:
        node.text = text_of(content)
    if role_of(message["role"]) != "assistant":
        return node.spoken_by(message["role"])
    steps = paired(_take_out_details(node)) or paired(_output_steps(message))
    node.text = node.text or _output(message, "message")
    node.reasoning = node.reasoning or _output(message, "reasoning")
    told = Message("assistant", steps)
    if steps and unspaced(told.reasoning + told.text) != unspaced(node.reasoning + node.text):
        uses = (step for step in steps if not isinstance(step, Text | Reasoning))
        steps = (Reasoning(node.reasoning), *uses, Text(node.text))
    node.steps = steps
    node.details = made_by(message.get("modelName") or message.get("model"))
    if isinstance(error := message.get("error"), dict) and error.get("content"):
        node.role, node.ending = "assistant", "error"
        node.details["error"] = Phrase.verbatim(str(error["content"])).to_json()
    return node.spoken_by("assistant")


def _passages(messages: list[Json]) -> Passages:
    passages: Passages = defaultdict(dict)
    for message in messages:
        for cited in message.get("sources") or message.get("citations") or ():
            if isinstance(cited, dict) and (file_id := (cited.get("source") or {}).get("id")):
                texts = (text for text in cited.get("document") or () if isinstance(text, str))
                passages[str(file_id)] |= dict.fromkeys(texts)
    return passages


def _file(entry: Json, passages: Passages) -> Attachment:
    stored = file if isinstance(file := entry.get("file"), dict) else {}
    text = entry.get("content") or (stored.get("data") or {}).get("content")
    return attachment(
        entry.get("name") or stored.get("filename"),
        text or paragraphs(passages.get(str(entry.get("id")), ())),
        str(entry.get("type") or "file"),
    )


def _add_files_of_the_chat(chat: Json, nodes: list[Node], passages: Passages) -> None:
    """They go with the first question, unless a message has them."""
    attached = [file for node in nodes for file in node.attachments]
    held = {file.name for file in attached if isinstance(file, Attachment) and file.text}
    named = {file.name for file in attached}
    files = (_file(entry, passages) for entry in chat.get("files") or ())
    others = {file: None for file in files if file.name not in (held if file.text else named)}
    texts = {file.name: file for file in others if file.name in named}
    for node in nodes:
        node.attachments = tuple(texts.get(file.name, file) for file in node.attachments)
    if first := next((node for node in nodes if node.role == "user"), None):
        first.attachments += tuple(file for file in others if file.name not in named)


def _take_out_details(node: Node) -> list[Step]:
    """Reasoning and tool calls sit in the text as <details> blocks. Returns all in order."""
    start, *blocks = _OPENING.split(node.text)
    texts, thoughts = [start], []
    steps: list[Step] = [Text(start.strip("\n"))]
    for kind, attributes, rest in zip(blocks[::3], blocks[1::3], blocks[2::3], strict=True):
        inside, _, after = rest.partition("</details>")
        inside = inside.rpartition("</summary>")[2].strip()
        texts.append(after.lstrip("\n"))
        if kind == "reasoning":
            thoughts.append(re.sub(r"(?m)^> ?", "", html.unescape(inside)))
            steps.append(Reasoning(thoughts[-1]))
        else:
            steps += _use_of_a_tool(kind, dict(_ATTRIBUTE.findall(attributes)), inside)
        steps.append(Text(after.strip("\n")))
    text = "".join(texts)
    if text.lstrip().startswith("<think>"):
        thought, _, text = (part.strip() for part in text.partition("</think>"))
        thoughts.append(thought.removeprefix("<think>").strip())
    node.text, node.reasoning = text, "\n\n".join(thoughts)
    return steps


def _use_of_a_tool(kind: str, fields: dict[str, str], inside: str) -> Iterator[Step]:
    if kind == "code_interpreter":
        code = inside.partition("\n")[2].removesuffix("```").rstrip("\n")
        yield tool_call("", kind, {"code": code})
        result = fields.get("output", "")
    else:
        name = html.unescape(fields.get("name", ""))
        yield tool_call(fields.get("id"), name, decoded(html.unescape(fields.get("arguments", ""))))
        result = fields.get("result") or inside
    if result:
        yield tool_result("", decoded(html.unescape(result)))


def _output_steps(message: Json) -> Iterator[Step]:
    """Newer versions keep a list of items too, as OpenAI's Responses API has them."""
    for item in message.get("output") or ():
        match item.get("type"):
            case "message" | "reasoning" as kind:
                yield (Text if kind == "message" else Reasoning)(_text_in(item))
            case "function_call":
                yield tool_call(item.get("call_id"), item.get("name"), item.get("arguments"))
            case "function_call_output":
                yield tool_result(item.get("call_id"), item.get("output"))


def _output(message: Json, kind: str) -> str:
    items = (item for item in message.get("output") or () if item.get("type") == kind)
    return paragraphs(map(_text_in, items))


def _text_in(item: Json) -> str:
    return "".join(text_of(part.get("text")) for part in item.get("content") or ())
