"""How to start or reach an MCP server."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase
from inglenook.tools.approval import visible
from inglenook.tools.built_in import BUILT_IN

DEFAULT_TIMEOUT_S = 60
STORED_SECRET = re.compile(r"\$\{secret:([0-9a-f]+)\}")
_VARIABLE = re.compile(r"\$\{(env:|input:)?([\w-]+|/)(?::-([^}]*))?\}")
_SECRET_NAME = (
    r"[\w-]*(?:key|token|secret|passw(?:or)?d|auth|authorization|credentials?|cookie|_pat|_pass)"
)
_TOKEN = r"(?P<secret>[\w.~+/=%@!#*^-]+)"
_SECRETS_IN_TEXT = (
    re.compile(rf"(?i)\b(?:bearer|basic) {_TOKEN}$"),
    re.compile(rf"(?i)(?:^|[?&;]){_SECRET_NAME}(?:=|: ?){_TOKEN}(?=$|[&;])"),
    re.compile(r"://[^/:@\s]*:(?P<secret>[^/@\s$]+)@"),
)
# Whatever its name: long, with letters and digits, and not a path, an address or a sentence.
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w-]{24,}", re.ASCII)
_PLAIN_HEADERS = ("accept", "accept-language", "content-type", "user-agent")


@dataclass(frozen=True)
class ServerConfig:
    """It has either a `command` or a `url`. Its texts may hold variables, as in ${env:NAME}."""

    name: str
    command: str = ""
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str = ""
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    sse: bool = False  # The transport that came before streamable HTTP.
    timeout_s: float = DEFAULT_TIMEOUT_S

    @property
    def shown(self) -> str:
        """All that decides what runs, with dots for secrets."""
        masked = self.with_secrets(lambda _: "••••").with_texts(
            lambda t: STORED_SECRET.sub("••••", t)
        )
        if masked.url:
            lines = [masked.url, *(f"{name}: {value}" for name, value in masked.headers.items())]
        else:
            lines = [f"cd {join_command([masked.cwd])}"] * bool(masked.cwd)
            lines += (f"{name}={value}" for name, value in masked.env.items())
            lines.append(join_command([masked.command, *masked.args]))
        return "\n".join(visible(line).replace("\n", "\\n") for line in lines)

    @property
    def fingerprint(self) -> str:
        fields = self.command, self.args, dict(self.env), self.cwd, self.url, dict(self.headers)
        return sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:32]

    def check(self) -> None:
        name = self.name
        if not name.strip() or "/" in name or not name.isprintable() or name in BUILT_IN:
            phrase = Phrase(
                "errors",
                "“{name}” can't be a server's name. Use one without a slash, and none of: {names}",
            ).fill(names=", ".join(BUILT_IN))
        elif bool(self.command.strip()) == bool(self.url):
            phrase = Phrase("errors", "The server “{name}” needs either a command or an address.")
        elif self.url and not re.match(r"(?i)https?://[^/\s]|\$\{", self.url):
            phrase = Phrase(
                "errors", "The address of the server “{name}” must begin with https:// or http://."
            )
        else:
            return
        raise UserError(phrase, name=name[:100])

    def with_texts(self, change: Callable[[str], str]) -> "ServerConfig":
        return replace(
            self,
            command=change(self.command),
            args=tuple(map(change, self.args)),
            env={name: change(value) for name, value in self.env.items()},
            cwd=change(self.cwd),
            url=change(self.url),
            headers={name: change(value) for name, value in self.headers.items()},
        )

    def with_secrets(self, change: Callable[[str], str]) -> "ServerConfig":
        """Replaces whatever looks like a secret. A reference to one is left as it is."""

        def inside(text: str) -> str:
            for pattern in _SECRETS_IN_TEXT:
                for match in reversed(list(pattern.finditer(text))):
                    start, end = match.span("secret")
                    text = text[:start] + change(text[start:end]) + text[end:]
            return text

        def value(text: str, is_secret: object) -> str:
            is_whole = (is_secret or _RANDOM.fullmatch(text)) and text and "${" not in text
            return change(text) if is_whole else inside(text)

        def is_named(name: str) -> bool:
            return bool(re.fullmatch(rf"(?i){_SECRET_NAME}(_id)?", name))

        def argument(before: str, text: str) -> str:
            follows_flag = (
                before.startswith("-") and is_named(before) and re.fullmatch(_TOKEN, text)
            )
            return change(text) if follows_flag and not text.startswith("-") else inside(text)

        return replace(
            self,
            args=tuple(map(argument, ("", *self.args), self.args)),
            env={name: value(text, is_named(name)) for name, text in self.env.items()},
            url=inside(self.url),
            headers={n: value(t, n.lower() not in _PLAIN_HEADERS) for n, t in self.headers.items()},
        )

    def expanded(self) -> "ServerConfig":
        """With the variables that Cursor, VS Code and Claude Code know."""
        home = str(Path.home())
        known = {
            "userHome": home,
            "/": os.sep,
            "pathSeparator": os.sep,
            "workspaceFolder": str(Path.cwd()),
        }

        def value_of(match: re.Match[str]) -> str:
            kind, name, default = match.groups()
            value = (None if kind else known.get(name)) or os.environ.get(name, default)
            if value is None and kind:
                phrase = Phrase(
                    "errors",
                    "The server “{name}” needs the variable {variable}. Set it, or enter its value "
                    "in the server's settings.",
                )
                raise UserError(phrase, name=self.name, variable=name)
            return match[0] if value is None else value  # It may be meant for a shell.

        return self.with_texts(
            lambda text: re.sub(r"^~(?=$|[/\\])", lambda _: home, _VARIABLE.sub(value_of, text))
        )

    @property
    def host(self) -> str:
        try:
            return urlsplit(self.url).hostname or ""
        except ValueError:
            return ""


def split_command(text: str) -> list[str]:
    try:
        if os.name == "nt":  # Backslashes are part of paths there.
            return [word.strip('"') for word in shlex.split(text, posix=False)]
        return shlex.split(text)
    except ValueError:
        raise UserError(
            Phrase("errors", "The command has a quotation mark that isn't closed.")
        ) from None


def join_command(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
