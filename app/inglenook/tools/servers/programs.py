"""Finds a server's program as the user's terminal would, although the desktop has started us."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase

_USUAL_PLACES = ("~/.local/bin", *["/opt/homebrew/bin", "/usr/local/bin"] * (os.name != "nt"))
_WINDOWS_ENDINGS = (".com", ".exe", ".bat", ".cmd")
_BATCH_LINE = "INGLENOOK_COMMAND"
_SHELL_TIMEOUT_S = 10


def command_for(
    name: str, arguments: Sequence[str], folder: str, variables: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """The words to run, and `variables` with the PATH that the program was found on."""
    env = {key.upper() if os.name == "nt" else key: text for key, text in variables.items()}
    for path in [env["PATH"]] if "PATH" in env else _search_paths():
        has_folder = "/" in name.replace(os.sep, "/")
        # Never the working folder, where Windows itself would look first.
        places = [folder] if has_folder else [p.strip('"') for p in path.split(os.pathsep) if p]
        if program := next((p for at in places for p in _programs_at(Path(at, name))), None):
            words, env["PATH"] = [str(program.absolute()), *arguments], path
            if os.name == "nt" and program.suffix.lower() in (".bat", ".cmd"):
                # cmd expands a variable only once, so a % in the words stays as it is.
                env[_BATCH_LINE] = batch_line(words)
                cmd = Path(os.environ["SYSTEMROOT"], "System32", "cmd.exe")
                words = [str(cmd), "/d", "/v:off", "/c", f"%{_BATCH_LINE}%"]
            return words, env
        if has_folder:
            break
    phrase = Phrase(
        "errors", "The program “{name}” wasn't found. Install it, or give its full path."
    )
    raise UserError(phrase, name=name)


def batch_line(words: Sequence[str]) -> str:
    """For a script such as npx.cmd, to which an unquoted & in an address starts a new command."""
    if any("\n" in word or "\r" in word for word in words):
        phrase = Phrase("errors", "{name} is a batch file, whose arguments can't have line breaks.")
        raise UserError(phrase, name=words[0])

    def quoted(word: str) -> str:
        if re.fullmatch(r"[\w@:./\\+-]+", word):
            return word
        return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'

    return " ".join(map(quoted, words))


def _programs_at(path: Path) -> list[Path]:
    # Beside npx.cmd lies an `npx` for Git's shell, which Windows can't run.
    is_complete = os.name != "nt" or path.suffix.lower() in _WINDOWS_ENDINGS
    names = [path] if is_complete else [Path(f"{path}{ending}") for ending in _WINDOWS_ENDINGS]
    return [name for name in names if os.path.isfile(name) and os.access(name, os.X_OK)]  # noqa: PTH113


def _search_paths() -> Iterator[str]:
    """The second is slower to find, and is asked for only if the first lacks the program."""
    ours = [os.environ.get("PATH", os.defpath), *map(os.path.expanduser, _USUAL_PLACES)]
    yield os.pathsep.join(ours)
    yield os.pathsep.join([*_terminals_paths(), *ours])


def _terminals_paths() -> Iterator[str]:
    """nvm and its like set the PATH in the shell, and an installer after we have started."""
    if sys.platform == "win32":
        import winreg

        machine = r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment"
        places = (winreg.HKEY_LOCAL_MACHINE, machine), (winreg.HKEY_CURRENT_USER, "Environment")
        for root, name in places:
            with suppress(OSError), winreg.OpenKey(root, name) as key:
                yield winreg.ExpandEnvironmentStrings(winreg.QueryValueEx(key, "Path")[0])
    else:
        kept = ("HOME", "USER", "LOGNAME", "PATH", "SHELL", "LANG", "ZDOTDIR", "XDG_CONFIG_HOME")
        with suppress(OSError, subprocess.TimeoutExpired):
            printed = subprocess.run(
                [os.environ.get("SHELL") or "/bin/sh", "-i", "-l", "-c", "echo; /usr/bin/env"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env={name: os.environ[name] for name in kept if name in os.environ},
                timeout=_SHELL_TIMEOUT_S,
                start_new_session=True,  # Or an interactive shell would take our terminal.
            ).stdout
            yield from re.findall(r"^PATH=(.+)$", os.fsdecode(printed), re.MULTILINE)[-1:]
