import argparse
from pathlib import Path

from inglenook.chat.services import Services
from inglenook.cli.conversion import add_output_arguments, make
from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase
from inglenook.engines.files.quants import QuantOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="with config.json and safetensors")
    add_output_arguments(parser, "F16")


def run(_services: Services, options: argparse.Namespace) -> None:
    if not options.folder.is_dir():
        raise UserError(
            Phrase("errors", "{path} is not a folder. Name the one that holds config.json."),
            path=options.folder,
        )
    make(options.folder, options.output, QuantOptions(options.quant, pure=options.pure))
