"""Runs one command, and turns its failures into a message and an exit status."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from threading import Event as Cancel

from inglenook import __version__
from inglenook.chat.services import Services
from inglenook.cli.console import ReaderLeftError, on_stop_signal, tell
from inglenook.cli.dispatch import COMMANDS
from inglenook.core.errors import (
    CancelledError,
    EncodingError,
    MemoryShortError,
    TooLongError,
    UnknownArchitectureError,
    as_user_error,
    explain_file_errors,
)
from inglenook.core.garbage import resume_collector
from inglenook.core.interrupts import interrupt
from inglenook.core.logs import start_log


def run_command(arguments: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    name = _top_parser().parse_args(arguments[:1]).command
    command = importlib.import_module(f"inglenook.cli.commands.{name}")
    parser = argparse.ArgumentParser(f"inglenook {name}", description=COMMANDS[name])
    command.add_arguments(parser)
    options = parser.parse_intermixed_args(arguments[1:])
    resume_collector()
    with closing(start_log("app.log")), closing(Services()) as services:
        try:
            # An exception unwinds the work, so that it leaves no half-written file behind.
            with on_stop_signal(interrupt):
                with explain_file_errors(Path("the output")):
                    command.run(services, options)
                services.history.back_up(Cancel())
        except ReaderLeftError:
            return 0
        except (CancelledError, KeyboardInterrupt):
            tell("Stopped. Run the command again to go on.")
            return 1
        except Exception as error:
            tell(f"inglenook: {as_user_error(error)}")
            if isinstance(error, MemoryShortError):
                tell("To load it anyway, add --overcommit.")
            if isinstance(error, TooLongError) and getattr(options, "attach", None):
                tell("Or add --long parts to work through it, or --long passages to search it.")
            if isinstance(error, EncodingError) and hasattr(options, "encoding"):
                tell("To name it, add --encoding NAME.")
            if isinstance(error, UnknownArchitectureError):
                tell("To look for a newer version, run `inglenook updates`.")
            return 1
        finally:
            for warning in services.take_warnings():
                tell(str(warning))
    return 0


def _top_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "inglenook",
        usage="inglenook [FILE.gguf]\n       inglenook --quick [--clipboard]\n"
        "       inglenook COMMAND ...",
        description="A private AI on your own computer. Without a command, opens the window.\n"
        "--quick opens a small one for a question; --clipboard puts the copied text in it.",
        epilog="commands:\n" + "\n".join(f"  {n:10}{text}" for n, text in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"inglenook {__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="takes --help too")
    return parser
