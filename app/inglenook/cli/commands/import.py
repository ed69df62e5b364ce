import argparse
from pathlib import Path

from inglenook.chat.services import Services
from inglenook.cli.console import StatusLine, tell, write
from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase
from inglenook.storage.importers.importing import ImportResult, import_chats


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="a JSON or zip export from Inglenook, ChatGPT, Claude, Open WebUI or LM Studio",
    )


def run(services: Services, options: argparse.Namespace) -> None:
    status = StatusLine()
    for path in options.files:
        result = ImportResult()
        import_chats(services.history, path, status.show, result)
        status.clear()
        for problem in result.problems:
            tell(str(problem))
        write(f"{result.summary()}\n")
        if result.broke_off or (result.damaged and not result.chats + result.unchanged):
            raise UserError(
                Phrase("errors", "Not all of {path} could be read. Export the chats again."),
                path=path,
            )
