import argparse
import getpass
import sys
from dataclasses import replace
from pathlib import Path

from inglenook.chat.services import Services
from inglenook.cli.console import long_work, tell, write, write_json, write_table
from inglenook.cli.tool_flags import confirms
from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase
from inglenook.tools.choices import existing_folder
from inglenook.tools.files import changes
from inglenook.tools.servers import mcp_json, other_apps
from inglenook.tools.toolbox import Toolbox
from inglenook.tools.web.addresses import host_and_port
from inglenook.tools.web.providers import PROVIDERS

# Each action, with the name of the value that it needs.
_ACTIONS = {
    "list": "",
    "show": "NAME",
    "add": "FILE",
    "take-over": "",
    "confirm": "NAME",
    "remove": "NAME",
    "sign-out": "NAME",
    "ask-again": "NAME",
    "grant": "FOLDER",
    "revoke": "FOLDER",
    "web": "PROVIDER",
    "allow": "HOST:PORT",
    "forbid": "HOST:PORT",
    "undo": "",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = ", ".join(f"{action} {value}".strip() for action, value in _ACTIONS.items())
    parser.add_argument(
        "action", nargs="?", default="list", choices=_ACTIONS, metavar="ACTION", help=actions
    )
    parser.add_argument(
        "value", nargs="?", metavar="VALUE", help=f"for web: on, off, {', '.join(PROVIDERS)}"
    )
    parser.add_argument("--json", action="store_true", help="for list and show: print JSON")
    parser.add_argument(
        "--address", default="", metavar="URL", help="for web: the provider's address"
    )
    parser.add_argument("--chat", metavar="ID", help="for undo: the chat that made the write")
    parser.add_argument(
        "--folder", type=Path, metavar="PATH", help="for undo: as it was given to run"
    )


def run(services: Services, options: argparse.Namespace) -> None:
    toolbox, action, value = services.tools, options.action, options.value
    if bool(value) != bool(needed := _ACTIONS[action]):
        tell(f"inglenook tools: {action} takes {needed or 'no value'}.")
        sys.exit(2)
    choices = toolbox.choices
    {
        "list": lambda: _list(toolbox, as_json=options.json),
        "show": lambda: _show(toolbox, value, as_json=options.json),
        "add": lambda: _add(toolbox, Path(value)),
        "take-over": lambda: _take_over(toolbox),
        "confirm": lambda: _confirm(toolbox, value),
        "remove": lambda: toolbox.remove(value),
        "sign-out": lambda: toolbox.sign_out(toolbox.source(value).name),
        "ask-again": lambda: choices.ask_again(value),
        "grant": lambda: choices.grant(Path(value)),
        "revoke": lambda: choices.revoke(Path(value)),
        "web": lambda: _set_web(toolbox, value, options.address),
        "allow": lambda: _set_allowed(toolbox, value, is_allowed=True),
        "forbid": lambda: _set_allowed(toolbox, value, is_allowed=False),
        "undo": lambda: _undo(services, options.chat, options.folder),
    }[action]()


def _list(toolbox: Toolbox, *, as_json: bool) -> None:
    web = toolbox.choices.web()
    details = {
        "files": ", ".join(map(str, toolbox.choices.folders())),
        "web": ", ".join(filter(None, (web.provider, *web.allowed))),
    }
    rows = [(s.name, s.state, details.get(s.name, s.command)) for s in toolbox.sources()]
    if as_json:
        write_json([dict(zip(("name", "state", "details"), row, strict=True)) for row in rows])
    else:
        write_table(rows)


def _show(toolbox: Toolbox, name: str, *, as_json: bool) -> None:
    try:
        with long_work() as (_, cancel):
            toolbox.start(name, cancel)
    finally:
        if log := toolbox.log(name):
            tell(log)
    tools = toolbox.source(name).tools
    if as_json:
        write_json([o.tool.openai_fields()["function"] | {"read_only": o.read_only} for o in tools])
    else:
        write_table([(o.key, "read-only" * o.read_only, o.tool.description[:80]) for o in tools])


def _add(toolbox: Toolbox, path: Path) -> None:
    for config in mcp_json.read(path):
        toolbox.servers.put(config, seen=True)
        write(f"{config.name}: {config.shown}\n")


def _take_over(toolbox: Toolbox) -> None:
    """They stay unconfirmed, since the user hasn't named them."""
    problems = []
    for app in other_apps.found():
        problems += [app.problem] if app.problem else []
        for config in app.servers:
            if config.name in toolbox.servers.all():
                tell(f"Skipped {config.name} of {app.app}: there is a server of that name.")
                continue
            try:
                toolbox.servers.put(config)
                write(f"{config.name}, from {app.app}: {config.shown}\n")
            except UserError as error:
                problems.append(error.phrase)
    tell("To allow a server to start, run `inglenook tools confirm NAME`.")
    for problem in problems[1:]:
        tell(str(problem))
    if problems:
        raise UserError(problems[0])


def _confirm(toolbox: Toolbox, name: str) -> None:
    if config := toolbox.servers.all().get(toolbox.source(name).name):
        if not sys.stdin.isatty():
            write(f"{name}: {config.shown}\n")
        elif not confirms(name, config.shown):
            sys.exit(1)
        toolbox.servers.confirm(config)


def _set_web(toolbox: Toolbox, value: str, address: str) -> None:
    web = replace(toolbox.choices.web(), on=value != "off")
    if value in ("on", "off"):
        toolbox.choices.set_web(web)
        return
    if not (provider := PROVIDERS.get(value)) or not (address or provider.address):
        phrase = Phrase("errors", "Choose one of {names}. SearXNG needs --address.")
        raise UserError(phrase, names=", ".join(PROVIDERS))
    key = None
    if provider.needs_key:
        key = getpass.getpass("Key: ") if sys.stdin.isatty() else sys.stdin.readline().strip()
    toolbox.choices.set_web(replace(web, provider=value, address=address), key or None)


def _set_allowed(toolbox: Toolbox, address: str, *, is_allowed: bool) -> None:
    web, host = toolbox.choices.web(), host_and_port(address)
    others = (each for each in web.allowed if each != host)
    toolbox.choices.set_web(replace(web, allowed=(*others, *[host] * is_allowed)))


def _undo(services: Services, chat_id: str | None, folder: Path | None) -> None:
    """The latest write that the file still holds."""
    history = services.history
    if chat_id:
        branch = history.messages.branch(history.chats.get(chat_id).leaf_id)
        writes = [
            result.change for message in branch for result in message.results if result.change
        ]
    else:
        writes = changes.chatless_changes()
    services.tools.extra_folders += [existing_folder(folder)] if folder else []
    can_undo = services.tools.can_undo if chat_id else changes.can_undo
    if not (change := next(filter(can_undo, reversed(writes)), None)):
        raise UserError(
            Phrase(
                "errors",
                "There is no write to undo, or its file has changed. For a chat's, add --chat.",
            )
        )
    (services.tools.undo if chat_id else changes.undo)(change, history.blobs)
    write(f"{change.path}\n")
