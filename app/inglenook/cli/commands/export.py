import argparse
from pathlib import Path

from inglenook.chat.services import Services
from inglenook.cli.console import StatusLine, stream
from inglenook.core.errors import UserError
from inglenook.core.messages import well_formed
from inglenook.core.phrases import Phrase
from inglenook.storage.exporters.export import FORMATS, chats_to_export, write_export
from inglenook.storage.exporters.remarks import Style


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chat", nargs="?", metavar="ID", help="all chats, if left out")
    parser.add_argument("--format", choices=FORMATS, type=str.lower, required=True)
    parser.add_argument(
        "--answers-only", action="store_true", help="a manuscript: no questions or speakers"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="instead of stdout")


def run(services: Services, options: argparse.Namespace) -> None:
    if options.answers_only and options.format == "json":
        raise UserError(
            Phrase("errors", "JSON holds whole chats. Use --format md or html with --answers-only.")
        )
    history, status = services.history, StatusLine()
    chat_ids = [] if options.chat is None else [options.chat]
    chats = chats_to_export(history, chat_ids, status.show if options.output else lambda _: None)
    chunks = FORMATS[options.format](history, chats, Style(options.answers_only))
    if options.output:
        write_export(options.output, chunks)
        status.clear()
    else:
        for chunk in chunks:
            stream(well_formed(chunk))
