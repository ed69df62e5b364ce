"""Reads mcp.json as the various apps write it, and as people paste it."""

import json
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase
from inglenook.documents.plain import read_text
from inglenook.tools.built_in import BUILT_IN
from inglenook.tools.servers.config import DEFAULT_TIMEOUT_S, ServerConfig, split_command

MAX_SERVERS, MAX_CHARACTERS = 200, 2_000_000
NO_SERVERS = Phrase(
    "errors", "This names no MCP server. It should have “mcpServers”, each with a command or a URL."
)
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(
    rf"({_STRING})|//.*|/\*(?s:.*?)(?:\*/|\Z)|^[ \t]*```.*|[\u00a0\ufeff\u200b\u3000]", re.M
)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+(?:[\]}}]|\Z))")
_LISTS = ("mcpservers", "servers", "mcp_servers", "context_servers", "mcp")
_ADDRESSES = ("url", "serverurl", "httpurl")


def read(path: Path) -> list[ServerConfig]:
    text = read_text(path.expanduser())
    try:
        return parse(text)
    except UserError as error:
        raise UserError(
            Phrase("errors", "{path}: {reason}"), path=path, reason=error.phrase
        ) from None


def parse(text: str) -> list[ServerConfig]:
    """Servers that are marked as disabled are left out."""
    servers = _servers_in(_loaded(text))
    if len(servers) > MAX_SERVERS:
        phrase = Phrase("errors", "This names more than {limit} servers. Keep those that you use.")
        raise UserError(phrase, limit=MAX_SERVERS)
    configs = [
        from_fields(_usable_name(name, servers), fields)
        for name, fields in servers.items()
        if not _is_disabled(fields)
    ]
    if not configs:
        raise UserError(NO_SERVERS)
    return configs


def from_fields(name: str, entry: object) -> ServerConfig:
    try:
        fields = _lowered(entry)
        given, args = fields.get("command") or "", fields.get("args") or []
        args = split_command(args) if isinstance(args, str) else args
        words = given if isinstance(given, list) else [given.strip()]
        is_line = len(words) == 1 and not args and " " in words[0] and not shutil.which(words[0])
        command, *args = map(_text, (split_command(words[0]) if is_line else words) + args)
        url = _text(next(filter(None, map(fields.get, _ADDRESSES)), "")).strip()
        kind = str(fields.get("type") or fields.get("transport") or "").lower()
        timeout = float(fields.get("timeout") or DEFAULT_TIMEOUT_S)
        timeout = timeout / 1000 if timeout > 3600 else timeout  # Some apps count milliseconds.
        config = ServerConfig(
            name,
            command,
            tuple(args),
            _texts(fields.get("env") or fields.get("environment")),
            _text(fields.get("cwd") or ""),
            url,
            _texts(fields.get("headers")),
            kind == "sse" or (not kind and url.partition("?")[0].rstrip("/").endswith("/sse")),
            min(timeout, 3600) if timeout > 0 else DEFAULT_TIMEOUT_S,
        )
    except (TypeError, ValueError, AttributeError, OverflowError):
        phrase = Phrase(
            "errors",
            "The server “{name}” isn't understood. Its command and URL must be texts, its args a "
            "list, its timeout a number, and its env and headers names with values.",
        )
        raise UserError(phrase, name=name[:100]) from None
    config.check()
    return config


def to_fields(config: ServerConfig) -> dict[str, Any]:
    fields = {
        "command": config.command,
        "args": list(config.args),
        "env": dict(config.env),
        "cwd": config.cwd,
        "url": config.url,
        "headers": dict(config.headers),
        "type": config.url and ("sse" if config.sse else "http"),
        "timeout": config.timeout_s != DEFAULT_TIMEOUT_S and min(config.timeout_s, 3600),
    }
    return {name: value for name, value in fields.items() if value}


def _loaded(text: str) -> object:
    if len(text) > MAX_CHARACTERS:
        raise UserError(
            Phrase("errors", "This is too long for an mcp.json. Keep only its servers.")
        )
    if '"' not in text:  # A word processor has curled them all.
        text = re.sub("[“”]", '"', text)
    text = _COMMENT.sub(
        lambda m: _with_paths_escaped(m[1]) if m[1] else " " + "\n" * m[0].count("\n"), text
    )
    text = _LAST_COMMA.sub(lambda match: match[1] or "", text)
    try:
        is_fragment = text.lstrip().startswith('"')
        return json.loads(
            f"{{{text}}}" if is_fragment else text.rstrip() or "{}", object_pairs_hook=_unique
        )
    except (ValueError, RecursionError) as error:
        phrase = Phrase("errors", "This isn't valid JSON, from line {line} on. Correct it there.")
        raise UserError(phrase, line=getattr(error, "lineno", 1)) from None


def _with_paths_escaped(string: str) -> str:
    r"""People paste "C:\new\tools" as it is, which JSON reads as holding a new line and a tab."""
    return re.sub(r"\\\\?", r"\\\\", string) if re.match(r'"[A-Za-z]:\\[^\\]', string) else string


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if (first := fields.setdefault(name, value)) is not value and first != value:
            raise UserError(
                Phrase("errors", "“{name}” is there twice. Rename or remove one."), name=name[:100]
            )
    return fields


def _servers_in(data: object) -> Mapping[str, object]:
    if not isinstance(data, dict):
        return {}
    if _is_a_server(data):
        return {str(data.get("name") or "server"): data}
    for name, inner in _lowered(data).items():
        if name in _LISTS and isinstance(inner, list):
            return {
                str(_lowered(s).get("name") or f"server{n}"): s
                for n, s in enumerate(inner, 1)
                if isinstance(s, dict)
            }
        if name in _LISTS and isinstance(inner, dict) and not _is_a_server(inner):
            return _servers_in(inner) if name == "mcp" else inner
    return {name: entry for name, entry in data.items() if _is_a_server(entry)}


def _is_a_server(entry: object) -> bool:
    fields = _lowered(entry) if isinstance(entry, dict) else {}
    return any(isinstance(fields.get(name), str | list) for name in ("command", *_ADDRESSES))


def _is_disabled(entry: object) -> bool:
    fields = _lowered(entry) if isinstance(entry, dict) else {}
    return fields.get("disabled") in (True, "true") or fields.get("enabled") in (False, "false")


def _usable_name(name: str, taken: Mapping[str, object]) -> str:
    """A slash parts a server from its tool, and the built-in tools keep their names."""
    usable = name.strip().replace("/", "-")
    while usable in BUILT_IN or (usable != name and usable in taken):
        usable += "-mcp"
    return usable


def _lowered(entry: Any) -> dict[str, Any]:
    return {name.strip().lower(): value for name, value in entry.items()}


def _texts(values: Any) -> dict[str, str]:
    return {
        _text(name): _text(value) for name, value in (values or {}).items() if value is not None
    }


def _text(value: object) -> str:
    if isinstance(value, list | dict) or "\0" in str(value):
        raise TypeError
    text = value if isinstance(value, str) else json.dumps(value)
    text.encode()  # Half a surrogate pair can't be passed on.
    return text
