"""Turns the nodes of any format into a tree of turns, each with an id of its own."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from inglenook.core.messages import Attachment, ToolCall
from inglenook.core.phrases import Phrase
from inglenook.storage.importers.calls import paired
from inglenook.storage.importers.incoming import (
    DamagedChatError,
    IncomingChat,
    Node,
    chat_id,
    paragraphs,
)
from inglenook.storage.importers.json_records import MAX_CHAT_BYTES, TOO_LARGE
from inglenook.storage.parts import part_to_json, structured

_CIRCLE = Phrase("notices", "its messages answer each other in a circle")
_NODE_BYTES = 100  # About the least that a node takes in a file.

Children = dict[str | None, list[Node]]


class _Steps(NamedTuple):
    """A linked list of the nodes that lead up to an answer, so that branches share them."""

    last: Node
    earlier: "_Steps | None"


def arrange(chat: IncomingChat) -> None:
    """Leave only the turns in `chat.nodes`: parents first, and siblings oldest first."""
    nodes = _with_unique_keys(chat)
    children: Children = defaultdict(list)
    for node in nodes.values():
        node.parent = node.parent if node.parent in nodes else None
        children[node.parent].append(node)
        for omission in node.left_out:
            chat.left_out[omission] += 1
    ordered = list(_top_down(children))
    if len(ordered) < len(nodes):
        raise DamagedChatError(_CIRCLE)
    _take_system_prompts(chat, ordered)
    _hand_down(ordered, children)
    nearest_turn: dict[str | None, str | None] = {None: None}
    for node in ordered:
        node.parent = nearest_turn[node.parent]
        nearest_turn[node.key] = node.key if node.role else node.parent
    chat.nodes = [node for node in ordered if node.role]
    chat.leaf = nearest_turn.get(chat.leaf)


def variant_key(node: Node, parent: str | None) -> str:
    """A new key for a message whose id is taken. It is the same on every import."""
    content = (parent, node.role, node.text, node.reasoning, node.attachments)
    return f"{node.key}~{chat_id('variant', *content, *map(part_to_json, structured(node.parts)))}"


def _with_unique_keys(chat: IncomingChat) -> dict[str, Node]:
    """An id that several have means the last of them so far, or else the first."""
    nodes: dict[str, Node] = {}
    latest: dict[str | None, str] = {}
    for node in chat.nodes:
        written = node.key
        node.parent = latest.get(node.parent, node.parent)
        if nodes.get(written, node) != node:
            node = replace(node, key=variant_key(node, node.parent))
        nodes.setdefault(node.key, node)
        latest[written] = node.key
    chat.leaf = latest.get(chat.leaf)
    return nodes


def _top_down(children: Children) -> Iterator[Node]:
    parents: deque[str | None] = deque([None])
    while parents:
        siblings = sorted(children[parents.popleft()], key=lambda node: node.created or 0)
        yield from siblings
        parents += (node.key for node in siblings)


def _take_system_prompts(chat: IncomingChat, nodes: list[Node]) -> None:
    prompts = [chat.settings.get("system", "")]
    for node in nodes:
        if node.role == "system":
            prompts.append(node.text)
            node.role = None
    if prompt := paragraphs(dict.fromkeys(prompts)):
        chat.settings["system"] = prompt


def _hand_down(nodes: list[Node], children: Children) -> None:
    """Give each answer what the steps before it hold. Steps that no answer follows become one."""
    pending: dict[str | None, _Steps | None] = {None: None}
    size = 0
    for node in nodes:
        steps = pending[node.parent]
        # A result that no call led to, such as a file's text, makes no answer.
        uses_tools = node.steps and (steps or any(isinstance(s, ToolCall) for s in node.steps))
        if not node.role and (node.reasoning.strip() or node.attachments or uses_tools):
            steps = _Steps(node, steps)
        elif node.role:
            steps = _Steps(node, steps) if steps else None
        followers = children[node.key]
        if steps and not node.role and (not followers or any(f.role == "user" for f in followers)):
            node.role, node.text = "assistant", ""
        pending[node.key] = None if node.role else steps
        if node.role and steps:
            size += _gather(node, steps)
            if size > MAX_CHAT_BYTES:  # Each of many answers gets a copy.
                raise DamagedChatError(TOO_LARGE)


def _gather(answer: Node, steps: _Steps | None) -> int:
    """Returns about how many bytes the answer has got."""
    nodes: deque[Node] = deque()
    while steps:
        nodes.appendleft(steps.last)
        steps = steps.earlier
    answer.steps = paired(step for node in nodes for step in node.all_steps())
    answer.reasoning = paragraphs(node.reasoning for node in nodes)
    answer.attachments = tuple(file for node in nodes for file in node.attachments)
    files = sum(len(file.name) + _NODE_BYTES for file in answer.attachments)
    files += sum(len(file.text) for file in answer.attachments if isinstance(file, Attachment))
    calls = sum(len(s.arguments if isinstance(s, ToolCall) else s.text) for s in answer.steps)
    return len(nodes) * _NODE_BYTES + max(len(answer.reasoning), calls) + files
